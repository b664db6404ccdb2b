import math
from dataclasses import replace
from functools import partial

import numpy as np
import optuna
import pandas as pd
import pytest
import tiny
import worker

from onevec.evaluation.search import Search, run_search
from onevec.evaluation.vectors import StoredVectors
from onevec.training.finetuning import FineTuning, fit_classifier

SEARCH = Search(FineTuning(rate=1e-5), trials=20, rates=(1e-5, 1e-1), whole_schedule=True)


def peaked(settings, report):
    """A training whose dev score is best at a rate of 1e-3, and which returns its settings."""
    for check in range(1, settings.evaluations + 1):
        report(check / 4 - abs(math.log10(settings.rate) + 3))
    return settings, None


def test_a_search_starts_at_the_standard_setting_prunes_and_finds_the_peak(tmp_path):
    outcome = run_search(SEARCH, peaked, tmp_path / "db", "name")
    trials, checks = outcome.trials, outcome.curves.groupby("trial").size()
    assert len(trials) == 20 and trials.loc[0, "rate"] == 1e-5
    assert set(trials["state"]) == {"complete", "pruned"}
    assert list(checks < 4) == list(trials["state"] == "pruned")
    assert 3e-4 < outcome.settings.rate < 3e-3 and outcome.winner == outcome.settings
    assert list(trials.query("chosen == 1")["rate"]) == [outcome.settings.rate]


@pytest.mark.parametrize("cut", [0, 3, 11])
def test_an_interrupted_search_goes_on_to_the_same_result(tmp_path, cut):
    started = []

    def interrupted(settings, report):
        started.append(settings)
        if len(started) == cut + 1:
            report(5.0)
            raise KeyboardInterrupt
        return peaked(settings, report)

    with pytest.raises(KeyboardInterrupt):
        run_search(SEARCH, interrupted, tmp_path / "cut", "name")
    resumed = run_search(SEARCH, interrupted, tmp_path / "cut", "name")
    whole = run_search(SEARCH, peaked, tmp_path / "whole", "name")
    assert len(started) == SEARCH.trials + 1 and resumed.settings == whole.settings
    pd.testing.assert_frame_equal(resumed.trials, whole.trials)
    pd.testing.assert_frame_equal(resumed.curves, whole.curves)


def test_a_grid_tries_every_combination_to_its_end(tmp_path):
    grid = {"rate": [1e-3, 1e-5, 1e-1], "batch_size": [8, 16]}
    outcome = run_search(replace(SEARCH, grid=grid), peaked, tmp_path / "db", "name")
    assert len(outcome.trials.drop_duplicates(list(grid))) == len(outcome.trials) == 6
    assert set(outcome.trials["state"]) == {"complete"} and outcome.settings.rate == 1e-3


@pytest.mark.parametrize(
    ("rates", "states"), [([1e37, 0.1], ["failed", "complete"]), ([1e37], ["failed"])]
)
def test_a_trial_that_diverges_is_recorded_as_failed(tmp_path, rates, states):
    task = tiny.task([str(n) for n in range(60)], ["yes", "no"] * 30)
    vectors = StoredVectors(list(task["text"]), np.tile(np.eye(2, dtype=np.float32), (30, 1)))
    outcome = run_search(
        Search(FineTuning(batch_size=2), 1, (0, 1), grid={"rate": rates}),
        lambda settings, report: fit_classifier(vectors, task, settings, worker.RUNTIME, report),
        tmp_path / "db",
        "name",
    )
    assert list(outcome.trials["state"]) == states
    assert (outcome.settings and outcome.settings.rate) == (0.1 if len(rates) > 1 else None)


@pytest.mark.parametrize("grid", [{}, {"rate": [1e-3, 1e-2]}])
def test_each_search_has_a_seed_of_its_own_which_its_trials_share(tmp_path, grid):
    def tried(name, seed=0, folder="a"):
        def fit(settings, report):
            started.append(settings)
            return peaked(settings, report)

        started, search = [], replace(SEARCH, standard=FineTuning(seed=seed), trials=3, grid=grid)
        run_search(search, fit, tmp_path / folder / f"{name}-{seed}", name)
        (shared,) = {settings.seed for settings in started}
        return shared, started[-1].rate

    searches = [tried("bert tense"), tried("bert somo"), tried("bert tense", seed=1)]
    assert len({seed for seed, _ in searches}) == 3
    assert len({rate for _, rate in searches}) == (1 if grid else 3)
    assert tried("bert tense", folder="b") == searches[0]


def test_the_database_lies_where_it_is_told_whatever_its_path_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    database = tmp_path / "my%20runs? #1" / "db"
    run_search(replace(SEARCH, trials=2), peaked, database, "name")
    assert len(run_search(replace(SEARCH, trials=2), None, database, "name").trials) == 2
    assert set(tmp_path.rglob("*")) == {database, database.parent}


def test_the_trials_do_not_depend_on_the_defaults_of_optunas_version(tmp_path, monkeypatch):
    expected = run_search(SEARCH, peaked, tmp_path / "5", "name").trials
    older = partial(optuna.samplers.TPESampler, multivariate=False, constant_liar=False)
    monkeypatch.setattr(optuna.samplers, "TPESampler", older)
    pd.testing.assert_frame_equal(
        run_search(SEARCH, peaked, tmp_path / "4", "name").trials, expected
    )
