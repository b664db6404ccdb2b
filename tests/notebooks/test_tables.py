from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
from chapters import functions

from onevec.evaluation.comparisons import effects
from onevec.evaluation.models import Model
from onevec.evaluation.scores import Scoreboard
from onevec.study import show, store
from onevec.training import finetuning

LABELS = np.random.default_rng(0).integers(2, size=400)


class Erring(dict):
    """The result of a model that is wrong on so many test sentences."""

    def __init__(self, errors, first=0, seed=0):
        rows = pd.DataFrame({"text": "", "label": LABELS.astype(str), "split": "test"})
        wrong = np.roll(np.arange(len(LABELS)) < errors, first)
        board, self.seed = Scoreboard(Model("model"), "frozen"), seed
        board.classify("tense", "en", rows, (LABELS ^ wrong).astype(str))
        self.update(board.tables())


@pytest.mark.parametrize(
    ("errors", "direction"), [((20, 20), "higher"), ((150, 150), "lower"), ((0, 99), "unclear")]
)
def test_a_lead_is_unclear_where_the_seeds_disagree(errors, direction):
    sides = ([Erring(n, seed=s) for s, n in enumerate(side)] for side in (errors, (100, 100)))
    effect = effects(*sides)
    assert list(effect["direction"]) == [direction]
    assert effect.loc[0, "value"] == pytest.approx((100 - np.mean(errors)) / 200, abs=0.01)


@pytest.mark.parametrize(("first", "winner"), [(0, "bivase"), (200, None)])
def test_bold_needs_a_paired_lead_over_every_row(first, winner):
    """The same lead is clear when the rivals' errors coincide, and not when they differ."""
    results = {"tfidf": Erring(200), "bivase": Erring(80), "vlaro": Erring(90, first)}
    assert functions("14_tables", "clear_winner").clear_winner(results) == winner


def test_bold_reaches_the_page_and_the_latex(run):
    run()
    rows, bold = pd.DataFrame({"a": [1, 2]}), pd.DataFrame([[False], [True]])
    assert r"\bfseries 2" in show.export("t", rows, bold=bold)["t.tex"]
    assert "row1_col0 {\n  font-weight: bold" in show.table_html(rows, bold=bold)


def test_a_table_has_the_papers_figures_and_says_what_was_not_run(
    finished, excerpt, tokenizer, tmp_path
):
    tiny.model(tokenizer).save(tmp_path / "model")
    bert = {"checkpoint": str(tmp_path / "model"), "languages": "en", "tasks": ["tense", "somo"]}
    baselines = {"bert": bert, "my_own": {"checkpoint": str(tmp_path / "no"), "languages": "en"}}
    excerpt(finished, "13_search", 'run.save("searches"', finetuned_trials=0)
    typed = {"baselines": baselines, "baseline_epochs": {"tense": 1}}
    chapter = excerpt(finished, "14_tables", "def show_table(", **typed)
    chapter.present("finetuned", chapter.finetuned, {"en": 6})

    tables = store.current().folder / "tables"
    cells = pd.read_csv(tables / "table-6.csv").set_index(["model", "task"])
    trained = cells.dropna(subset="value")["training"].str.split(", ").str[::2]
    assert trained.to_dict() == {
        ("bert", "tense"): ["one run at a standard setting", "1 epoch"],
        ("bert", "somo"): ["one run at a standard setting", "2 epochs"],
    }
    assert cells.loc[("bert", "sentiment"), "paper"] == 0.1058
    assert (cells["value"].isna() == cells["not_run"].notna()).all()
    assert cells.xs("sentiment", level="task")["not_run"].to_dict() == {
        "bivase": "this profile gives it no trials",
        "vlaro": "this profile gives it no trials",
        "bert": "not among this baseline's `tasks`",
        "xlm-r": "not among this profile's `baselines`",
        "my_own": "it could not be loaded",
        "untrained": "this profile gives it no trials",
        "tfidf": "it has no weights to fine-tune",
    }
    latex = (tables / "table-6.tex").read_text("utf-8")
    assert r"my\_own" in latex and "Not run: it could not be loaded." in latex


def test_a_grid_scores_each_setting_once_and_reads_no_test_sentence(
    finished, sample_run, excerpt, monkeypatch
):
    # A kept sample run would otherwise hold this grid the next time, and nothing would be fitted.
    (steps := Path(finished["output_dir"]) / "steps").unlink()
    steps.mkdir()
    for step in (sample_run / "steps").iterdir():
        if step.name != "untrained-grid":
            (steps / step.name).symlink_to(step)
    fit, fitted = finetuning.fit_classifier, []

    def spy(encoder, rows, setting, runtime):
        classifier, curve = fit(encoder, rows, setting, runtime)
        assert set(rows["split"]) == {"train", "dev"}
        assert list(curve["step"]) == [setting.optimisation(len(classifier.train_rows)).steps]
        fitted.append([setting.rate, setting.batch_size, curve["dev_mcc"].item()])
        return classifier, curve

    monkeypatch.setattr(finetuning, "fit_classifier", spy)
    typed = {"grid_rows": {"untrained": 16, "bert": 0}}
    grids = excerpt(finished, "14_tables", "def rows_in(", "def grid_trial(", **typed).grids
    assert grids[["rate", "batch_size", "dev_mcc"]].to_numpy().tolist() == fitted
    assert grids.groupby(["rate", "batch_size"]).ngroups == 9
    assert set(grids["model"]) == {"untrained"} and set(grids["rows"]) == {16}
