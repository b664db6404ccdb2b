"""The types that a parameter cell may name. Each checks a value before anything runs."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from onevec.data.benchmarks import TATOEBA
from onevec.data.sources import COLLECTIONS, Codes, Source
from onevec.data.task_files import TaskFile
from onevec.errors import nearest
from onevec.models.architecture import Pooling as Pooling
from onevec.training.runtime import Runtime

PROFILES = ("sample", "quick", "laptop", "paper")


def _corpus(entry: Any) -> Any:
    if isinstance(entry, str) and entry not in COLLECTIONS:
        raise ValueError(
            f"no collection is named {entry!r}. Did you mean {nearest(entry, COLLECTIONS)!r}?"
        )
    return entry if isinstance(entry, str) else Source.model_validate(entry)


def _distinct(names: list[str]) -> list[str]:
    if not names or len(set(names)) < len(names):
        raise ValueError("name at least one language, and each once")
    return names


def _in_tatoeba(codes: list[str]) -> list[str]:
    for code in set(codes) - set(TATOEBA):
        short = {long: short for short, long in TATOEBA.items()}.get(code) or nearest(code, TATOEBA)
        raise ValueError(f"there is no {code!r}. Did you mean {short!r}?")
    return codes


Profile = Literal["sample", "quick", "laptop", "paper"]
Positive = Annotated[int, Field(ge=1)]
Count = Annotated[int, Field(ge=0)]
Steps = Annotated[int, Field(ge=4)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Vocabulary = Annotated[int, Field(ge=260)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Ratio = Annotated[float, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(gt=0, le=1)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]
Optimizer = Literal["adamw", "amsgrad", "muon"]
Wiring = Literal["gru", "gru-causal"]
TestSets = Literal["public", "sample"]
Name = Annotated[str, Field(pattern=r"^[\w-]+$")]
Names = Codes
Languages = Annotated[Codes, AfterValidator(_distinct)]
TatoebaLanguages = Annotated[Codes, AfterValidator(_in_tatoeba)]
OtherCorpora = list[Annotated[str | Source, BeforeValidator(_corpus)]]
Corpora = Annotated[OtherCorpora, Field(min_length=1)]
TaskFiles = list[TaskFile]
Changes = dict[str, Any]  # other parameters, by name
Variants = dict[Name, Changes]


class Checked(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class BaselineRow(Checked):
    """A pretrained language model, and where it is tested. With no `tasks`, it takes all."""

    checkpoint: str
    languages: Languages
    tasks: Codes = Field([])


class Grid(Checked):
    """The values to try for each setting. One that is left out keeps its standard value."""

    rate: list[Rate] = Field([])
    start_rate: list[Rate] = Field([])
    warmup: list[Fraction] = Field([])
    momentum_high: list[Fraction] = Field([])
    momentum_low: list[Fraction] = Field([])
    weight_decay: list[Weight] = Field([])
    batch_size: list[Positive] = Field([])


Baselines = dict[Name, BaselineRow]
Grids = dict[Literal["frozen-paper", "finetuned"], Grid]
Peers = dict[Name, str]
Teachers = dict[Literal["multilingual", "english"], str]
Sweep = list[tuple[Weight, Weight]]
LabelCounts = Annotated[list[Steps], Field(min_length=1)]
Epochs = dict[str, Positive]
RowCounts = dict[Name, Count]


class RunSettings(Checked):
    """Where and how a run happens. No chapter lists these, and every chapter takes them."""

    published: bool = Field(description="Read the published record and compute nothing.")
    reuse_published: bool = Field(
        description="Take what the record has under the same name and settings; compute the rest.",
    )
    prepared: str = Field(description="A folder from `onevec prepare`, with tokens and tasks.")
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        description="`auto` takes CUDA, then MPS, then the CPU."
    )
    jobs: Positive = Field(
        description="Chapters that `onevec run` executes at once, each on its share of the cores.",
    )
    precision: Literal["auto", "fp32", "bf16", "fp16"] = Field(
        description="For training. `auto`: bf16 with hardware for it, else fp16 on CUDA, or fp32.",
    )
    accumulation: Positive = Field(
        description="Micro-batches in a batch. Ranking takes its negatives from one of them.",
    )
    gradient_checkpointing: bool = Field(
        description="Recompute Transformer activations to save memory."
    )
    checkpoint_seconds: Weight = Field(
        description="The time between two checkpoints. An interrupt saves one too."
    )
    dev_evaluations: Positive = Field(description="Dev evaluations in each stage of training.")

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        return cls(**{name: values[name] for name in cls.model_fields})

    def runtime(self) -> Runtime:
        return Runtime(**self.model_dump(include=set(Runtime.__dataclass_fields__)))
