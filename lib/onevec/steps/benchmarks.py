"""The tests of meaning, within a language and across two, which any encoder can take."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import cosine_similarity

from onevec.data import sample
from onevec.data.corpus import open_split
from onevec.evaluation import battery
from onevec.evaluation.crosslingual import (
    retrieval_hits,
    rows_of,
    similarities,
    xnli_scores,
)
from onevec.evaluation.encoders import trainable_copy
from onevec.evaluation.intervals import mean_score
from onevec.evaluation.models import Model
from onevec.evaluation.probes import split_of
from onevec.evaluation.scores import Scoreboard, predictions
from onevec.steps.text import Text
from onevec.steps.translation import Tests
from onevec.study.results import Result
from onevec.study.store import current, stored
from onevec.training.finetuning import FineTuning, fit_classifier
from onevec.training.runtime import Runtime


def _opened(model: Model, protocol: str = "zero-shot") -> tuple[Any, Scoreboard]:
    return model.load(current().runtime), Scoreboard(model, protocol)


@stored("{model.name}-wide-retrieval")
def score_all_languages(
    model: Model, tatoeba: Result, retrieved: list[Result], languages: list[str], rows: int
) -> dict[str, Any]:
    """`retrieved` has the seen languages already. With no `languages`, all others are tested."""
    encoder, board = _opened(model)
    known = predictions(*retrieved).loc["tatoeba"].sort_index() if retrieved else pd.DataFrame()
    groups = {"seen": [(r.into_english, r.from_english) for r in known.itertuples()], "unseen": []}

    def add(language: str, into: np.ndarray, back: np.ndarray) -> None:
        scores = {"accuracy": mean_score(into), "accuracy-from-english": mean_score(back)}
        board.add("tatoeba", language, scores)

    for language in tatoeba["languages"]:
        if language not in known.index and language in (languages or [language]):
            into, back = retrieval_hits(encoder, rows_of(tatoeba, language, rows))
            add(language, into, back)
            board.keep("tatoeba", language, into_english=into, from_english=back)
            groups["unseen"].append((into, back))
    for group, hits in (groups | {"all": groups["seen"] + groups["unseen"]}).items():
        if hits:
            add(group, *np.concatenate(hits, axis=1))
    return board.tables()


def corrected_choices(
    encode: Callable[[list[str]], Any],
    sides: list[list[str]],
    pairs: Result,
    language: str,
    count: int,
) -> dict[str, dict[str, np.ndarray]]:
    """Each query's choice under each correction, which is estimated from `count` training pairs."""
    known = open_split(pairs.files, "train").to_pandas()
    known = known[known["language"] == language]
    known = known.sample(min(count, len(known)), random_state=0)
    tested = np.array([encode(side) for side in sides], float)
    training = np.array([encode(list(known[side])) for side in ("text", "target")], float)
    return {
        correction: {"into English": scores.argmax(1), "from English": scores.argmax(0)}
        for correction, scores in similarities(tested, training).items()
    }


@stored("{model.name}-corrections")
def score_corrections(
    model: Model, language: str, ntrex: Result, rows: int, pairs: Result, alignment_pairs: int
) -> dict[str, Any]:
    (encoder, board), news = _opened(model), rows_of(ntrex, language, rows)
    sides, right, accuracies = [[*news["text"]], [*news["english"]]], np.arange(len(news)), []
    choices = corrected_choices(encoder.encode, sides, pairs, language, alignment_pairs)
    for correction, chosen in choices.items():
        board.keep(correction, language, **{way: found == right for way, found in chosen.items()})
        for way, found in chosen.items():
            hub = {"largest_hub": np.bincount(found).max() / len(news)}
            names = {"model": model.name, "correction": correction, "direction": way}
            accuracies.append({**names, **mean_score(found == right)._asdict(), **hub})
    return {"accuracies": pd.DataFrame(accuracies), "predictions": board.tables()["predictions"]}


@stored("{model.name}-xnli")
def score_xnli(model: Model, xnli: Result, rows: int) -> dict[str, Any]:
    encoder, board = _opened(model)
    board.add("xnli", "es", xnli_scores(encoder, rows_of(xnli, "es", rows)))
    return board.tables()


