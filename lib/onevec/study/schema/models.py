"""The parameters of the three recipes."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from onevec.models.architecture import Pooling
from onevec.study.schema.base import Count, Positive, Section, Share, Weight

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
    staged: bool = Field(True, description="False: `beta` and `floor` hold from the first step.")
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
    start_intact: bool = Field(
        False,
        description="Put the decoder's new LayerNorms where they keep what the start has learnt.",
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
    joined_share: Share = Field(
        0.0, description="Share of batches whose short pairs are joined, 2 to 4 into one."
    )
    subword_dropout: Share = Field(
        0.0, description="Share of tokens that the encoder reads as their two halves."
    )
    named_share: Share = Field(
        0.0, description="Share of undecoded pairs that get one made-up word on both sides."
    )
    token_dropout: Share = Field(
        0.0, description="Share of an undecoded pair's tokens that the encoder does not get."
    )
    hard_negatives: bool = Field(
        False, description="Put pairs whose targets share words into one batch."
    )
    long_repeats: Positive = Field(
        1, description="Times that an epoch holds each pair of over 48 tokens, as news has."
    )
    bundled: bool = Field(
        False, description="`vlaro` is the bundled model. The rest then set the ablation alone."
    )
    half_weights: bool = Field(False, description="Store the trained weights in fp16.")
    ablation_steps: Count = Field(
        60,
        description="Steps of the ablation's full row; the others cost the same. 0: none.",
    )

    @model_validator(mode="after")
    def _learns_something(self) -> Self:
        if not (self.translation_weight or self.ranking_weight):
            raise ValueError("`translation_weight` and `ranking_weight` cannot both be 0.")
        return self
