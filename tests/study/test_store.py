import gzip
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from chapters import computed

from onevec import OnevecError
from onevec.data.csv_files import csv_text
from onevec.study import project, show
from onevec.study.record import published_record
from onevec.study.run import load
from onevec.study.store import current, files, stored
from onevec_book import publishing


@stored("model")
def train(recipe):
    """Its weights follow from a file that no key covers, as if from another machine's rounding."""
    (files() / "weights").write_text((current().folder.parent / "luck").read_text())
    return {"history": pd.DataFrame({"loss": [1.0], "seconds": [time.perf_counter()]})}


@stored("{test}-score")
def score(model, test):
    return {"of": (model.files / "weights").read_text()}


@pytest.fixture
def ask(run, write):
    def ask(test, luck="first", recipe=1, **changes):
        write("luck", luck)
        published_record.cache_clear()
        run(**changes)
        return score(train(recipe), test)["of"], computed()

    yield ask
    published_record.cache_clear()


def test_an_input_counts_by_its_content(ask, tmp_path):
    assert ask("old") == ("first", ["model", "old-score"])
    assert ask("old") == ("first", [])
    assert ask("new") == ("first", ["new-score"])
    assert ask("old", recipe=2) == ("first", ["model"])  # the same weights, at another speed
    shutil.rmtree(tmp_path / "run/steps/model")
    assert ask("old", luck="second") == ("second", ["model", "old-score"])


@pytest.fixture
def kept(ask, tmp_path, monkeypatch, write):
    """A model and one score of it were kept, and then their run was lost."""
    monkeypatch.setattr(project, "RESULTS", tmp_path / "results")
    ask("old")
    assert publishing.publish_unfinished(tmp_path / "run", project.RESULTS) == 2
    assert {path.suffix for path in project.RESULTS.rglob("*.*")} == {".gz"}
    shutil.rmtree(tmp_path / "run")
    write("results/code.json", "{}")


def test_a_reused_result_is_computed_only_when_its_files_are_needed(ask, kept, tmp_path):
    assert ask("old", reuse_published=True) == ("first", [])
    assert {each.origin for each in current().used.values()} == {"read from the record"}
    assert not (tmp_path / "run/steps").exists()
    assert ask("new", reuse_published=True) == ("first", ["new-score"])
    assert len(list(tmp_path.glob("run/steps/model/*/files/weights"))) == 1


def test_a_record_is_read_uncompressed_too(ask, kept):
    for path in list(project.RESULTS.glob("unfinished/*.gz")):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    assert ask("old", reuse_published=True) == ("first", [])


def test_nothing_is_reused_unasked(ask, kept):
    assert ask("old") == ("first", ["model", "old-score"])


def test_reused_scores_never_stand_beside_other_weights(ask, kept):
    with pytest.raises(OnevecError, match="differs from the recorded one"):
        ask("new", "second", reuse_published=True)
    assert [ask(test, "second", reuse_published=True)[0] for test in ("old", "new")] == [
        "second"
    ] * 2


def test_a_published_result_is_not_kept_twice(ask, kept, tmp_path):
    (project.RESULTS / "unfinished").rename(project.RESULTS / "record")
    ask("new", reuse_published=True)
    publishing.publish_unfinished(tmp_path / "run", project.RESULTS)
    assert [path.name for path in project.RESULTS.glob("unfinished/*")] == ["score.jsonl.gz"]


def test_the_record_is_read_by_what_the_cells_say(ask, kept, monkeypatch, tmp_path):
    with pytest.raises(OnevecError, match=r"record lacks model \(nothing stored\)"):
        ask("old", published=True)  # unfinished results are no part of it
    (project.RESULTS / "unfinished").rename(project.RESULTS / "record")
    assert ask("old", luck="second", published=True) == ("first", [])
    with pytest.raises(OnevecError, match=r"record lacks model \(changed: recipe\)"):
        ask("old", recipe=2, published=True)
    assert not (tmp_path / "run/steps").exists()


def test_a_change_to_the_library_leaves_the_record_and_ends_the_cache(ask, kept, monkeypatch):
    assert ask("old") == ("first", ["model", "old-score"])
    monkeypatch.setattr("onevec.study.keys.library_hash", lambda: "tidied")
    assert ask("old", reuse_published=True) == ("first", [])
    assert ask("old") == ("first", ["model", "old-score"])


def test_a_function_runs_again_after_a_failure_or_a_lost_file(run):
    @stored("flaky")
    def flaky():
        with (files() / "training").open("a") as log:
            log.write("x")
        if (files() / "training").read_text() == "x":
            raise KeyboardInterrupt
        (files() / "big").touch()
        return {"runs": len((files() / "training").read_text())}

    run()
    with pytest.raises(KeyboardInterrupt):
        flaky()
    (flaky().files / "big").unlink()
    assert [flaky()["runs"], flaky()["runs"]] == [3, 3]


def test_two_askers_compute_a_result_once(run):
    @stored("slow")
    def slow():
        time.sleep(0.3)
        return {"by": threading.get_ident()}

    run()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: slow(), range(2))
    assert first["by"] == second["by"]
    assert {first.origin, second.origin} == {"computed", "read back"}


@pytest.mark.parametrize("kind", [object, "string", "category"])
def test_a_formula_is_guarded_beside_gaps_and_numbers(kind):
    gaps = pd.Series(["=1", None, "a\r=2"], dtype=kind)
    table = pd.DataFrame({"gaps": gaps, "mixed": [-1, "@x", 2.5]})
    assert csv_text(table) == "gaps,mixed\n'=1,-1\n,'@x\n\"a\n=2\",2.5\n"


def test_text_stays_text(run):
    texts = ["=1+1", "'quoted", "-a", "NA", "", "<script>$x$", "two\r\nlines"]
    table = pd.DataFrame({"text": texts, "=label": ["1.0"] * 7, "n": range(-3, 4)})
    run()
    found = stored("texts")(lambda: {"table": table})()
    pd.testing.assert_frame_equal(found["table"], table)
    assert found.csv("table").startswith("text,'=label,n\n'=1+1,1.0,-3\n")
    page = show.table_html(table.rename(columns={"n": "<b>"}))
    assert "&lt;script&gt;$x$" in page and "<b>" not in page and "mathjax_ignore" in page
    exported = show.export("texts", table)
    assert exported["texts.csv"] == found.csv("table") and r"\$x\$" in exported["texts.tex"]


def test_a_tables_labels_are_stored_with_it(run):
    run()
    table = pd.DataFrame({"value": [1, 2]}, pd.Index(["a", "b"], name="row"))
    assert stored("labels")(lambda: {"table": table})()["table"].equals(table.reset_index())


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: 7, "must return a dict"),
        (lambda: {"model": object()}, "Save anything else into"),
        (lambda: {"tasks": load("tasks")}, "outside a stored function"),
    ],
)
def test_a_misuse_says_what_to_do(run, function, message):
    run()
    with pytest.raises(OnevecError, match=message):
        stored("wrong")(function)()
