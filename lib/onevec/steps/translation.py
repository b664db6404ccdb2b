"""Tests of a model that has read pairs: finding a translation, and writing one."""

from dataclasses import dataclass
from typing import Any

from onevec.data import sample
from onevec.evaluation import battery
from onevec.evaluation.crosslingual import rows_of
from onevec.evaluation.models import Model, Trained
from onevec.evaluation.scores import Scoreboard
from onevec.evaluation.translation import translation_scores
from onevec.steps.text import read_test_set
from onevec.study.results import Result
from onevec.study.store import current, stored


@stored("{model.name}-retrieval")
def score_retrieval(
    model: Model, test_set: Result, languages: list[str], rows: int
) -> dict[str, Any]:
    encoder, board = model.load(current().runtime), Scoreboard(model, "zero-shot")
    for language in languages:
        pairs = rows_of(test_set, language, rows)
        battery.retrieval(encoder, board, test_set["name"], language, pairs)
    return board.tables()


@stored("{model.name}-translation")
def score_translation(
    model: Trained, test_set: Result, languages: list[str], rows: int, beams: int
) -> dict[str, Any]:
    loaded, board, signatures = model.load(current().runtime), Scoreboard(model, "zero-shot"), {}
    for language in languages:
        tested = rows_of(test_set, language, rows)
        vectors = loaded.encode(tested["text"])
        for suffix, width in {"": beams, "-greedy": 1}.items():
            scores = translation_scores(loaded.decode(vectors, width, "en"), [*tested["english"]])
            for metric, (score, signature) in scores.items():
                board.add(test_set["name"], language, {metric + suffix: score})
                signatures[metric] = signature
    return {**board.tables(), **signatures}


@stored("{model.name}-examples")
def decode_examples(model: Trained, languages: list[str], beams: int) -> dict[str, Any]:
    rows = sample.shown([*languages, "en"]).query("triple in (8, 75, 140, 205, 262, 331)")
    rows, loaded = rows.sort_values("triple", kind="stable"), model.load(current().runtime)
    decoded = loaded.decode(loaded.encode(rows["text"]), beams, "en")
    return {"examples": rows[["language", "text"]].assign(decoded=decoded)}


@dataclass(frozen=True)
class Tests:
    """Which test sets a run has, and how much of each it reads. 0 rows are all."""

    test_sets: str
    rows: int  # of each but Tatoeba
    translation_rows: int
    beams: int

    def __getitem__(self, name: str) -> Result:
        return read_test_set(name, self.test_sets)

    def _with_pairs(self, languages: list[str]) -> list[tuple[Result, list[str]]]:
        both = self["tatoeba"], self["ntrex"]
        found = [(each, [code for code in languages if code in each["languages"]]) for each in both]
        return [(test_set, tested) for test_set, tested in found if tested]

    def retrieval(self, model: Model, languages: list[str]) -> list[Result]:
        return [
            score_retrieval(model, each, tested, 0 if each["name"] == "tatoeba" else self.rows)
            for each, tested in self._with_pairs(languages)
        ]

    def translation(self, model: Trained, languages: list[str]) -> list[Result]:
        return [
            score_translation(model, each, tested, self.translation_rows, self.beams)
            for each, tested in self._with_pairs(languages)
        ]

    def examples(self, model: Trained, languages: list[str]) -> Any:
        return decode_examples(model, languages, self.beams)["examples"]
