"""Taking a probe's score apart, on rows that are not the test set's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from onevec.models.sentence_model import SentenceModel

FOLDS = 5


def _held_out(features: Any, labels: np.ndarray, preparation: Any) -> np.ndarray:
    probe = make_pipeline(preparation, LogisticRegression(solver="newton-cholesky"))
    return np.asarray(cross_val_predict(probe, features, labels, cv=FOLDS))


def from_vectors(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's label, as a probe that learnt from the other folds predicts it."""
    return _held_out(vectors.astype(np.float64), labels, StandardScaler())


def from_best_tokens(token_ids: list[list[int]], labels: np.ndarray, count: int) -> np.ndarray:
    """The same from the presence of `count` tokens, which each fold chooses anew."""
    present = CountVectorizer(analyzer=list, binary=True).fit_transform(token_ids)
    return _held_out(present, labels, SelectKBest(chi2, k=min(count, present.shape[1])))


def mean_embeddings(model: SentenceModel, sentences: Sequence[str]) -> np.ndarray:
    """What the encoder would give with no layers."""
    table = model.autoencoder.table.weight.detach().cpu().numpy()
    return np.stack([table[ids].mean(0) for ids in model.token_ids(sentences)])
