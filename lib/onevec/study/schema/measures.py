"""The parameters of the benchmarks, the searches and the controls."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from onevec.data.sources import Strings
from onevec.data.tasks import TaskFile
from onevec.study.schema.base import Count, Positive, Section, Weight


def _rising(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("give the lower bound first")
    return bounds


Rate = Annotated[float, Field(gt=0, le=1)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Rates = Annotated[tuple[Rate, Rate], AfterValidator(_rising)]


class Baseline(BaseModel):
    """A pretrained language model, and where it is tested. With no `tasks`, it takes all."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    checkpoint: str
    languages: Strings = Field(min_length=1)
    tasks: Strings = []


class Grid(Section):
    """The values to try for each setting. One that is left out keeps its standard value."""

    rate: list[Rate] = Field([])
    start_rate: list[Rate] = Field([])
    warmup: list[Fraction] = Field([])
    momentum_high: list[Fraction] = Field([])
    momentum_low: list[Fraction] = Field([])
    weight_decay: list[Weight] = Field([])
    batch_size: list[Positive] = Field([])


class Evaluation(Section):
    """Evaluation"""

    evaluation_data: Literal["public", "sample"] = Field(
        "public", description="The public test sets, or stand-ins from the bundled sample."
    )
    task_files: list[TaskFile] = Field(
        [], description="Your own tasks, as tables or in SentEval's format."
    )
    diagnosed_task: str = Field(
        "", description="A task on which BiVaSE's frozen score is taken apart. Empty: none."
    )
    peers: dict[str, str] = Field(
        {},
        description="Pretrained encoders to compare with: a short name, and a Hub name or folder.",
    )
    unbenchmarked: Strings = Field(
        [], description="Names of `variants` to leave out of the cross-lingual benchmarks."
    )
    tatoeba_languages: Strings = Field([], description="Tatoeba languages to test. Empty: all 112.")
    unseen_pairs: Count = Field(
        100, description="Tatoeba pairs for each language outside `pair_languages`. 0: all."
    )
    benchmark_rows: Count = Field(
        2000, description="Rows of each cross-lingual test other than Tatoeba. 0: all."
    )
    translation_rows: Count = Field(
        1000, description="Sentences decoded for each BLEU score. 0: all."
    )
    beams: Positive = Field(4, description="Beam width, scored beside greedy decoding.")
    finetune_epochs: Count = Field(
        3, description="Epochs of fine-tuning for topic transfer. 0: none."
    )
    finetune_rate: float = Field(
        5e-4, gt=0, le=1, description="The standard peak rate for fine-tuning a model of ours."
    )
    finetune_pretrained_rate: float = Field(
        3e-5, gt=0, le=1, description="The same for a pretrained model."
    )
    finetune_batch_size: Positive = Field(32, description="Sentences a batch in fine-tuning.")


class Search(Section):
    """Searches and tables"""

    frozen_trials: Positive = Field(2, description="Trials of a `frozen-paper` search. Paper: 8.")
    finetuned_trials: Count = Field(
        2, description="Trials of a `finetuned` search for our models. Paper: 12. 0: none."
    )
    frozen_rates: Rates = Field((1e-5, 1e-2), description="Bounds of the head's peak rate.")
    finetuned_rates: Rates = Field((1e-5, 1e-3), description="The same in fine-tuning.")
    grids: dict[Literal["frozen-paper", "finetuned"], Grid] = Field(
        {}, description="For a protocol, a plain grid that replaces its search."
    )
    search_epochs: Positive = Field(2, description="Epochs of a trial.")
    search_rows: Count = Field(
        1000, description="Training rows of a fine-tuning trial of our models. 0: all."
    )
    search_dev_rows: Count = Field(300, description="Dev rows that score such a trial. 0: all.")
    search_refit: bool = Field(
        False, description="Train the winner again on all rows, if its trial had fewer."
    )
    baselines: dict[str, Baseline] = Field(
        {}, description="Pretrained rows: each name's `checkpoint`, `languages` and `tasks`."
    )
    baseline_trials: Count = Field(
        1, description="Their fine-tuning trials, on all rows. 1: the standard setting. 0: none."
    )
    baseline_epochs: dict[str, Positive] = Field(
        {}, description="For a task, the epochs of such a trial, in place of `search_epochs`."
    )


class Controls(Section):
    """Controls and the audit"""

    controls: dict[str, Any] = Field(
        {
            "vocabulary": 2048,
            "bivase_width": 64,
            "bivase_feed_forward": 128,
            "bivase_steps": 320,
            "bivase_batch_tokens": 512,
            "dev_evaluations": 1,
            "finetune_rate": 0.002,
        },
        description="What all controls change, to get their one size and budget.",
    )
    control_seeds: Positive = Field(1, description="Runs of each control, from `seed` upwards.")
    control_sweep: list[tuple[Weight, Weight]] = Field(
        [(0.1, 0.0), (0.26, 0.0), (1.0, 0.0), (1.0, 0.2)],
        description="Further pairs of β and λ for phases 3 and 4, with one seed.",
    )
    control_rows: Count = Field(
        1000, description="Training rows of a control's probes, and half as many dev rows. 0: all."
    )
    control_labels: list[Annotated[int, Field(ge=4)]] = Field(
        [64, 256, 1024], min_length=1, description="Numbers of labels on the learning curves."
    )
    control_finetune_steps: Positive = Field(64, description="Steps of each such fine-tuning.")
    prior_samples: int = Field(
        200, ge=10, description="Sentences that the audit draws from the prior."
    )
