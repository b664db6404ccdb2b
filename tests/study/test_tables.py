import io
import shutil

import numpy as np
import pandas as pd
import pytest
import tiny

from onevec.study import comparisons, recipes, tables
from onevec.study.params import load_params
from onevec.study.steps import controls, searches
from onevec.study.steps.subjects import Scoreboard, Subject
from onevec.study.store import Study

CELL = ("tense", "en")
LABELS = np.random.default_rng(0).integers(2, size=400)


@pytest.fixture
def study(tmp_path):
    small = {"bivase_steps": 4, "vlaro_steps": 4, "dev_sentences": 5, "dev_evaluations": 1}
    return Study(load_params({"output_dir": str(tmp_path / "run"), **small}))


def erring(study, errors, first=0):
    """The stored result of a model that is wrong on so many test sentences."""
    task = pd.DataFrame({"text": "", "label": LABELS.astype(str), "split": "test"})
    wrong = np.roll(np.arange(len(LABELS)) < errors, first)

    def compute(files, **_):
        board = Scoreboard(Subject("model"), "frozen")
        board.classify(CELL, task, (LABELS ^ wrong).astype(str))
        return board.output()

    return study.step("erring", compute, 1, errors=errors, first=first)


@pytest.mark.parametrize(
    ("errors", "verdict"), [((20, 20), "higher"), ((150, 150), "lower"), ((0, 101), "unclear")]
)
def test_an_effect_needs_its_interval_and_every_seed(study, errors, verdict):
    effect = comparisons.effects([erring(study, n) for n in errors], [erring(study, 100)] * 2)
    assert list(effect["verdict"]) == [verdict]
    assert effect.loc[0, "value"] == pytest.approx((100 - np.mean(errors)) / 200, abs=0.01)


@pytest.mark.parametrize(("first", "bold"), [(0, ["bivase"]), (200, [])])
def test_bold_needs_a_paired_lead_over_every_row(study, monkeypatch, first, bold):
    """The same lead is clear when the rivals' errors coincide, and not when they differ."""
    results = {"bivase": erring(study, 80), "vlaro": erring(study, 90, first)}
    monkeypatch.setattr(tables.data, "cells", lambda study: [CELL])
    monkeypatch.setattr(
        searches, "measure", lambda _, model, *__: results.get(model.name, erring(study, 200))
    )
    table = tables.build(study, "frozen-paper", "en")
    assert list(table.cells.query("best == 1")["model"]) == bold
    assert tables.as_html(table).count("<b>") == tables.as_latex(table).count("textbf") == len(bold)


def test_a_baseline_alone_takes_a_tasks_own_epochs(study, tokenizer, tmp_path):
    tiny.model(tokenizer).save(tmp_path / "model")
    bert = {"checkpoint": str(tmp_path / "model"), "languages": "en", "tasks": ["tense", "somo"]}
    changes = {"baselines": {"bert": bert}, "baseline_epochs": {"tense": 1}, "finetuned_trials": 0}
    study = study.variant(changes)
    table = tables.build(study, "finetuned", "en")
    for task, epochs, words in [("tense", 1, "1 epoch"), ("somo", 2, "2 epochs")]:
        assert table.results["bert", (task, "en")]["curves"]["epoch"].max() == epochs
        assert f"bert on {task}: one run at a standard setting, {words} (" in tables.as_html(table)
    assert searches.plan(study, Subject("bivase"), "finetuned", "tense").standard.epochs == 2


def test_a_table_has_the_papers_figures_and_says_what_was_not_run(study, tokenizer, tmp_path):
    tiny.model(tokenizer).save(tmp_path / "model")
    baselines = {
        "bert": {"checkpoint": str(tmp_path / "model"), "languages": "en", "tasks": ["tense"]},
        "<script>_$x$": {"checkpoint": str(tmp_path / "absent"), "languages": "en"},
    }
    study = study.variant({"baselines": baselines, "finetuned_trials": 0})
    table = tables.build(study, "finetuned", "en")
    cells = table.cells.set_index(["model", "task"])
    assert list(cells.dropna(subset="value").index) == [("bert", "tense")]
    assert cells.loc[("bert", "tense"), "training"].startswith("one run at a standard setting")
    assert cells.loc[("bert", "sentiment"), "paper"] == 0.1058
    assert cells.xs("somo", level="task")["not_run"].to_dict() == {
        "bivase": "this profile gives it no trials",
        "vlaro": "this profile gives it no trials",
        "bert": "not among this baseline's `tasks`",
        "xlm-r": "not among this profile's `baselines`",
        "<script>_$x$": "it could not be loaded",
        "untrained": "this profile gives it no trials",
        "tfidf": "it has no weights to fine-tune",
    }
    assert "&lt;script&gt;_$x$" in tables.as_html(table)
    tables.present(study, table)
    latex, csv = ((study.folder / f"tables/table-6.{s}").read_text("utf-8") for s in ("tex", "csv"))
    assert r"\textless{}script\textgreater{}\_\$x\$" in latex
    exported = pd.read_csv(io.StringIO(csv))
    assert (exported["value"].isna() == exported["not_run"].notna()).all()


def test_a_search_reads_stored_vectors_and_never_the_model(study):
    subject = tables.ours(study)[0]
    searches.measure(study, subject, "frozen", CELL)
    shutil.rmtree(subject.trained.files)
    gridded = study.variant({"grids": {"frozen-paper": {"rate": [0.1, 0.01]}}})
    result = searches.measure(gridded, subject, "frozen-paper", CELL)
    assert list(result["trials"]["rate"]) == [0.1, 0.01]
    assert set(result["scores"]["protocol"]) == {"frozen-paper"}


def test_controls_share_their_budget_and_differ_in_their_seeds(study):
    study = study.variant({"control_seeds": 3})
    budgets = set()
    for name in controls.CHANGES:
        runs = controls.runs(study, name)
        assert [run.study.params.seed for run in runs] == [0, 1, 2]
        stages = [recipes.bivase_stage(runs[0].study.params, phase) for phase in recipes.PHASES]
        budgets.add((sum(stage.optimisation.steps for stage in stages), stages[0].batching))
        betas = {beta for stage in stages for beta in (stage.kl.beta_start, stage.kl.beta_end)}
        assert (betas == {0}, betas == {1}) == (name == "bivase-ae", name.endswith("beta-1"))
    masked = recipes.mlm(runs[0].study.params)[1]
    assert budgets == {(masked.optimisation.steps, masked.batching)}
