"""Every parameter of the study. The defaults are the `quick` profile's.

Users write flat names: `bivase_width` is `Params.bivase.width`.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from onevec.data.sources import COLLECTIONS, Source, Strings
from onevec.data.tasks import TaskFile
from onevec.errors import nearest
from onevec.models.architecture import Pooling

PROFILES = ("sample", "quick", "laptop", "paper")
RECIPES = ("bivase", "laro", "vlaro")
ABLATIONS: dict[str, dict[str, Any]] = {
    "vlaro-small": {},
    "vlaro-no-kl": {"vlaro_beta": 0},
    "vlaro-ranking-only": {"vlaro_translation_weight": 0},
    "vlaro-translation-only": {"vlaro_ranking_weight": 0, "vlaro_decoded_share": 1},
}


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
Positive = Annotated[int, Field(ge=1)]
Count = Annotated[int, Field(ge=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]

Steps = Annotated[int, Field(ge=4, description="Optimizer steps in all.")]
BatchTokens = Annotated[
    Count, Field(description="Real tokens a batch, over all processes. 0: BiVaSE's three buckets.")
]
Rate = Annotated[float, Field(gt=0, le=1, description="Peak learning rate.")]
Layers = Annotated[Positive, Field(description="Encoder layers.")]
Pool = Annotated[Pooling, Field(description="How token states become one vector.")]
Schedule = Annotated[
    Literal["cyclical", "trapezoid"], Field(description="The learning rate's shape.")
]
CopyShare = Annotated[
    Share,
    Field(
        description="Share of pairs that are decoded from the target itself (English to English)."
    ),
]
Floor = Annotated[Weight, Field(description="Free bits λ, in nats a dimension.")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Recipe(Section):
    steps: Steps = 1000
    batch_tokens: BatchTokens = 2048
    width: Positive = Field(256, description="Size of token states and of the sentence's vector.")
    layers: Layers = 2
    heads: Positive = Field(4, description="Attention heads. They must divide the width.")
    feed_forward: Positive = Field(
        512, description="Inner size of each layer's feed-forward block."
    )
    embedding_width: Count = Field(
        0, description="Above 0: an ALBERT encoder, with embeddings of this size and shared layers."
    )
    pooling: Pool = "mean"
    dropout: float = Field(0.0, ge=0, lt=1, description="Dropout rate. The papers use 0.1.")
    optimizer: Literal["adamw", "amsgrad", "muon"] = Field(
        "muon",
        description="`amsgrad` is AdamW with AMSGrad. `muon` takes only the hidden matrices.",
    )
    rate: Rate = 3e-3
    embedding_rate_factor: float = Field(
        3.0, gt=0, description="Embeddings learn at this multiple of the rate."
    )
    schedule: Schedule = "trapezoid"
    cycles: Positive = Field(1, description="Cyclical schedule: triangles in each phase.")
    warmup: Share = Field(0.05, description="Trapezoid schedule: share of the steps that warm up.")
    weight_decay: Weight = Field(1e-6, description="Decoupled weight decay.")
    plateau_patience: Count = Field(
        0,
        description="End a phase after this many dev evaluations with no gain. 0: never.",
    )
    plateau_tolerance: Share = Field(
        0.01, description="The relative fall in dev loss that counts as a gain."
    )

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            divisors = [n for n in range(1, self.width + 1) if self.width % n == 0]
            valid = min(divisors, key=lambda n: abs(n - self.heads))
            raise ValueError(
                f"{self.heads} heads do not divide {self.width}. The nearest that do: {valid}."
            )
        return self


class Bivase(Recipe):
    """BiVaSE"""

    schedule: Schedule = "cyclical"
    decoder: Literal["gru", "gru-causal"] = Field(
        "gru", description="`gru` is the paper's wiring. In `gru-causal` both layers start from z."
    )
    latent_norm: bool = Field(
        True, description="The released code's LayerNorm on the mean and log-variance."
    )
    phase_shares: list[Annotated[float, Field(gt=0)]] = Field(
        [60.0, 40.0, 80.0, 45.6],
        min_length=4,
        max_length=4,
        description="The four phases' lengths, relative to one another.",
    )
    first_beta: Weight = Field(0.05, description="β in phase 2.")
    first_floor: Weight = Field(0.3, description="λ in phase 2.")
    beta: Weight = Field(0.26, description="β at the end of phase 3 and in phase 4.")
    floor: Floor = 0.2


class Translator(Recipe):
    decoder_layers: Positive = Field(1, description="Layers of the Transformer decoder.")
    start: str = Field(
        "",
        description="A BERT or RoBERTa checkpoint for both halves. It sets sizes and tokenizer.",
    )
    share_embeddings: bool = Field(
        True, description="The decoder uses the encoder's token embeddings."
    )
    copy_share: CopyShare = 0.25


class Laro(Translator):
    """LARO"""

    pooling: Pool = "first"


class Vlaro(Translator):
    """V-LARO"""

    translation_weight: Weight = Field(
        1.0, description="Weight of the translation loss. 0: no decoder and no variance."
    )
    decoded_share: float = Field(
        0.25, gt=0, le=1, description="Share of each batch that is decoded."
    )
    ranking_weight: Weight = Field(4.0, description="Weight of the ranking loss in each direction.")
    ranking_scale: float = Field(20.0, gt=0, description="Cosines are multiplied by this.")
    ranking_margin: Share = Field(0.2, description="Taken from the true pair's cosine.")
    beta: Weight = Field(
        0.26, description="β rises from 0 to this over the middle half of the run."
    )
    floor: Floor = 0.2
    ablation_steps: Count = Field(
        60,
        description="Steps of the ablation's full row; the others cost the same. 0: none.",
    )

    @model_validator(mode="after")
    def _learns_something(self) -> Self:
        if not (self.translation_weight or self.ranking_weight):
            raise ValueError("`translation_weight` and `ranking_weight` cannot both be 0.")
        return self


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
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        "auto", description="`auto` takes CUDA, then MPS, then the CPU."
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
        False, description="Their tokenizer lower-cases, and BLEU then ignores case."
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


class Evaluation(Section):
    """Evaluation"""

    evaluation_data: Literal["public", "sample"] = Field(
        "public", description="The public test sets, or stand-ins from the bundled sample."
    )
    task_files: list[TaskFile] = Field(
        [], description="Your own tasks, as tables or in SentEval's format."
    )
    peers: dict[str, str] = Field(
        {},
        description="Pretrained encoders to compare with: a short name, and a Hub name or folder.",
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
        5e-4, gt=0, le=1, description="Its peak rate for models trained from scratch."
    )
    finetune_pretrained_rate: float = Field(
        3e-5, gt=0, le=1, description="Its peak rate for peers and pretrained starts."
    )
    finetune_batch_size: Positive = Field(32, description="Its sentences a batch.")


class Params(Evaluation, Data, Run):
    bivase: Bivase = Bivase.model_validate({})
    laro: Laro = Laro.model_validate({})
    vlaro: Vlaro = Vlaro.model_validate({})


SECTIONS: list[tuple[str, type[Section]]] = [
    ("", Run),
    ("", Data),
    ("bivase_", Bivase),
    ("laro_", Laro),
    ("vlaro_", Vlaro),
    ("", Evaluation),
]
FIELDS = {
    prefix + name: field
    for prefix, section in SECTIONS
    for name, field in section.model_fields.items()
}
