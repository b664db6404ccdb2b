"""The converged frozen probe, and the parts of a task."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from onevec.data.tasks import SPLITS
from onevec.errors import check_choice

STRENGTHS = (1e-3, 1e-2, 1e-1, 1.0, 10.0, 100.0)  # scikit-learn's C


def split_of(task: pd.DataFrame, split: str) -> tuple[list[str], np.ndarray]:
    check_choice("split", split, SPLITS)
    rows = task[task["split"] == split]
    return list(rows["text"]), rows["label"].to_numpy(str)


def capped(task: pd.DataFrame, **rows: int) -> pd.DataFrame:
    """About so many rows of each named split (0: all), with the classes in their proportions.

    A task's rows are shuffled already, so its first are a random part.
    """
    for split in rows:
        check_choice("split", split, SPLITS)
    cap = task["split"].map(lambda split: rows.get(split) or len(task)).astype(int)
    classes = task.groupby(["split", "label"])
    share = classes["text"].transform("size") / task.groupby("split")["text"].transform("size")
    return task[classes.cumcount() < (cap * share).round().clip(lower=1)]


@dataclass(frozen=True)
class Task:
    """A stored table of `text`, `label` and `split`."""

    name: str
    language: str
    table: Any  # the stored result that holds it
    max_rows: int = 0  # for training, and half as many for dev; 0: all
    batch_size: int = 0  # of its searches; 0: the standard one

    def rows(self) -> pd.DataFrame:
        rows = pd.read_parquet(self.table.files / "rows.parquet")
        return capped(rows, train=self.max_rows, dev=self.max_rows // 2)


def fit_probe(
    encode: Callable[[list[str]], Any], task: pd.DataFrame, refit: bool = False
) -> tuple[Pipeline, float]:
    """Logistic regression to convergence, and the dev MCC by which its strength was chosen.

    With `refit`, it then learns from the dev rows too.
    """
    (train_text, labels), (dev_text, dev_labels) = split_of(task, "train"), split_of(task, "dev")
    vectors, dev_vectors = encode(train_text).astype(np.float64), encode(dev_text)
    # TF-IDF rows have unit length already, and centring would make them dense.
    sparse = issparse(vectors)
    # The Hessian grows with the square of the classes, so it is factorised only for two.
    solver = "newton-cg" if sparse or refit or len(set(labels)) > 2 else "newton-cholesky"
    head = LogisticRegression(solver=solver, max_iter=1000, warm_start=True)
    probe = make_pipeline("passthrough" if sparse else StandardScaler(), head)
    candidates = []
    with threadpool_limits(1):  # these products are too small to repay threads
        for strength in STRENGTHS:
            head.set_params(C=strength)
            probe.fit(vectors, labels)
            score = float(matthews_corrcoef(dev_labels, probe.predict(dev_vectors)))
            candidates.append((deepcopy(probe), score))
        best, score = max(candidates, key=lambda candidate: candidate[1])
        if refit:
            both = encode(train_text + dev_text).astype(np.float64), np.append(labels, dev_labels)
            best = clone(best).fit(*both)
    return best, score
