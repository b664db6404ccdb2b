"""The round trip's test, which any model with a decoder can take."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from onevec.evaluation import battery
from onevec.evaluation.models import Model
from onevec.evaluation.roundtrip import sentences_in
from onevec.evaluation.scores import Scoreboard
from onevec.steps.text import read_test_set
from onevec.study.results import Result
from onevec.study.store import current, stored

TEST_SETS = ("tatoeba", "ntrex")


@stored("{model.name}-round-trip")
def score_round_trip(
    model: Model, test_set: Result, languages: list[str], rows: int, noisy: bool
) -> dict[str, Any]:
    loaded, task = model.load(current().runtime), test_set["name"]
    board, lengths = Scoreboard(model, "round-trip-noisy" if noisy else "round-trip"), []
    for language in languages:
        sentences = sentences_in(test_set, language, rows)
        lengths.append(battery.round_trip(loaded, board, task, language, sentences, noisy))
    return {**board.tables(), "lengths": pd.concat(lengths, ignore_index=True)}


@dataclass(frozen=True)
class RoundTrip:
    """Which test sets a run has, and how many sentences of each it rebuilds. 0 are all."""

    test_sets: str
    rows: int

    def scored(self, model: Model, languages: list[str], noisy: bool = False) -> list[Result]:
        """On Tatoeba and on NTREX, in those of these languages that each has."""
        both = [read_test_set(name, self.test_sets) for name in TEST_SETS]
        tested = [[n for n in languages if n in ("en", *each["languages"])] for each in both]
        return [
            score_round_trip(model, each, names, self.rows, noisy)
            for each, names in zip(both, tested, strict=True)
            if names
        ]
