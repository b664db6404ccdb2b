"""The round trip: from a sentence to its vector, and back."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sacrebleu.metrics import BLEU

from onevec.evaluation.crosslingual import rows_of
from onevec.models.sentence_model import SentenceModel

WORDS = (1, 6, 11, 21, 31, 46)  # at which each group of lengths begins


def sentences_in(test_set: Any, language: str, rows: int = 0) -> list[str]:
    """Of a set of pairs. Its English is the other side of Hungarian, which every such set has."""
    if language == "en":
        return list(rows_of(test_set, "hu", rows)["english"])
    return list(rows_of(test_set, language, rows)["text"])


def target_name(model: SentenceModel, language: str | None) -> str | None:
    """For `decode`, which takes a language only if the model translates into it."""
    return language if language in model.architecture.target_languages else None


def rebuilt(
    model: SentenceModel, sentences: Sequence[str], noisy: bool = False, language: str = "en"
) -> list[str]:
    """Decoded greedily from each mean or, if `noisy`, from a draw of each posterior."""
    with warnings.catch_warnings(action="ignore"):  # a sentence that is cut counts as a miss
        if noisy:
            mean, deviation = model.posterior(sentences)
            vectors = mean + deviation * np.random.default_rng(0).standard_normal(mean.shape)
        else:
            vectors = model.encode(sentences)
    return model.decode(vectors, 1, target_name(model, language), model.architecture.max_tokens)


def exact_matches(sentences: Sequence[str], decoded: Sequence[str]) -> np.ndarray:
    """Character for character, but for white space at the two ends."""
    return np.array([a.strip() == b for a, b in zip(sentences, decoded, strict=True)])


def by_length(sentences: Sequence[str], decoded: Sequence[str]) -> pd.DataFrame:
    """Lengths are in words, since models differ in their tokens."""
    rows = pd.DataFrame({"text": sentences, "decoded": decoded})
    rows["exact"] = exact_matches(sentences, decoded)
    rows["words"] = rows["text"].str.split().str.len()
    return pd.DataFrame(
        {
            "words": part["words"].mean(),
            "n": len(part),
            "exact": part["exact"].mean(),
            "bleu": BLEU(force=True).corpus_score([*part["decoded"]], [[*part["text"]]]).score,
        }
        for _, part in rows.groupby(np.digitize(rows["words"], WORDS))
    )
