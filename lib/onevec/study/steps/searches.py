"""The paper's two protocols: a search for each model and task, and its winner's test score."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from onevec.errors import Diverged
from onevec.evaluation.encoders import trainable_copy
from onevec.evaluation.probes import capped, split_of
from onevec.evaluation.search import Search, run_search
from onevec.study.results import Output, Result
from onevec.study.steps import data, probes
from onevec.study.steps.data import Cell
from onevec.study.steps.subjects import Scoreboard, Subject
from onevec.study.store import Study
from onevec.training.finetuning import FineTuning, fit_classifier
from onevec.training.runtime import Runtime

HEAD = FineTuning(rate=3e-3, batch_size=64)  # the standard setting of `frozen-paper`
HEAD_RUNTIME = Runtime("cpu", "fp32", progress=False)  # one neuron repays no device


def plan(study: Study, subject: Subject, protocol: str, task: str = "") -> Search:
    p = study.params
    grid = p.grids[protocol].model_dump(exclude_defaults=True) if protocol in p.grids else {}
    if protocol == "frozen-paper":
        standard = replace(HEAD, epochs=p.search_epochs, seed=p.seed)
        return Search(standard, p.frozen_trials, p.frozen_rates, grid=grid)
    standard = replace(probes.standard_finetuning(study, subject), epochs=p.search_epochs)
    if subject.checkpoint and (epochs := p.baseline_epochs.get(task)):
        standard = replace(standard, epochs=epochs, evaluations=2 * epochs)
    trials = p.baseline_trials if subject.checkpoint else p.finetuned_trials
    return Search(standard, trials, p.finetuned_rates, True, grid if trials > 1 else {})


def _searched(
    files: Path,
    board: Scoreboard | None,
    cell: Cell,
    search: Search,
    encoder: Callable[[], Any],
    rows: tuple[pd.DataFrame, pd.DataFrame],
    runtime: Runtime,
) -> Output:
    """Trials use the first of `rows`, and the model that is tested uses the second."""
    tried, final = rows
    outcome = run_search(
        search,
        lambda settings, report: fit_classifier(encoder(), tried, settings, runtime, report),
        files / "optuna.sqlite",
    )
    tables = {"trials": outcome.trials, "curves": outcome.curves}
    summary = {
        "trial_rows": len(split_of(tried, "train")[0]),
        "rows": len(split_of(final, "train")[0]),
    }
    if board is None or outcome.settings is None:
        return Output(summary, tables)
    winner = outcome.winner
    if winner is None or len(final) > len(tried):
        try:
            winner, _ = fit_classifier(encoder(), final, outcome.settings, runtime)
        except Diverged:
            return Output(summary, tables)
    board.classify(cell, final, winner.predict(split_of(final, "test")[0]))
    return board.output(summary, **tables)


def frozen_paper(
    study: Study, subject: Subject, cell: Cell, pooling: str = "own", tested: bool = True
) -> Result:
    """The head alone. Unless `tested`, the test set is not read."""
    named, tasks = probes.pooled_name(subject, pooling), data.tasks(study)

    def compute(
        files: Path, vectors: Result, cell: Cell, search: Search, pooling: str, tested: bool
    ) -> Output:
        stored, task = probes.frozen_task(vectors, tasks, cell, pooling)
        board = Scoreboard(named, "frozen-paper") if tested else None
        return _searched(files, board, cell, search, lambda: stored, (task, task), HEAD_RUNTIME)

    return study.step(
        f"{named.name}-frozen-paper",
        compute,
        1,
        vectors=probes.vectors(study, subject),
        cell=cell,
        search=plan(study, subject, "frozen-paper"),
        pooling=pooling,
        tested=tested,
    )


def finetuned(study: Study, subject: Subject, cell: Cell) -> Result:
    """The encoder and the head together."""

    def compute(
        files: Path,
        subject: Subject,
        tasks: Result,
        cell: Cell,
        search: Search,
        caps: dict[str, int],
        refit: bool,
        runtime: Runtime,
    ) -> Output:
        model, task = subject.load(runtime), data.task_rows(tasks, cell)
        tried = capped(task, **caps)
        rows = tried, task if refit else tried
        board, text = Scoreboard(subject, "finetuned"), list(rows[1]["text"])
        return _searched(
            files, board, cell, search, lambda: trainable_copy(model, text), rows, runtime
        )

    p, ours = study.params, not subject.checkpoint
    return study.step(
        f"{subject.name}-finetuned",
        compute,
        1,
        subject=subject,
        tasks=data.tasks(study),
        cell=cell,
        search=plan(study, subject, "finetuned", cell[0]),
        caps={"train": p.search_rows if ours else 0, "dev": p.search_dev_rows},
        refit=p.search_refit and ours,
        runtime=study.runtime,
    )


def measure(study: Study, subject: Subject, protocol: str, cell: Cell) -> Result | str:
    """A cell's result or, if it has no score, the reason."""
    if not subject.takes(cell):
        return "not among this baseline's `tasks`"
    if protocol == "frozen":
        return probes.frozen(study, subject)
    if protocol == "finetuned" and subject.name == "tfidf":
        return "it has no weights to fine-tune"
    if not plan(study, subject, protocol).trials:
        return "this profile gives it no trials"
    result = (finetuned if protocol == "finetuned" else frozen_paper)(study, subject, cell)
    return result if "scores" in result.record["tables"] else "its training diverged"


def chosen_settings(results: dict[tuple[str, Cell], Result | str]) -> pd.DataFrame:
    """The winning trial of each search, and how its other trials ended."""
    rows = []
    for (model, (task, language)), result in results.items():
        if isinstance(result, Result):
            trials = result["trials"]
            counts = {
                state: int((trials["state"] == state).sum()) for state in ("pruned", "failed")
            }
            best = (
                trials[trials["chosen"] == 1].drop(columns=["state", "chosen"]).to_dict("records")
            )
            names = {"model": model, "task": task, "language": language, "trials": len(trials)}
            rows.append(names | counts | {str(k): v for k, v in best[0].items()})
    return pd.DataFrame(rows)
