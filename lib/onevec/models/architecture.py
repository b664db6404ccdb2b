"""The parts that a model is made of. A recipe is a choice of them."""

from dataclasses import dataclass
from typing import Literal

from onevec.errors import OnevecError, check_choices

Pooling = Literal["mean", "max", "first", "weighted"]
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
    decoder: Literal["gru", "gru-causal", "transformer", "none"] = "gru"
    decoder_layers: int = 2
    share_embeddings: bool = True
    decoder_vocabulary: int = 0  # above 0: its own table has only so many of the first tokens
    target_languages: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choices(self)
        if self.width % self.heads and not self.start:
            divisors = [n for n in range(1, self.width + 1) if self.width % n == 0]
            valid = min(divisors, key=lambda n: abs(n - self.heads))
            raise OnevecError(
                f"{self.heads} heads do not divide a width of {self.width}. "
                f"The nearest that do: {valid}."
            )
        if self.decoder_vocabulary and self.share_embeddings:
            raise OnevecError("A decoder that shares the encoder's table has its vocabulary.")
