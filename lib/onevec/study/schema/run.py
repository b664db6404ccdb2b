"""The parameters of a run, and of its training text."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from onevec.data.sources import COLLECTIONS, Source, Strings
from onevec.errors import nearest
from onevec.study.schema.base import Count, Positive, Section, Weight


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


Corpus = Annotated[str | Source, BeforeValidator(_corpus)]
Languages = Annotated[Strings, AfterValidator(_distinct)]


class Run(Section):
    """The run"""

    profile: Literal["sample", "quick", "laptop", "paper"] = Field(
        "sample",
        description="The file in `params/` that gives every parameter which you leave out.",
    )
    seed: Count = Field(0, lt=2**32, description="Seeds weights, batches and noise.")
    output_dir: str = Field(
        "", description="Where steps are stored. Empty: `runs/` and the profile's name."
    )
    published: bool = Field(False, description="Read `book/results/` and compute nothing.")
    reuse_published: bool = Field(
        False,
        description="Take each step that `book/results/` has from there, and compute the rest.",
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        "auto", description="`auto` takes CUDA, then MPS, then the CPU."
    )
    jobs: Positive = Field(
        1,
        description="Chapters that `onevec run` executes at once, each on its share of the cores.",
    )
    precision: Literal["auto", "fp32", "bf16", "fp16"] = Field(
        "auto",
        description="For training. `auto`: bf16 with hardware for it, else fp16 on CUDA, or fp32.",
    )
    accumulation: Positive = Field(
        1,
        description="Micro-batches in a batch. Ranking takes its negatives from one of them.",
    )
    gradient_checkpointing: bool = Field(
        False, description="Recompute Transformer activations to save memory."
    )
    checkpoint_seconds: Weight = Field(60.0, description="The least time between two checkpoints.")
    dev_evaluations: Positive = Field(4, description="Dev evaluations in each phase or run.")
    explored_model: str = Field(
        "bundled", description="What the widgets show: a folder, or this run's `vlaro`, say."
    )
    variants: dict[str, dict[str, Any]] = Field(
        {},
        description="Further models: `laro-NAME` or `vlaro-NAME`, and what each changes.",
    )


class Data(Section):
    """Data"""

    corpora: list[Corpus] = Field(
        ["tatoeba", "wmt-news", "eltec", "common-voice"],
        min_length=1,
        description="Training text: collections by name, or your own files and Hub data sets.",
    )
    languages: Languages = Field(
        ["en", "hu"], description="BiVaSE's languages, and those of the tasks."
    )
    pair_languages: Languages = Field(
        ["hu", "es"], description="The languages that LARO and V-LARO translate from."
    )
    target_languages: Languages = Field(
        ["en"], description="The languages that they translate into."
    )
    max_sentences: Count = Field(
        120_000, description="Training sentences kept for each language. 0: all."
    )
    max_pairs: Count = Field(0, description="Training pairs kept for each direction. 0: all.")
    dev_sentences: Positive = Field(
        500, description="Dev sentences for each language, and at most a tenth of them."
    )
    dev_pairs: Positive = Field(1000, description="Dev pairs for each direction, likewise.")
    data_seed: Count = Field(0, lt=2**32, description="Seeds splits, caps and the SOMO swaps.")
    min_characters: Positive = Field(2, description="Shorter sentences are dropped.")
    max_characters: Positive = Field(1000, description="BiVaSE's longer sentences are dropped.")
    pair_max_characters: Positive = Field(1000, description="Pairs with a longer side are dropped.")
    max_length_ratio: float = Field(
        2.5, ge=1, description="Pairs whose lengths (plus 10 characters) differ more are dropped."
    )
    min_score: float = Field(
        0.4, description="Rows with a lower score are dropped, where a corpus has scores."
    )
    vocabulary: int = Field(8192, ge=260, description="Size of BiVaSE's BPE vocabulary.")
    pair_vocabulary: int = Field(8192, ge=260, description="Size of LARO's and V-LARO's.")
    pair_lowercase: bool = Field(
        False,
        description="Their tokenizer folds case and quotation marks. Decoding restores capitals.",
    )
    max_tokens: int = Field(128, ge=8, le=4096, description="BiVaSE cuts sentences here.")
    pair_max_tokens: int = Field(
        300, ge=8, le=4096, description="Pairs with a longer side are dropped."
    )
    pair_temperature: float = Field(
        2.0,
        gt=0,
        description="A language is drawn by its tokens to the power 1 / temperature.",
    )