@stored("{model.name}-xquad")
def score_xquad(model: Model, xquad: Result, rows: int) -> dict[str, Any]:
    encoder, board = _opened(model)
    battery.questions(encoder, board, xquad, rows)
    return {**board.tables(), "paragraphs": rows_of(xquad, "en", rows)["paragraph"].nunique()}


def _with_majority(board: Scoreboard, sib200: Result) -> dict[str, Any]:
    train, test = (split_of(rows_of(sib200, "en"), split)[1] for split in ("train", "test"))
    return {**board.tables(), "majority_accuracy": np.mean(test == pd.Series(train).mode()[0])}


@stored("{model.name}-topics-frozen")
def probe_topics(model: Model, sib200: Result) -> dict[str, Any]:
    encoder, board = _opened(model, "frozen")
    battery.topics(encoder, board, sib200)
    return _with_majority(board, sib200)


@stored("{model.name}-topics-finetuned")
def finetune_topics(
    model: Model, finetuning: FineTuning, sib200: Result, runtime: Runtime
) -> dict[str, Any]:
    loaded, board = _opened(model, "finetuned")
    text = [t for language in sib200["languages"] for t in rows_of(sib200, language)["text"]]
    encoder = trainable_copy(loaded, text)
    classifier, _ = fit_classifier(encoder, rows_of(sib200, "en"), finetuning, runtime)
    battery.predicted_topics(classifier.predict, board, sib200)
    return _with_majority(board, sib200)


@stored("{model.name}-stsb")
def score_stsb(model: Model, stsb: Result, rows: int) -> dict[str, Any]:
    encoder, board = _opened(model)
    battery.similarity(encoder, board, stsb, rows)
    return board.tables()


@stored("{model.name}-negation")
def score_negation(model: Model, semantoneg: Result) -> dict[str, Any]:
    encoder, board = _opened(model)
    battery.negation(encoder, board, semantoneg)
    return board.tables()


@stored("{model.name}-greetings")
def compare_greetings(model: Model) -> dict[str, Any]:
    vectors = model.load(current().runtime).encode(list(sample.table("greetings")["text"]))
    return {"cosines": pd.DataFrame(cosine_similarity(vectors)).round(4)}


@dataclass(frozen=True)
class Benchmarks:
    """The settings of these tests, so that every model takes the same."""

    tests: Tests
    pairs: Text
    tatoeba_languages: list[str]
    unseen_pairs: int
    alignment_pairs: int
    finetuning: FineTuning  # with no epochs, there is none
    pretrained_rate: float

    def all_languages(self, model: Model, retrieved: list[Result]) -> Result:
        settings = self.tatoeba_languages, self.unseen_pairs
        return score_all_languages(model, self.tests["tatoeba"], retrieved[:1], *settings)

    def corrections(self, model: Model, language: str) -> Result:
        news, known = (
            (self.tests["ntrex"], self.tests.rows),
            (self.pairs.corpus, self.alignment_pairs),
        )
        return score_corrections(model, language, *news, *known)

    def xnli(self, model: Model) -> Result:
        return score_xnli(model, self.tests["xnli"], self.tests.rows)

    def xquad(self, model: Model) -> Result:
        return score_xquad(model, self.tests["xquad"], self.tests.rows)

    def stsb(self, model: Model) -> Result:
        return score_stsb(model, self.tests["stsb"], self.tests.rows)

    def negation(self, model: Model) -> Result:
        return score_negation(model, self.tests["semantoneg"])

    def topics(self, model: Model) -> Result:
        return probe_topics(model, self.tests["sib200"])

    def finetuned_topics(self, model: Model) -> list[Result]:
        rate = self.pretrained_rate if model.pretrained else self.finetuning.rate
        settings, sib200 = replace(self.finetuning, rate=rate), self.tests["sib200"]
        return (
            [finetune_topics(model, settings, sib200, current().runtime)] if settings.epochs else []
        )
