"""The parts that a model is made of. A recipe is a choice of them."""

from dataclasses import dataclass
from typing import Literal

from onevec.errors import OnevecError, check_choices

Pooling = Literal["mean", "max", "first", "weighted", "rotary"]
LatentKind = Literal["gaussian", "linear", "point"]
UNNAMED_TARGET = "target"  # a target language that the training files did not name


@dataclass(frozen=True)
class Architecture:
    width: int = 256
    layers: int = 3
    heads: int = 4
    feed_forward: int = 1024
    embedding_width: int = 0  # above 0: ALBERT's factorised embeddings and shared layers
    start: str = ""  # a pretrained checkpoint, whose sizes replace those above
    start_intact: bool = True  # see `TransformerDecoder.start_from`
    max_tokens: int = 128
    dropout: float = 0.1
    pooling: Pooling = "mean"
    latent: LatentKind = "gaussian"
    latent_norm: bool = False
    latent_width: int = 0  # above 0: the vector's width, in place of the model's
    slot_width: int = 0  # above 0: each position owns so many of a rotary vector's directions
    decoder: Literal["gru", "gru-causal", "transformer", "none"] = "gru"
    reading: Literal["constant", "rotary"] = "constant"  # the Transformer decoder's, of the vector
    decoder_layers: int = 2
    share_embeddings: bool = True
    decoder_vocabulary: int = 0  # above 0: its own table has only so many of the first tokens
    target_languages: tuple[str, ...] = ()

    @property
    def vector_width(self) -> int:
        return self.latent_width or self.width

    def _check_vector(self) -> None:
        turned, resized = self.pooling == "rotary", self.vector_width != self.width
        if (turned or self.reading == "rotary") and self.vector_width % 2:
            raise OnevecError(
                "Rotation turns pairs of numbers, so the vector's width must be even."
            )
        if turned and (self.latent == "linear" or self.latent_norm):
            raise OnevecError("Rotary pooling has its own norm, and no linear head.")
        if resized and self.latent == "point" and not turned:
            raise OnevecError("A point has the model's width. Give `latent_width` a linear head.")
        if (resized or self.reading == "rotary") and self.decoder.startswith("gru"):
            raise OnevecError("Only the Transformer decoder has a `reading` or a `latent_width`.")

    def _check_slots(self) -> None:
        if self.pooling != "rotary" or self.slot_width % 2:
            raise OnevecError("`slot_width` must be even, and needs rotary pooling.")
        if self.max_tokens > (slots := self.vector_width // self.slot_width):
            raise OnevecError(f"This vector has {slots} slots. Lower `max_tokens` to that.")

    def __post_init__(self) -> None:
        check_choices(self)
        self._check_vector()
        if self.slot_width:
            self._check_slots()
        if self.width % self.heads and not self.start:
            divisors = [n for n in range(1, self.width + 1) if self.width % n == 0]
            valid = min(divisors, key=lambda n: abs(n - self.heads))
            raise OnevecError(
                f"{self.heads} heads do not divide a width of {self.width}. "
                f"The nearest that do: {valid}."
            )
        if self.decoder_vocabulary and self.share_embeddings:
            raise OnevecError("A decoder that shares the encoder's table has its vocabulary.")
