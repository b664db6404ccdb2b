"""Comparing models, with intervals that cover both the seeds and the test sentences."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from onevec.evaluation.intervals import RESAMPLES, Score, percentile_score, resamples
from onevec.evaluation.scores import predictions

Test = tuple[str, str]  # a task and a language


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score under each seed, and the seeds' mean under each resampling of the sentences.

    Test sets of one size are resampled alike, so a difference on one test set is paired.
    """

    by_seed: np.ndarray
    resampled: np.ndarray
    n: int

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.by_seed - other.by_seed, self.resampled - other.resampled, self.n)

    def score(self) -> Score:
        """Student's interval from both variances, or the bootstrap's if there is one seed."""
        value, seeds = float(self.by_seed.mean()), len(self.by_seed)
        of_seeds = self.by_seed.var(ddof=1) / seeds if seeds > 1 else 0.0
        if not of_seeds:
            return percentile_score(value, self.resampled, self.n)
        variance = of_seeds + self.resampled.var()
        freedom = (seeds - 1) * (variance / of_seeds) ** 2  # Satterthwaite's
        half = float(stats.t.ppf(0.975, freedom) * np.sqrt(variance))
        return Score(value, value - half, value + half, self.n)


def over_seeds(values: ArrayLike) -> Estimate:
    """Of a measure that is known for each seed, and not for each sentence."""
    by_seed = np.asarray(values, float)
    return Estimate(by_seed, np.full(RESAMPLES, by_seed.mean()), len(by_seed))


def mean_of(estimates: Iterable[Estimate]) -> Estimate:
    parts = list(estimates)
    by_seed = np.mean([part.by_seed for part in parts], axis=0)
    resampled = np.mean([part.resampled for part in parts], axis=0)
    return Estimate(by_seed, resampled, sum(part.n for part in parts))


@lru_cache(maxsize=16)
def _draws(n: int) -> np.ndarray:
    """How often each row is drawn: once each, and then in each resample."""
    return np.array([np.ones(n), *(np.bincount(rows, minlength=n) for rows in resamples(n))])


def _resample(n: int, by_weights: Callable[[np.ndarray], np.ndarray]) -> Estimate:
    """`by_weights` takes how often each row was drawn, (draws, n), and gives (draws, seeds)."""
    values = by_weights(_draws(n))
    return Estimate(values[0], values[1:].mean(1), n)


def mean_estimate(outcomes: ArrayLike) -> Estimate:
    """`outcomes` has a row for each test item and, if there are several, a column for each seed."""
    table = np.reshape(outcomes, (len(np.asarray(outcomes)), -1))
    return _resample(len(table), lambda weights: weights @ table / len(table))


def spearman_estimate(ratings: ArrayLike, scores: ArrayLike) -> Estimate:
    """`scores` has a column for each seed. A resampled row keeps the ranks that it had."""
    first, second = stats.rankdata(ratings)[:, None], stats.rankdata(scores, axis=0)
    n = len(first)

    def under(weights: np.ndarray) -> np.ndarray:
        def covariance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            return n * (weights @ (a * b)) - (weights @ a) * (weights @ b)

        both = covariance(first, second)
        spread = np.sqrt(covariance(first, first) * covariance(second, second))
        return np.divide(both, spread, out=np.zeros_like(both), where=spread > 0)

    return _resample(n, under)


def mcc_estimate(labels: np.ndarray, predicted: np.ndarray) -> Estimate:
    """`predicted` has a column for each seed. Classes are numbered from 0."""
    n, classes = len(labels), np.eye(max(labels.max(), predicted.max()) + 1)

    def under(weights: np.ndarray, column: np.ndarray) -> np.ndarray:
        true, chosen = weights @ classes[labels], weights @ classes[column]
        spread = np.sqrt((n * n - (true**2).sum(1)) * (n * n - (chosen**2).sum(1)))
        agreement = weights @ (labels == column) * n - (true * chosen).sum(1)
        return np.divide(agreement, spread, out=np.zeros(len(weights)), where=spread > 0)

    return _resample(n, lambda weights: np.stack([under(weights, c) for c in predicted.T], 1))


def mcc_estimates(results: Iterable[Any]) -> dict[Test, Estimate]:
    """From a stored result for each task and seed."""
    groups = defaultdict(list)
    for result in results:
        groups[result.seed].append(result)
    runs = [predictions(*groups[seed]) for seed in sorted(groups)]
    return {
        test: mcc_estimate(labels, np.stack([run.loc[test, "predicted"] for run in runs], 1))
        for test, labels in runs[0]["label"].items()
    }


def mean_mcc(results: Iterable[Any]) -> Estimate:
    return mean_of(mcc_estimates(results).values())


def leads(first: Iterable[Any], second: Iterable[Any]) -> dict[Test, Estimate]:
    """`first`'s MCC less `second`'s on each of `first`'s tasks. Seeds are paired in order."""
    theirs = mcc_estimates(second)
    return {test: ours - theirs[test] for test, ours in mcc_estimates(first).items()}


def effects(first: Iterable[Any], second: Iterable[Any], mean: bool = False) -> pd.DataFrame:
    """A table of `leads`, and with `mean` a last row for all the tasks together."""
    found, rows = leads(first, second), []
    if mean:
        found["mean", "all"] = mean_of(found.values())
    for test, lead in found.items():
        score = lead.score()
        sign = "higher" if score.ci_low > 0 else "lower" if score.ci_high < 0 else "unclear"
        rows.append([*test, *score, len(lead.by_seed), int((lead.by_seed > 0).sum()), sign])
    columns = ["task", "language", *Score._fields, "seeds", "seeds_ahead", "direction"]
    return pd.DataFrame(rows, columns=columns)
