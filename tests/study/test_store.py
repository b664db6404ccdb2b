import shutil
import threading
import time
from dataclasses import make_dataclass

import pandas as pd
import pytest

from onevec import OnevecError
from onevec.study import project, recipes, runner, show
from onevec.study.params import load_params
from onevec.study.results import Output, describe
from onevec.study.steps import probes, training
from onevec.study.steps.subjects import Subject
from onevec.study.store import Study

SMALL = {"bivase_steps": 4, "bivase_width": 16, "dev_sentences": 5, "dev_evaluations": 1}


@pytest.fixture
def study(tmp_path):
    return lambda **changes: Study(
        load_params({"output_dir": str(tmp_path / "run"), **SMALL, **changes})
    )


def computed(study):
    return [result.name for result, how in study.seen.values() if how.startswith("computed")]


def test_a_change_recomputes_exactly_what_depends_on_it(study, capsys):
    def after(**changes):
        training.bivase(fresh := study(**changes))
        return computed(fresh)

    phases = [f"bivase-phase-{n}" for n in recipes.PHASES]
    assert after() == ["held-out", "sentences", "sentences-tokens", *phases]
    assert after(laro_rate=0.1, device="cpu", checkpoint_seconds=5) == []
    capsys.readouterr()
    assert after(bivase_beta=0.5) == phases[2:]
    assert "bivase-phase-3: computing (changed: stage.kl.beta_end)" in capsys.readouterr().err
    assert after(seed=1) == phases
    assert after(vocabulary=300) == ["sentences-tokens", *phases]
    assert after() == []


def test_a_users_file_is_known_by_its_content(study, write):
    def after(name, word):
        path = write(name, "".join(f"{word} {n}\n" for n in range(30)))
        source = {"format": "text", "path": str(path), "languages": "fi", "name": "mine"}
        training.data.corpus(fresh := study(corpora=[source], languages="fi"), "sentences")
        return "sentences" in computed(fresh)

    assert [after("a", "yksi"), after("b", "yksi"), after("a", "kaksi")] == [True, False, True]


def test_retrained_weights_outdate_their_scores(study):
    def scores(weights):
        fresh = study()
        model = fresh.step("model", lambda files: Output(weights=weights), 1)
        score = fresh.step("score", lambda files, model: Output({"of": weights}), 1, model=model)
        shutil.rmtree(model.folder)
        return score.summary["of"]

    assert [scores("first"), scores("second")] == ["first", "second"]


@pytest.fixture
def staged(study, tmp_path, monkeypatch):
    """A model and one score of it were kept, and then their run was lost."""
    monkeypatch.setattr(project, "RESULTS", tmp_path / "results")
    calls = []

    def ask(test, weights="first", **changes):
        def train(files):
            calls.append("model")
            (files / "weights").write_text(weights)
            return Output(weights=weights)

        def score(files, model, test):
            calls.append(test)
            return Output(
                tables={"of": pd.DataFrame({"a": [(model.files / "weights").read_text()]})}
            )

        fresh = study(**changes)
        model = fresh.step("model", train, 1)
        return fresh.step("score", score, 1, model=model, test=test)["of"]["a"][0]

    ask("old")
    assert runner.publish_unfinished(tmp_path / "run", project.RESULTS) == 2
    assert not list(project.RESULTS.rglob("weights"))
    shutil.rmtree(tmp_path / "run")
    calls.clear()
    return ask, calls


def test_a_reused_step_is_computed_only_when_its_files_are_needed(staged):
    ask, calls = staged
    assert (ask("old", reuse_published=True), calls) == ("first", [])
    assert (ask("new", reuse_published=True), calls) == ("first", ["new", "model"])
    assert (ask("newer", reuse_published=True), calls[2:]) == ("first", ["newer"])


def test_a_published_step_is_not_kept_twice(staged, tmp_path):
    ask, _ = staged
    (project.RESULTS / "unfinished").rename(project.RESULTS / "steps")
    ask("new", reuse_published=True)
    (tmp_path / "run").rename(tmp_path / "lost")
    ask("old", reuse_published=True)
    runner.publish_unfinished(tmp_path / "run", project.RESULTS)
    assert not (project.RESULTS / "unfinished").exists()
    runner.publish_unfinished(tmp_path / "lost", project.RESULTS)
    assert len(list(project.RESULTS.glob("unfinished/score/*"))) == 1


def test_nothing_is_reused_unasked(staged):
    ask, calls = staged
    assert (ask("old"), calls) == ("first", ["model", "old"])


