"""A score with its interval, as the book's pages print it."""

from dataclasses import dataclass
from math import hypot
from typing import Any

import pandas as pd

from onevec.errors import OnevecError
from onevec.evaluation.comparisons import Estimate, Test, mean_of


@dataclass(frozen=True)
class Figure:
    """A score, which prints with its interval."""

    value: float
    low: float
    high: float
    digits: int = 2
    seeds: int = 1

    @classmethod
    def of(cls, rows: pd.DataFrame, digits: int = 2, **wanted: Any) -> "Figure":
        for column, value in wanted.items():
            rows = rows[rows[column] == value]
        if len(rows) != 1:
            raise OnevecError(f"The published results have {len(rows)} scores for {wanted}.")
        value, low, high = rows.iloc[0][["value", "ci_low", "ci_high"]]
        return cls(float(value), float(low), float(high), digits)

    @classmethod
    def estimated(cls, estimate: Estimate, digits: int = 3) -> "Figure":
        value, low, high, _ = estimate.score()
        return cls(value, low, high, digits, len(estimate.by_seed))

    def _print(self, number: float) -> str:
        return f"{number:.{self.digits}f}".replace("-", "−")

    @property
    def plain(self) -> str:
        """It is never −0.00. An interval's end may be, which shows that it includes zero."""
        return self._print(round(self.value, self.digits) + 0.0)

    def __str__(self) -> str:
        if self.low == self.high:  # such as a score of 0, or a mean of one run
            return self.plain
        return f"{self.plain}\u00a0[{self._print(self.low)},\u00a0{self._print(self.high)}]"


def weighted_sum(*terms: tuple[float, Figure]) -> Figure:
    """Of independent scores. Each end's distances add in quadrature, as in Newcombe's method."""
    value = sum(weight * figure.value for weight, figure in terms)
    ends = [sorted(w * (end - f.value) for end in (f.low, f.high)) for w, f in terms]
    down, up = (hypot(*side) for side in zip(*ends, strict=True))
    return Figure(value, value - down, value + up)


class Lead:
    """One model's paired lead over another on each task."""

    def __init__(self, estimates: dict[Test, Estimate]) -> None:
        self.sizes = {test: Figure.estimated(each) for test, each in estimates.items()}
        self.mean, self.total = Figure.estimated(mean_of(estimates.values())), len(estimates)
        self.ahead = sum(size.low > 0 for size in self.sizes.values())
        self.behind = sum(size.high < 0 for size in self.sizes.values())

    def size(self, task: str, language: str) -> Figure:
        return self.sizes[task, language]

    def __str__(self) -> str:
        if not (self.ahead or self.behind):
            return f"neither ahead nor behind in any of {self.total} comparisons"
        ahead, behind = self.ahead or "none", self.behind or "none"
        return f"ahead in {ahead} of {self.total} comparisons and behind in {behind}"
