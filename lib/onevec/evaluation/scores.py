"""The rows of `scores.csv`, and the predictions behind them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from onevec.evaluation.intervals import Score, bootstrap, mcc, mean_score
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
