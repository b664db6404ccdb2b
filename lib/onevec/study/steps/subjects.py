"""The encoders that are measured, and the rows of `scores.csv`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from onevec.data.corpus import open_split
from onevec.evaluation.encoders import (
    CharacterTfidf,
    ConstantEncoder,
    PretrainedEncoder,
    language_model,
)
from onevec.evaluation.intervals import Score, bootstrap, mcc, mean_score
from onevec.evaluation.probes import split_of
from onevec.study.results import Output, Result
from onevec.study.steps import data, training
from onevec.study.store import Study
from onevec.training.runtime import Runtime

SCORE_COLUMNS = ["model", "task", "language", "protocol", "metric", *Score._fields, "seed"]
TFIDF_ROWS = 20_000


@lru_cache(maxsize=1)
def _pretrained(checkpoint: str, device: str, plain: bool) -> Any:
    return language_model(checkpoint).to(device) if plain else PretrainedEncoder(checkpoint, device)


@dataclass(frozen=True)
class Subject:
    """One of our trained models, a pretrained peer, TF-IDF, or (with none of these) a constant."""

    name: str
    trained: Result | None = None
    checkpoint: str = ""
    tfidf_corpus: Result | None = None
    languages: tuple[str, ...] = ()  # a baseline's; it is a plain language model
    tasks: tuple[str, ...] = ()

    def takes(self, cell: data.Cell) -> bool:
        pairs = zip(cell, (self.tasks, self.languages), strict=True)
        return all(name in allowed or not allowed for name, allowed in pairs)

    def load(self, runtime: Runtime) -> Any:
        if self.trained:
            return training.load_model(self.trained, runtime)
        if self.checkpoint:
            return _pretrained(self.checkpoint, str(runtime.torch_device()), bool(self.languages))
        if self.tfidf_corpus:
            corpus = open_split(self.tfidf_corpus.files, "train")
            rows = corpus[:: -(-len(corpus) // TFIDF_ROWS)]
            return CharacterTfidf(rows["text"] + rows["target"])
        return ConstantEncoder()


def peers(study: Study) -> list[Subject]:
    return [Subject(name, checkpoint=source) for name, source in study.params.peers.items()]


def baselines(study: Study) -> list[Subject]:
    return [
        Subject(name, None, row.checkpoint, languages=tuple(row.languages), tasks=tuple(row.tasks))
        for name, row in study.params.baselines.items()
    ]


def tfidf(study: Study) -> Subject:
    """With n-gram frequencies from the training pairs, so that no test text shapes it."""
    return Subject("tfidf", tfidf_corpus=data.corpus(study, "pairs"))


def translators(study: Study, *recipes: str) -> list[Subject]:
    names = [name for recipe in recipes for name in training.translator_names(study, recipe)]
    return [Subject(name, training.translator(study, name)) for name in names]


def benchmarked(study: Study) -> list[Subject]:
    """The neural encoders of the cross-lingual benchmarks."""
    p = study.params
    kept = {name: changes for name, changes in p.variants.items() if name not in p.unbenchmarked}
    return [*translators(study.variant({"variants": kept}), "laro", "vlaro"), *peers(study)]


class Scoreboard:
    """Collects one model's scores, and the per-example outcomes behind them."""

    def __init__(self, subject: Subject, protocol: str) -> None:
        self.subject, self.protocol = subject, protocol
        self.scores: list[list[Any]] = []
        self.outcomes: list[list[str]] = []

    def add(self, task: str, language: str, scores: dict[str, Score]) -> None:
        seed = self.subject.trained.record["seed"] if self.subject.trained else None
        for metric, score in scores.items():
            self.scores.append(
                [self.subject.name, task, language, self.protocol, metric, *score, seed]
            )

    def keep(self, task: str, language: str, **columns: Iterable[int]) -> None:
        for name, values in columns.items():
            self.outcomes.append([task, language, name, " ".join(str(int(v)) for v in values)])

    def classify(self, cell: data.Cell, task: pd.DataFrame, predicted: np.ndarray) -> float:
        """Score the labels predicted for a task's test split, and return their MCC."""
        classes = np.unique(task["label"].to_numpy(str))
        true, said = (np.searchsorted(classes, c) for c in (split_of(task, "test")[1], predicted))
        scores = {"mcc": bootstrap(mcc, true, said), "accuracy": mean_score(true == said)}
        self.add(*cell, scores)
        self.keep(*cell, label=true, predicted=said)
        return scores["mcc"].value

    def output(self, summary: dict[str, Any] | None = None, **tables: pd.DataFrame) -> Output:
        tables["scores"] = pd.DataFrame(self.scores, columns=SCORE_COLUMNS)
        if self.outcomes:
            tables["predictions"] = pd.DataFrame(
                self.outcomes, columns=["task", "language", "column", "values"]
            )
        return Output(
            summary or {},
            tables,
            self.subject.trained.record["weights"] if self.subject.trained else "",
        )


def scores_of(results: Sequence[Result], metric: str = "") -> pd.DataFrame:
    scores = pd.concat([result["scores"] for result in results], ignore_index=True)
    return scores[scores["metric"] == metric] if metric else scores
