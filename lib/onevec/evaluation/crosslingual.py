"""Tests that compare sentences by the cosine of their vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata, spearmanr
from sklearn.metrics.pairwise import cosine_similarity, paired_cosine_distances

from onevec.evaluation.encoders import Encoder
from onevec.evaluation.intervals import Score, bootstrap, mean_score

XNLI_THRESHOLD = 0.5
RECALL_DEPTHS = (1, 5, 10)


def paired_cosines(first: Any, second: Any) -> np.ndarray:
    """Row by row. A vector of zeros is like nothing."""
    empty = np.ravel(abs(first).sum(1) == 0) | np.ravel(abs(second).sum(1) == 0)
    return np.where(empty, 0, 1 - paired_cosine_distances(first, second))


def retrieval_hits(encoder: Encoder, pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Whether each sentence's nearest neighbour is its translation: into English, and from it."""
    cosines = cosine_similarity(
        encoder.encode(list(pairs["text"])), encoder.encode(list(pairs["english"]))
    )
    own = np.arange(len(pairs))
    return cosines.argmax(1) == own, cosines.argmax(0) == own


def auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The chance that a positive outscores a negative. A tie counts half."""
    ranks = rankdata(np.concatenate([positives, negatives]))[: len(positives)]
    return float((ranks.mean() - (len(positives) + 1) / 2) / len(negatives))


def xnli_scores(encoder: Encoder, pairs: pd.DataFrame) -> dict[str, Score]:
    """LARO's score, which has no negatives, and two that use other sentences' translations."""
    texts, english = encoder.encode(list(pairs["text"])), encoder.encode(list(pairs["english"]))
    order = np.random.default_rng(0).permutation(len(pairs))
    own, other = (
        paired_cosines(texts, english)[order],
        paired_cosines(texts[order], english[np.roll(order, 1)]),
    )
    return {
        "paper-score": mean_score(own >= XNLI_THRESHOLD),
        "false-positive-rate": mean_score(other >= XNLI_THRESHOLD),
        "auc": bootstrap(auc, own, other),
    }


def answer_ranks(encoder: Encoder, questions: pd.DataFrame) -> np.ndarray:
    """The rank of each question's paragraph among all paragraphs. A tie counts against it."""
    answers, paragraphs = pd.factorize(questions["paragraph"])
    cosines = cosine_similarity(
        encoder.encode(list(questions["question"])), encoder.encode(list(paragraphs))
    )
    return (cosines >= np.take_along_axis(cosines, answers[:, None], 1)).sum(1)


def ranking_scores(ranks: np.ndarray) -> dict[str, Score]:
    recalls = {f"recall@{depth}": mean_score(ranks <= depth) for depth in RECALL_DEPTHS}
    return recalls | {"mrr": mean_score(1 / ranks)}


def _spearman(first: np.ndarray, second: np.ndarray) -> float:
    return float(spearmanr(first, second).statistic) if np.ptp(first) and np.ptp(second) else 0.0


def similarity_score(
    encoder: Encoder, first: Sequence[str], second: Sequence[str], gold: Any
) -> Score:
    return bootstrap(
        _spearman, paired_cosines(encoder.encode(list(first)), encoder.encode(list(second))), gold
    )
