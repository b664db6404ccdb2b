"""The terms of a loss. They add and scale: `Reconstruction() + 0.05 * KL(floor=0.3)`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from onevec.errors import OnevecError
from onevec.models.autoencoder import Autoencoder
from onevec.models.latent import Posterior
from onevec.training.collation import Decoded, MicroBatch
from onevec.training.runtime import gather_rows

Terms = dict[str, Tensor]


def free_bits(kl: Tensor, floor: float) -> Tensor:
    """Σ_d max(λ, KL_d) for each sentence: below its floor, a dimension costs nothing more."""
    return kl.clamp_min(floor).sum(-1)


def ranking_loss(
    queries: Tensor, candidates: Tensor, places: Tensor, alike: Tensor, scale: float, margin: float
) -> Tensor:
    """Each query must find its translation, `candidates[places]`, by cosine and with a margin.

    `alike` marks further correct answers for each query, which must not count as negatives.
    """
    with torch.autocast(queries.device.type, enabled=False):
        cosines = F.normalize(queries, dim=-1) @ F.normalize(candidates, dim=-1).T
    right = places[:, None] == torch.arange(len(candidates), device=places.device)
    logits = (scale * (cosines - margin * right)).masked_fill(alike & ~right, -torch.inf)
    return F.cross_entropy(logits, places, reduction="sum")


class Encoded:
    """A micro-batch after the encoder. `total` counts the sentences of the whole batch."""

    def __init__(self, model: Autoencoder, batch: MicroBatch, steps: int) -> None:
        self.model, self.batch, self.steps = model, batch, steps
        self.posterior, self.total = model(batch.encoded), batch.total

    @property
    def decoded(self) -> Decoded:
        if self.batch.decoded is None:
            raise OnevecError("This loss needs a decoder, and the architecture has none.")
        return self.batch.decoded

    @cached_property
    def decoded_posterior(self) -> Posterior:
        return self.posterior.rows(self.decoded.rows)


class Loss:
    """A call gives `loss`, which is minimised, and any other values to log.

    Each is a sum over the micro-batch, divided by the size of the whole batch. So the parts of all
    micro-batches and processes add up to a mean.
    """

    both_sides = False  # whether it needs the vectors of the targets too

    def __call__(self, encoded: Encoded) -> Terms:
        raise NotImplementedError

    def __add__(self, other: "Loss") -> "Loss":
        return Sum(self, other)

    def __rmul__(self, weight: float | Callable[[int, int], float]) -> "Loss":
        return Weighted(weight, self)


@dataclass
class Sum(Loss):
    first: Loss
    second: Loss

    def __post_init__(self) -> None:
        self.both_sides = self.first.both_sides or self.second.both_sides

    def __call__(self, encoded: Encoded) -> Terms:
        first, second = self.first(encoded), self.second(encoded)
        return first | second | {"loss": first["loss"] + second["loss"]}


@dataclass
class Weighted(Loss):
    weight: float | Callable[[int, int], float]  # a function gets the step and the number of steps
    term: Loss

    def __post_init__(self) -> None:
        self.both_sides = self.term.both_sides

    def __call__(self, encoded: Encoded) -> Terms:
        weight, terms = self.weight, self.term(encoded)
        now = weight(encoded.batch.step, encoded.steps) if callable(weight) else weight
        return terms | {"loss": now * terms["loss"]}


@dataclass
class Reconstruction(Loss):
    """The cross-entropy of the target, summed over its tokens, given a sample of z."""

    def __call__(self, encoded: Encoded) -> Terms:
        target = encoded.decoded
        z = encoded.decoded_posterior.sample(target.noise)
        nats = encoded.model.reconstruction(z, target.inputs, target.labels, target.language)
        return dict.fromkeys(["loss", "reconstruction"], nats / target.total)


@dataclass
class KL(Loss):
    """The KL from the prior, in which each dimension counts for at least `floor` nats."""

    floor: float = 0.0

    def __call__(self, encoded: Encoded) -> Terms:
        if encoded.posterior.log_variance is None:
            raise OnevecError("The KL needs a Gaussian latent, and the architecture has none.")
        kl, total = encoded.decoded_posterior.kl(), encoded.decoded.total
        clamped = free_bits(kl, self.floor).sum() / total
        return {"loss": clamped, "kl": kl.sum() / total, "kl_clamped": clamped}


@dataclass
class Ranking(Loss):
    """Each side of a pair must pick the other out of the batch."""

    scale: float = 20.0
    margin: float = 0.5
    both_sides = True

    def __call__(self, encoded: Encoded) -> Terms:
        ranked, means = encoded.batch.ranked, encoded.posterior.mean
        if ranked is None:
            raise OnevecError("Ranking needs pairs.")
        if not encoded.model.training:  # dev batches have another size, so retrieval scores them
            return {"loss": means.new_zeros(())}
        pairs = torch.stack(means.chunk(2), 1)
        everyone = gather_rows(pairs, ranked.places, ranked.alike.shape[1])
        rules = ranked.places, ranked.alike, self.scale, self.margin
        nats = ranking_loss(pairs[:, 0], everyone[:, 1], *rules)
        nats = nats + ranking_loss(pairs[:, 1], everyone[:, 0], *rules)
        return dict.fromkeys(["loss", "ranking"], nats / ranked.total)
