"""The rows of `scores.csv`, the predictions behind them, and paired comparisons of those."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from onevec.evaluation.intervals import Score, bootstrap, mcc, mcc_difference, mean_score
from onevec.evaluation.models import Model
from onevec.evaluation.probes import split_of

SCORE_COLUMNS = ["model", "task", "language", "protocol", "metric", *Score._fields, "seed"]


class Scoreboard:
    """Collects one model's scores, and the outcome of each test item."""

    def __init__(self, model: Model, protocol: str) -> None:
        self.model, self.protocol = model, protocol
        self.scores: list[list[Any]] = []
        self.outcomes: list[list[str]] = []

    def add(self, task: str, language: str, scores: dict[str, Score]) -> None:
        names = self.model.name, task, language, self.protocol
        self.scores += [[*names, name, *score, self.model.seed] for name, score in scores.items()]

    def keep(self, task: str, language: str, **columns: Iterable[int]) -> None:
        for name, values in columns.items():
            self.outcomes.append([task, language, name, " ".join(str(int(v)) for v in values)])

    def classify(self, task: str, language: str, rows: pd.DataFrame, predicted: Any) -> float:
        """Score the labels predicted for the test split of `rows`, and return their MCC."""
        classes = np.unique(rows["label"].to_numpy(str))
        true, chosen = (np.searchsorted(classes, c) for c in (split_of(rows, "test")[1], predicted))
        scores = {"mcc": bootstrap(mcc, true, chosen), "accuracy": mean_score(true == chosen)}
        self.add(task, language, scores)
        self.keep(task, language, label=true, predicted=chosen)
        return scores["mcc"].value

    def tables(self) -> dict[str, pd.DataFrame]:
        outcomes = pd.DataFrame(self.outcomes, columns=["task", "language", "column", "values"])
        scores = pd.DataFrame(self.scores, columns=SCORE_COLUMNS)
        return {"scores": scores} | ({"predictions": outcomes} if self.outcomes else {})


def scores_of(results: Iterable[Any], metric: str = "") -> pd.DataFrame:
    tables = [result["scores"] for result in results] or [pd.DataFrame(columns=SCORE_COLUMNS)]
    scores = pd.concat(tables, ignore_index=True)
    return scores[scores["metric"] == metric] if metric else scores


def predictions(*results: Any) -> pd.DataFrame:
    """For each task and language, the arrays that `Scoreboard.keep` was given."""
    rows = pd.concat(result["predictions"] for result in results)
    table = rows.set_index(["task", "language", "column"])["values"]
    wide = table.unstack().reindex(table.index.droplevel("column").unique())
    return wide.map(lambda values: np.array(values.split(), int))


def _by_seed(results: Iterable[Any]) -> list[pd.DataFrame]:
    groups = defaultdict(list)
    for result in results:
        groups[result.seed].append(result)
    return [predictions(*groups[seed]) for seed in sorted(groups)]


def effects(first: Iterable[Any], second: Iterable[Any]) -> pd.DataFrame:
    """`first`'s MCC less `second`'s on each task. Each side has a result for each task and seed.

    An effect counts only if every seed has its sign, and the interval of their mean leaves out 0.
    """
    sides, rows = (_by_seed(first), _by_seed(second)), []
    for task, labels in sides[0][0]["label"].items():
        ours, theirs = (np.stack([t.loc[task, "predicted"] for t in side], 1) for side in sides)
        score = mcc_difference(labels, ours, theirs)
        seeds = [mcc(labels, a) - mcc(labels, b) for a, b in zip(ours.T, theirs.T, strict=True)]
        higher, lower = min(*seeds, score.ci_low) > 0, max(*seeds, score.ci_high) < 0
        verdict = "higher" if higher else "lower" if lower else "unclear"
        by_seed = " ".join(f"{difference:+.2f}" for difference in seeds)
        rows.append([*task, *score, by_seed, verdict])
    return pd.DataFrame(rows, columns=["task", "language", *Score._fields, "by_seed", "verdict"])
