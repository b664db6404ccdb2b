"""The learning rate and the weight of a loss, as functions of the step."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from onevec.errors import check_choices


@dataclass(frozen=True)
class RateSchedule:
    """The share of the peak rate.

    `cyclical` is BiVaSE's: triangles, each half as high as the one before. `trapezoid` warms up,
    holds, and falls to zero over the last `decay` of the run. `one-cycle` rises from `start` over
    the warm-up, and then falls to zero.
    """

    shape: Literal["cyclical", "trapezoid", "one-cycle"] = "trapezoid"
    cycles: int = 1
    warmup: float = 0.05
    decay: float = 0.6
    start: float = 0.0

    def __post_init__(self) -> None:
        check_choices(self)

    def height(self, step: int, steps: int) -> float:
        """The one cycle, from 0 up to 1 and back."""
        progress = (step + 0.5) / steps
        return min(progress / self.warmup, (1 - progress) / (1 - self.warmup))

    def __call__(self, step: int, steps: int) -> float:
        progress = (step + 0.5) / steps
        if self.shape == "one-cycle":
            base = self.start if progress < self.warmup else 0
            return base + (1 - base) * self.height(step, steps)
        if self.shape == "cyclical":
            cycle, within = divmod(progress * self.cycles, 1)
            return float((1 - abs(2 * within - 1)) / 2**cycle)
        rising = progress / self.warmup if self.warmup else 1
        return min(1, rising, (1 - progress) / self.decay)


@dataclass(frozen=True)
class Ramp:
    """A weight that goes linearly from `start` to `end`, between two shares of the run."""

    start: float
    end: float
    between: tuple[float, float] = (0.0, 1.0)

    def __call__(self, step: int, steps: int) -> float:
        first, last = self.between
        share = ((step + 1) / steps - first) / (last - first)
        return self.start + (self.end - self.start) * min(1, max(0, share))


def split_steps(total: int, shares: list[float]) -> list[int]:
    """Whole numbers in proportion to `shares` that add up to `total`."""
    ends = [round(total * sum(shares[:n]) / sum(shares)) for n in range(len(shares) + 1)]
    return [end - start for start, end in pairwise(ends)]


def reached_plateau(losses: list[float], patience: int, tolerance: float) -> bool:
    """Whether the last `patience` losses all failed to beat the best before them by `tolerance`."""
    if not patience or len(losses) <= patience:
        return False
    return min(losses[-patience:]) > min(losses[:-patience]) * (1 - tolerance)