def test_reused_scores_never_stand_beside_other_weights(staged):
    ask, _ = staged
    with pytest.raises(OnevecError, match="weights differ"):
        ask("new", "second", reuse_published=True)
    assert [ask(test, "second", reuse_published=True) for test in ("old", "new")] == ["second"] * 2


def test_a_step_runs_again_after_a_failure_or_a_lost_file(study):
    calls = []

    def compute(files):
        calls.append((files / "big").write_text("x"))
        if len(calls) == 1:
            raise KeyboardInterrupt
        return Output()

    with pytest.raises(KeyboardInterrupt):
        study().step("step", compute, 1)
    (study().step("step", compute, 1).files / "big").unlink()
    study().step("step", compute, 1)
    study().step("step", compute, 1)
    assert len(calls) == 3


def test_two_askers_compute_a_step_once(study):
    calls, answers = [], []

    def compute(files):
        calls.append(files)
        time.sleep(0.3)
        return Output({"value": 7})

    threads = [
        threading.Thread(target=lambda: answers.append(study().step("s", compute, 1).summary))
        for _ in range(2)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(calls) == 1 and answers == [{"value": 7}] * 2


def test_published_results_are_read_only_when_asked_for(study, tmp_path, monkeypatch):
    monkeypatch.setattr(project, "RESULTS", tmp_path / "results")
    study(output_dir=str(tmp_path / "results")).step(
        "s", lambda files, size: Output({"by": "them"}), 1, size=1
    )

    def ask(size, **changes):
        return (
            study(**changes)
            .step("s", lambda files, size: Output({"by": "me"}), 1, size=size)
            .summary["by"]
        )

    assert (ask(1, published=True), ask(1)) == ("them", "me")
    with pytest.raises(OnevecError, match=r"lack s \(changed: size\)"):
        ask(2, published=True)


def test_a_new_field_at_its_default_outdates_nothing():
    old, new = make_dataclass("A", ["size"]), make_dataclass("A", ["size", ("more", int, 0)])
    assert describe(old(1)) == describe(new(1)) != describe(new(1, 2))


def test_text_stays_text(study):
    table = pd.DataFrame(
        {
            "text": ["=1+1", "'quoted", "-a", "NA", "", "<script>$x$"],
            "label": ["1.0"] * 6,
            "n": range(-3, 3),
        }
    )
    result = study().step("s", lambda files: Output(tables={"t": table}), 1)
    pd.testing.assert_frame_equal(result["t"], table)
    assert "\n'=1+1,1.0,-3\n" in (result.folder / "t.csv").read_text()
    page = show.table_html(table)
    assert "&lt;script&gt;$x$" in page and "mathjax_ignore" in page


def test_a_users_task_is_scored_and_kept_out_of_training(study, write):
    rows = [(f"{word} lause {n}", word) for n in range(30) for word in ("hyvä", "paha")]
    task = write("task.csv", "Text;Label\n" + "".join(f"{text};{label}\n" for text, label in rows))
    text = write("text.txt", "".join(f"hyvä lause {n}\n" for n in range(70)))
    own = study(
        corpora=[{"format": "text", "path": str(text), "languages": "fi"}],
        languages="fi",
        task_files=[{"name": "mood", "language": "fi", "path": str(task)}],
    )
    assert training.data.corpus(own, "sentences")["report"]["evaluation sentence"].item() == 30
    scores = probes.frozen(own, Subject("tfidf"))["scores"]
    assert scores[["task", "language", "metric", "value", "n"]].to_numpy().tolist() == [
        ["mood", "fi", metric, 1.0, 12] for metric in ("mcc", "accuracy")
    ]


def test_phase_4_holds_the_beta_that_phase_3_reached():
    stage = recipes.bivase_stage(load_params({}), 4, {"beta": 0.17, "batches": 40})
    assert (stage.kl.beta(0, 10), stage.kl.beta(9, 10), stage.first_batch) == (0.17, 0.17, 40)


def test_the_ablations_rows_cost_the_same(study):
    rows, flops = training.ablation(study(vlaro_ablation_steps=20, vlaro_batch_tokens=200))
    totals = [flops[name] * row.summary["steps"] for name, row in rows.items()]
    assert len(totals) == 4 and max(totals) / min(totals) < 1.06
    assert rows["vlaro-ranking-only"].summary["parameters"]["decoder"] == 0
    assert "ranking" not in rows["vlaro-translation-only"]["history"]
    assert rows["vlaro-no-kl"].summary["beta"] == 0
