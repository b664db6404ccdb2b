"""Scoring an encoder on a task: by the converged probe, or by a search for a classifier."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from onevec.errors import Diverged
from onevec.evaluation.encoders import encoder_size, trainable_copy
from onevec.evaluation.models import Model
from onevec.evaluation.probes import Task, capped, fit_probe, split_of
from onevec.evaluation.scores import Scoreboard
from onevec.evaluation.search import Search, run_search
from onevec.evaluation.vectors import pooled_vectors, save_vectors, task_vectors
from onevec.study.results import Result
from onevec.study.store import WORK, current, files, stored
from onevec.training.finetuning import FineTuning, fit_classifier
from onevec.training.runtime import Runtime

ONE_CORE = Runtime("cpu", "fp32", progress=False)  # one neuron does not need a GPU
Report = Callable[[float], None]


@stored("{model.name}-vectors")
def encode_task(model: Model, task: Task) -> dict[str, Any]:
    rows = task.rows()
    encoder = model.load(current().runtime, training_text=split_of(rows, "train")[0])
    save_vectors(files() / "vectors.npz", pooled_vectors(encoder, list(rows["text"])))
    return {"width": encoder.width, "parameters": encoder_size(encoder)}


@stored("{model.name}-frozen")
def probe(model: Model, task: Task, vectors: Result, pooling: str = "encoder") -> dict[str, Any]:
    rows, board = task.rows(), Scoreboard(model, "frozen")
    lookup = task_vectors(rows, vectors, pooling).lookup
    pipeline, dev_mcc = fit_probe(lookup, rows)
    predicted = pipeline.predict(lookup(split_of(rows, "test")[0]))
    board.classify(task.name, task.language, rows, predicted)
    return {**board.tables(), "strength": pipeline[-1].C, "dev_mcc": dev_mcc}


def frozen(model: Model, tasks: list[Task]) -> list[Result]:
    return [probe(model, task, encode_task(model, task)) for task in tasks]


@stored("{model.name}-frozen-paper")
def search_head(
    model: Model,
    task: Task,
    vectors: Result,
    search: Search,
    pooling: str = "encoder",
    tested: bool = True,
) -> dict[str, Any]:
    rows, board = task.rows(), Scoreboard(model, "frozen-paper")
    encoder = task_vectors(rows, vectors, pooling)

    def fit(setting: FineTuning, report: Report = lambda score: None) -> Any:
        return fit_classifier(encoder, rows, setting, ONE_CORE, report)

    name = f"{vectors.name} {task.name} {task.language}"
    found = run_search(search, fit, files() / WORK / "optuna.sqlite", name)
    size = len(split_of(rows, "train")[0])
    trials = {"trials": found.trials, "curves": found.curves, "trial_rows": size, "rows": size}
    if not (tested and found.settings):
        return trials
    winner = found.winner or fit(found.settings)[0]
    board.classify(task.name, task.language, rows, winner.predict(split_of(rows, "test")[0]))
    return trials | board.tables()


@stored("{model.name}-finetuned")
def finetune(
    model: Model,
    task: Task,
    search: Search,
    max_rows: int,
    dev_rows: int,
    refit: bool,
    runtime: Runtime,
) -> dict[str, Any]:
    loaded, board = model.load(runtime), Scoreboard(model, "finetuned")
    tried = capped(task.rows(), train=max_rows, dev=dev_rows)
    final = task.rows() if refit else tried

    def fit(setting: FineTuning, report: Report, rows: pd.DataFrame = tried) -> Any:
        encoder = trainable_copy(loaded, list(final["text"]))
        return fit_classifier(encoder, rows, setting, runtime, report)

    name = f"{model.name} {task.name} {task.language}"
    found = run_search(search, fit, files() / WORK / "optuna.sqlite", name)
    trials = {
        "trials": found.trials,
        "curves": found.curves,
        "trial_rows": len(split_of(tried, "train")[0]),
        "rows": len(split_of(final, "train")[0]),
    }
    if not found.settings:
        return trials
    winner = found.winner
    if winner is None or len(final) > len(tried):
        try:
            winner, _ = fit(found.settings, lambda score: None, final)
        except Diverged:
            return trials
    board.classify(task.name, task.language, final, winner.predict(split_of(final, "test")[0]))
    return trials | board.tables()


@dataclass(frozen=True)
class Searches:
    """The searches of the paper's two protocols."""

    head: Search
    whole: Search  # fine-tuning
    pretrained_rate: float  # the standard rate for a model from a pretrained start
    rows: int  # for training in a fine-tuning trial of our models; 0: all
    dev_rows: int
    refit: bool

    def finetuning(self, model: Model, trials: int) -> Search:
        standard = self.whole.standard
        standard = replace(standard, rate=self.pretrained_rate) if model.pretrained else standard
        grid = self.whole.grid if trials > 1 else {}
        return replace(self.whole, standard=standard, trials=trials, grid=grid)

    def finetune_ours(self, model: Model, task: Task) -> Result | None:
        search, runtime = (
            self.finetuning(model, self.whole.trials).for_task(task),
            current().runtime,
        )
        if not search.trials:
            return None
        return finetune(model, task, search, self.rows, self.dev_rows, self.refit, runtime)
