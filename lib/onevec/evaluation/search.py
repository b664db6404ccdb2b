"""A search for a classifier's settings: Optuna's TPE with Hyperband, or a plain grid."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any
from zlib import crc32

import optuna
import pandas as pd
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState

from onevec.errors import Diverged
from onevec.evaluation.probes import Task
from onevec.training.finetuning import Classification, FineTuning

Fit = Callable[[FineTuning, Callable[[float], None]], tuple[Classification, pd.DataFrame]]

RANDOM_TRIALS = 2  # in each of Hyperband's brackets, before TPE takes over
STATES = {TrialState.COMPLETE: "complete", TrialState.PRUNED: "pruned", TrialState.FAIL: "failed"}


@dataclass(frozen=True)
class Search:
    """The first trial takes the standard setting. A `grid` replaces the search, and prunes none."""

    standard: FineTuning
    trials: int
    rates: tuple[float, float]
    whole_schedule: bool = False  # also the first rate and the momentum, which the paper fixes
    grid: dict[str, list[Any]] = field(default_factory=dict)

    def for_task(self, task: Task) -> "Search":
        size = task.batch_size or self.standard.batch_size
        return replace(self, standard=replace(self.standard, batch_size=size))

    def space(self) -> dict[str, BaseDistribution]:
        if self.grid:
            return {name: CategoricalDistribution(values) for name, values in self.grid.items()}
        space: dict[str, BaseDistribution] = {
            "rate": FloatDistribution(*self.rates, log=True),
            "warmup": FloatDistribution(0.05, 0.5),
            "weight_decay": FloatDistribution(1e-6, 1e-1, log=True),
        }
        if self.whole_schedule:
            space |= {
                "start_rate": FloatDistribution(1e-7, 1e-5, log=True),
                "momentum_high": FloatDistribution(0.9, 0.99),
                "momentum_low": FloatDistribution(0.8, 0.9),
            }
        return space

    def planned(self) -> list[dict[str, Any]]:
        """The trials whose settings are known beforehand."""
        if self.grid:
            return [dict(zip(self.grid, row, strict=True)) for row in product(*self.grid.values())]
        rate = min(max(self.standard.rate, self.rates[0]), self.rates[1])
        return [{name: getattr(self.standard, name) for name in self.space()} | {"rate": rate}]


@dataclass
class Outcome:
    trials: pd.DataFrame
    curves: pd.DataFrame
    settings: FineTuning | None  # None if every trial failed
    winner: Classification | None  # None too if it was trained before an interruption


def _next_trial(
    search: Search, fit: Fit, done: list[optuna.trial.FrozenTrial]
) -> tuple[optuna.trial.FrozenTrial, Classification | None]:
    """A function of the finished trials alone, so an interruption changes no result."""
    checks, planned = search.standard.evaluations, search.planned()
    study = optuna.create_study(
        study_name="search",  # Hyperband deals trials into brackets by this name
        direction="maximize",
        sampler=optuna.samplers.TPESampler(
            n_startup_trials=RANDOM_TRIALS,
            seed=(search.standard.seed * 1000 + len(done)) % 2**32,
            # Optuna 4 and 5 have other defaults for these two.
            multivariate=True,
            constant_liar=True,
        ),
        pruner=optuna.pruners.NopPruner()
        if search.grid
        else optuna.pruners.HyperbandPruner(1, checks, reduction_factor=3),
    )
    study.add_trials(done)
    if len(done) < len(planned):
        study.enqueue_trial(planned[len(done)])
    trial, classifier = study.ask(search.space()), None
    scores: list[float] = []

    def report(score: float) -> None:
        scores.append(score)
        trial.report(score, len(scores))
        if len(scores) < checks and trial.should_prune():
            raise optuna.TrialPruned

    try:
        classifier, _ = fit(replace(search.standard, **trial.params), report)
        study.tell(trial, max(scores))
    except optuna.TrialPruned:
        study.tell(trial, state=TrialState.PRUNED)
    except Diverged:
        study.tell(trial, state=TrialState.FAIL)
    return study.trials[-1], classifier


def _best(trials: list[optuna.trial.FrozenTrial]) -> optuna.trial.FrozenTrial | None:
    complete = (trial for trial in trials if trial.state == TrialState.COMPLETE)
    return max(complete, key=lambda trial: trial.values[0], default=None)


def run_search(search: Search, fit: Fit, database: Path, name: str) -> Outcome:
    """Only finished trials enter `database`, so a trial that was cut off is run again.

    Each `name` has a seed of its own, or one unlucky draw would bend a whole table the same way.
    """
    seed = crc32(f"{search.standard.seed} {name}".encode())
    search = replace(search, standard=replace(search.standard, seed=seed))
    database.parent.mkdir(parents=True, exist_ok=True)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    # Not by URL, in which a path's % or ? would mean something else in each SQLAlchemy.
    connect = partial(sqlite3.connect, database, check_same_thread=False)
    stored = optuna.create_study(
        storage=optuna.storages.RDBStorage("sqlite:///unused", {"creator": connect}),
        study_name="search",
        direction="maximize",
        load_if_exists=True,
    )
    done, winner = stored.trials, None
    while len(done) < (len(search.planned()) if search.grid else search.trials):
        trial, classifier = _next_trial(search, fit, done)
        stored.add_trial(trial)
        done.append(trial)
        winner = classifier if _best(done) is trial else winner
    best = _best(done)
    trials = [
        {
            "trial": trial.number,
            "state": STATES[trial.state],
            **{name: trial.params[name] for name in search.space()},
            "dev_mcc": max(trial.intermediate_values.values(), default=None),
            "chosen": int(trial is best),
        }
        for trial in done
    ]
    epochs = search.standard.epochs / search.standard.evaluations
    curves = [
        [trial.number, check * epochs, score]
        for trial in done
        for check, score in sorted(trial.intermediate_values.items())
    ]
    return Outcome(
        pd.DataFrame(trials).astype({"dev_mcc": float}),
        pd.DataFrame(curves, columns=["trial", "epoch", "dev_mcc"]),
        replace(search.standard, **best.params) if best else None,
        winner,
    )
