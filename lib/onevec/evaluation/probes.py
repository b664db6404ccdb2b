"""Classifiers on sentence vectors: frozen, or trained together with the encoder."""

import copy
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from onevec.evaluation.encoders import Encoder
from onevec.training.finetuning import Classification
from onevec.training.loop import train
from onevec.training.optimizer import Optimisation
from onevec.training.runtime import Runtime

STRENGTHS = (1e-3, 1e-2, 1e-1, 1.0, 10.0, 100.0)  # scikit-learn's C


def split_of(task: pd.DataFrame, split: str) -> tuple[list[str], np.ndarray]:
    rows = task[task["split"] == split]
    return list(rows["text"]), rows["label"].to_numpy(str)


def fit_frozen(encoder: Encoder, task: pd.DataFrame) -> tuple[Pipeline, float]:
    """Logistic regression to convergence, and the dev MCC by which its strength was chosen."""
    (train_text, labels), (dev_text, dev_labels) = split_of(task, "train"), split_of(task, "dev")
    vectors, dev_vectors = encoder.encode(train_text), encoder.encode(dev_text)
    # TF-IDF rows have unit length already, and centring would make them dense.
    sparse = issparse(vectors)
    candidates = []
    for strength in STRENGTHS:
        solver = "newton-cg" if sparse else "newton-cholesky"
        head = LogisticRegression(C=strength, solver=solver, max_iter=1000)
        probe = make_pipeline("passthrough" if sparse else StandardScaler(), head)
        with threadpool_limits(1):  # these products are too small to repay threads
            probe.fit(vectors.astype(np.float64), labels)
        candidates.append((probe, float(matthews_corrcoef(dev_labels, probe.predict(dev_vectors)))))
    return max(candidates, key=lambda candidate: candidate[1])


@dataclass(frozen=True)
class FineTuning:
    epochs: int = 3
    rate: float = 3e-4
    batch_size: int = 32
    seed: int = 0


def fit_finetuned(
    encoder: Any, task: pd.DataFrame, settings: FineTuning, runtime: Runtime, folder: Path
) -> Classification:
    """Train a copy of the encoder with a linear head, and no KL term."""
    classifier = Classification(copy.deepcopy(encoder), task, settings.batch_size, settings.seed)
    steps = settings.epochs * math.ceil(len(classifier.train_rows) / settings.batch_size)
    optimisation = Optimisation(steps, settings.rate, evaluations=1, seed=settings.seed)
    train(classifier, optimisation, runtime, folder)
    return classifier
