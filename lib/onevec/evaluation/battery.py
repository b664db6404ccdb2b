"""The tests that need no training of the encoder. Each adds its scores to a `Scoreboard`.

A test set is a table, or a stored result that holds one. 0 `rows` are all.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from onevec.evaluation.crosslingual import (
    answer_ranks,
    paired_cosines,
    paraphrase_hits,
    retrieval_hits,
    rows_of,
    spearman,
)
from onevec.evaluation.intervals import bootstrap, mean_score
from onevec.evaluation.probes import fit_probe, split_of
from onevec.evaluation.roundtrip import by_length, exact_matches, rebuilt
from onevec.evaluation.scores import Scoreboard
from onevec.evaluation.translation import bleu_score
from onevec.models.sentence_model import SentenceModel


def retrieval(encoder: Any, board: Scoreboard, task: str, language: str, pairs: Any) -> np.ndarray:
    into, back = retrieval_hits(encoder, pairs)
    scores = {"accuracy": mean_score(into), "accuracy-from-english": mean_score(back)}
    board.add(task, language, scores)
    board.keep(task, language, into_english=into, from_english=back)
    return into


def similarity(encoder: Any, board: Scoreboard, stsb: Any, rows: int = 0) -> None:
    en, es = (rows_of(stsb, language, rows) for language in ("en", "es"))
    for name, (left, right) in {"en": (en, en), "es": (es, es), "en-es": (en, es)}.items():
        sides = encoder.encode(list(left["first"])), encoder.encode(list(right["second"]))
        score = bootstrap(spearman, paired_cosines(*sides), en["score"])
        board.add("stsb", name, {"spearman": score})


def questions(encoder: Any, board: Scoreboard, xquad: Any, rows: int = 0) -> None:
    for language in ("es", "en"):
        ranks = answer_ranks(encoder, rows_of(xquad, language, rows))
        recalls = {f"recall@{depth}": mean_score(ranks <= depth) for depth in (1, 5, 10)}
        board.add("xquad", language, recalls | {"mrr": mean_score(1 / ranks)})
        board.keep("xquad", language, rank=ranks)


def negation(encoder: Any, board: Scoreboard, semantoneg: Any) -> None:
    hits = paraphrase_hits(encoder, rows_of(semantoneg, "en"))
    board.add("semantoneg", "en", {"accuracy": mean_score(hits)})
    board.keep("semantoneg", "en", correct=hits)


def predicted_topics(predict: Callable[..., Any], board: Scoreboard, sib200: Any) -> None:
    for language in ("en", "hu", "es"):
        text, labels = split_of(rows_of(sib200, language), "test")
        correct = predict(text) == labels
        board.add("sib200", language, {"accuracy": mean_score(correct)})
        board.keep("sib200", language, correct=correct)


def topics(encoder: Any, board: Scoreboard, sib200: Any) -> None:
    """The probe learns from English alone, and is tested in each language."""
    pipeline, _ = fit_probe(encoder.encode, rows_of(sib200, "en"))
    predicted_topics(lambda text: pipeline.predict(encoder.encode(text)), board, sib200)


def round_trip(
    model: SentenceModel,
    board: Scoreboard,
    task: str,
    language: str,
    sentences: list[str],
    noisy: bool = False,
) -> pd.DataFrame:
    """It returns the scores by the sentences' length."""
    decoded = rebuilt(model, sentences, noisy, language)
    exact, bleu = exact_matches(sentences, decoded), bleu_score(decoded, sentences)
    board.add(task, language, {"exact": mean_score(exact), "bleu": bleu})
    board.keep(task, language, exact=exact)
    return by_length(sentences, decoded).assign(
        model=board.model.name, task=task, language=language
    )
