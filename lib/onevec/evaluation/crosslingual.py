"""Tests that compare sentences by the cosine of their vectors."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata, spearmanr
from sklearn.covariance import ledoit_wolf
from sklearn.metrics.pairwise import cosine_similarity, paired_cosine_distances

from onevec.evaluation.encoders import Encoder
from onevec.evaluation.intervals import Score, bootstrap, mean_score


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
    """So many of a test set's rows (0: all), at random: the files are ordered by length."""
    if isinstance(test_set, pd.DataFrame):
        table = test_set[test_set["language"] == language]
    else:
        path = test_set.files / "rows.parquet"
        table = pd.read_parquet(path, filters=[("language", "==", language)])
    return table.sample(rows, random_state=0) if 0 < rows < len(table) else table


def whitening_matrix(centred: np.ndarray) -> np.ndarray:
    variances, directions = np.linalg.eigh(ledoit_wolf(centred, assume_centered=True)[0])
    return directions / np.sqrt(variances.clip(1e-12))


def csls(cosines: np.ndarray, neighbours: int = 10) -> np.ndarray:
    of_rows = np.sort(cosines, axis=1)[:, -neighbours:].mean(1, keepdims=True)
    of_columns = np.sort(cosines, axis=0)[-neighbours:].mean(0, keepdims=True)
    return 2 * cosines - of_rows - of_columns


def similarities(tested: np.ndarray, training: np.ndarray) -> dict[str, np.ndarray]:
    """Both arguments have the shape (2 languages, sentences, width)."""
    means = training.mean(1, keepdims=True)
    matrix = whitening_matrix(np.concatenate(training - means))
    plain = cosine_similarity(*tested)
    return {
        "plain": plain,
        "centring": cosine_similarity(*(tested - means)),
        "whitening": cosine_similarity(*((tested - means) @ matrix)),
        "CSLS": csls(plain),
    }


def auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """Mann and Whitney's count, in which a tie is worth a half."""
    ranks = rankdata(np.concatenate([positives, negatives]))[: len(positives)]
    return (ranks.mean() - (len(positives) + 1) / 2) / len(negatives)


def xnli_scores(encoder: Any, pairs: pd.DataFrame) -> dict[str, Score]:
    texts, english = encoder.encode(list(pairs["text"])), encoder.encode(list(pairs["english"]))
    order = np.random.default_rng(0).permutation(len(pairs))
    true = paired_cosines(texts, english)[order]
    false = paired_cosines(texts[order], english[np.roll(order, 1)])
    return {
        "paper-score": mean_score(true >= 0.5),
        "false-positive-rate": mean_score(false >= 0.5),
        "auc": bootstrap(auc, true, false),
    }


def answer_ranks(encoder: Any, questions: pd.DataFrame) -> np.ndarray:
    """The rank of each question's paragraph among all paragraphs. A tie counts against it."""
    answers, paragraphs = pd.factorize(questions["paragraph"])
    asked = encoder.encode(list(questions["question"]))
    cosines = cosine_similarity(asked, encoder.encode(list(paragraphs)))
    return (cosines >= np.take_along_axis(cosines, answers[:, None], 1)).sum(1)


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    return spearmanr(first, second).statistic if np.ptp(first) and np.ptp(second) else 0.0


def paraphrase_hits(encoder: Any, rows: pd.DataFrame) -> np.ndarray:
    """Whether each text is nearest to the right one of its choices. A tie counts against it."""
    texts, choices = np.repeat(rows["text"].to_numpy(), 3), np.concatenate([*rows["choices"]])
    places, distinct = pd.factorize(np.concatenate([texts, choices]))
    vectors = encoder.encode(list(distinct))
    cosines = paired_cosines(*(vectors[half] for half in np.split(places, 2))).reshape(-1, 3)
    return (cosines >= cosines[np.arange(len(rows)), rows["label"], None]).sum(1) == 1
