"""What `onevec train` trains: each recipe, at the best settings that we know."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from typing import NamedTuple

from onevec.data.batching import Batching
from onevec.models.architecture import UNNAMED_TARGET, Architecture
from onevec.training.losses import KL, Ranking, Reconstruction
from onevec.training.optimizer import Optimisation
from onevec.training.pretraining import Stage
from onevec.training.schedules import Ramp, RateSchedule, split_steps

CONTINUING_RATE = 5e-4  # going on from a model, smaller steps keep more of what it knows
# Only ranking gains from a large batch. A decoder gains more from many steps.
DECODER_BATCH_TOKENS = 1024

_optimisation = partial(Optimisation, optimizer="muon", embedding_rate_factor=3.0, evaluations=4)


class Size(NamedTuple):
    vocabulary: int
    width: int
    layers: int
    feed_forward: int
    batch_tokens: int
    passes: int = 0
    steps: int = 0  # in place of the passes


SIZES = {  # by the most bytes of text; a larger model would read too little within `max_flops`
    200_000: Size(1024, 128, 2, 256, 1024, 30),
    2_000_000: Size(4096, 256, 2, 512, 2048, 12),
    inf: Size(8192, 256, 2, 512, 4096, 6),
}
# Scrambling makes new text without end, so the steps depend on the vocabulary alone.
VERBATIM_SIZES = {
    200_000: Size(1024, 128, 1, 256, 2048, steps=600),
    2_000_000: Size(4096, 128, 1, 256, 2048, steps=1200),
    inf: Size(8192, 128, 1, 256, 2048, steps=2400),
}


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture  # its sizes are chosen from the text
    stages: Callable[..., list[Stage]]
    max_flops: float  # useful arithmetic in one training: about 45 minutes of two cores in fp32
    sizes: dict[float, Size] = field(default_factory=SIZES.copy)

    @property
    def paired(self) -> bool:
        return bool(self.architecture.target_languages)


def _four_phases(batch_tokens: int, seed: int, steps: int, continuing: bool) -> list[Stage]:
    prices = [0.0 * KL(), 0.05 * KL(0.3), Ramp(0.05, 0.26) * KL(0.2), 0.26 * KL(0.2)]
    lengths = [max(1, length) for length in split_steps(steps, [60, 40, 80, 45.6])]
    rate, schedule = CONTINUING_RATE if continuing else 6e-3, RateSchedule("cyclical")
    return [
        Stage(
            Reconstruction() + price,
            Batching(min(batch_tokens, DECODER_BATCH_TOKENS), first_batch=sum(lengths[:phase])),
            _optimisation(lengths[phase], rate, schedule, seed=seed),
        )
        for phase, price in enumerate(prices)
    ]


def _translation(batch_tokens: int, seed: int, steps: int, continuing: bool) -> list[Stage]:
    batching = Batching(min(batch_tokens, DECODER_BATCH_TOKENS), copy_share=0.25)
    rate = CONTINUING_RATE if continuing else 3e-3
    return [Stage(Reconstruction(), batching, _optimisation(steps, rate, seed=seed))]


def _with_ranking(batch_tokens: int, seed: int, steps: int, continuing: bool) -> list[Stage]:
    (stage,) = _translation(batch_tokens, seed, steps, continuing)
    # A trained latent has its prior already, and β need not start again from 0.
    beta = Ramp(0.03 * continuing, 0.03, between=(0.25, 0.75))
    batching = Batching(
        batch_tokens, decoded_share=0.25, copy_share=0.25, joined_share=0.15, named_share=0.25
    )
    return [replace(stage, loss=stage.loss + beta * KL(0.2) + 4.0 * Ranking(), batching=batching)]


def _rebuilding(batch_tokens: int, seed: int, steps: int, continuing: bool) -> list[Stage]:
    # A low price keeps some noise on the vector, so that one that is a little off still decodes.
    loss = Reconstruction() + Ramp(0.001 * continuing, 0.001, between=(0.1, 0.5)) * KL()
    rate = CONTINUING_RATE if continuing else 4e-3
    optimisation = _optimisation(steps, rate, embedding_rate_factor=6.0, seed=seed)
    return [Stage(loss, Batching(batch_tokens, scrambled_share=0.6), optimisation)]


_VERBATIM = Architecture(
    heads=2,
    max_tokens=170,
    dropout=0.0,
    pooling="rotary",
    latent_width=1024,
    slot_width=6,
    decoder_layers=1,
    decoder="transformer",
    reading="rotary",
)
# From scratch, mean pooling does far better than the first token that LARO's paper takes.
_TRANSLATOR = Architecture(
    max_tokens=300,
    dropout=0.0,
    decoder="transformer",
    decoder_layers=1,
    target_languages=(UNNAMED_TARGET,),
)
RECIPES = {
    "bivase": Recipe(Architecture(dropout=0.0, latent_norm=True), _four_phases, 140e12),
    "laro": Recipe(replace(_TRANSLATOR, latent="point"), _translation, 105e12),
    "vlaro": Recipe(_TRANSLATOR, _with_ranking, 140e12),
    "verbatim": Recipe(_VERBATIM, _rebuilding, 10e12, VERBATIM_SIZES),
}
