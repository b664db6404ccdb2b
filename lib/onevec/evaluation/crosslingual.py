"""Tests that compare sentences by the cosine of their vectors."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import cosine_similarity, paired_cosine_distances

from onevec.evaluation.encoders import Encoder


def paired_cosines(first: Any, second: Any) -> np.ndarray:
    """Row by row. A vector of zeros is like nothing."""
    empty = np.ravel(abs(first).sum(1) == 0) | np.ravel(abs(second).sum(1) == 0)
    return np.where(empty, 0, 1 - paired_cosine_distances(first, second))


def retrieval_hits(encoder: Encoder, pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Whether each sentence's nearest neighbour is its translation: into English, and from it."""
    cosines = cosine_similarity(
        encoder.encode(list(pairs["text"])), encoder.encode(list(pairs["english"]))
    )
    right = np.arange(len(pairs))
    return cosines.argmax(1) == right, cosines.argmax(0) == right


def rows_of(test_set: Any, language: str, rows: int = 0) -> pd.DataFrame:
    """So many of a stored test set's rows (0: all), at random: the files are ordered by length."""
    table = pd.read_parquet(test_set.files / "rows.parquet", filters=[("language", "==", language)])
    return table.sample(rows, random_state=0) if 0 < rows < len(table) else table
