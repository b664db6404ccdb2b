"""Scores with 95% percentile-bootstrap intervals."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 1000


class Score(NamedTuple):
    value: float
    ci_low: float
    ci_high: float
    n: int


def resamples(n: int) -> Iterator[np.ndarray]:
    """The rows of each. All test sets of one size get the same, so differences are paired."""
    rng = np.random.default_rng(0)
    return (rng.integers(n, size=n) for _ in range(RESAMPLES))


def percentile_score(value: float, resampled: ArrayLike, n: int) -> Score:
    low, high = np.percentile(np.asarray(resampled), [2.5, 97.5])
    return Score(float(value), float(low), float(high), n)


def bootstrap(statistic: Callable[..., float], *columns: ArrayLike) -> Score:
    """Resample the rows of `columns` together."""
    arrays = [np.asarray(column) for column in columns]
    n = len(arrays[0])
    values = [statistic(*(array[rows] for array in arrays)) for rows in resamples(n)]
    return percentile_score(statistic(*arrays), values, n)


def mean_score(values: ArrayLike) -> Score:
    return bootstrap(np.mean, values)


def mcc(labels: np.ndarray, predicted: np.ndarray) -> float:
    """scikit-learn's figure for classes numbered from 0, without its checks on each resample."""
    classes, n = max(labels.max(), predicted.max()) + 1, len(labels)
    true, chosen = (np.bincount(c, minlength=classes).astype(float) for c in (labels, predicted))
    spread = np.sqrt((n * n - true @ true) * (n * n - chosen @ chosen))
    return float(((labels == predicted).sum() * n - true @ chosen) / spread) if spread else 0.0


def mcc_difference(labels: ArrayLike, first: ArrayLike, second: ArrayLike) -> Score:
    """The paired bootstrap: both models are scored on the same resampled rows."""
    return bootstrap(lambda y, a, b: mcc(y, a) - mcc(y, b), labels, first, second)
