"""A run deletes and replaces only what onevec wrote."""

import shutil

import pytest
from test_format_1 import STORED

from onevec import OnevecError, ownership
from onevec.study import params, project, runner, show
from onevec.study.run import open_run
from onevec_book import book, pretraining


def everything(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("mine", ["figures/mine.png", "tables/a.csv", "notes.txt", "steps/1/a.md"])
@pytest.mark.parametrize(
    "start",
    [
        book.run_study,
        lambda resolved: book.run_study(resolved, "corpus", fresh=True),
        lambda resolved: pretraining.pretrain(resolved, ["bivase"], False),
        open_run,
    ],
    ids=["run", "fresh", "pretrain", "notebook"],
)
def test_a_folder_of_the_users_is_refused_untouched(write, tmp_path, mine, start):
    write(mine, "mine")
    before = everything(tmp_path)
    with pytest.raises(OnevecError, match="is no run of onevec"):
        start(params.resolve({"output_dir": str(tmp_path)}))
    assert everything(tmp_path) == before


def test_a_checkout_is_refused_though_an_earlier_release_ran_in_it(own_notebooks, write, tmp_path):
    write("pyproject.toml", "")
    shutil.copytree(STORED / "step", tmp_path / "steps/vlaro-xnli/20691229b5fd")
    with pytest.raises(OnevecError, match="is no run of onevec"):
        book.run_study(params.resolve({"output_dir": str(tmp_path)}), "corpus", fresh=True)
    assert (project.NOTEBOOKS / "01_corpus.ipynb").exists()


def test_the_published_book_replaces_no_other_book(write, tmp_path, monkeypatch):
    page = write("book/_build/html/index.html", "mine")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OnevecError, match="is no run of onevec"):
        book.published_book()
    assert page.read_text() == "mine"


def test_a_run_of_an_earlier_release_is_taken_over_whole(write, tmp_path):
    shutil.copytree(STORED / "step", tmp_path / "steps/vlaro-xnli/20691229b5fd")
    write("tables/old.csv", "a")
    before = everything(tmp_path)
    ownership.claim(tmp_path)
    ownership.remove_written(tmp_path, "tables")
    assert everything(tmp_path) == before | {tmp_path / ownership.MARK: b""}


def test_a_fresh_run_deletes_our_files_and_keeps_the_users(run, write, tmp_path, monkeypatch):
    resolved = run()
    show.table("stale", {"a": [1]})
    write("run/steps/bivase/0123456789abcdef/step.json", "{}")
    names = "tables/mine.csv", "figures/a.png", "notebooks/mine.ipynb", "steps/bivase/best/model"
    mine = {write(f"run/{name}", "mine") for name in names}
    monkeypatch.setattr(runner.notebooks, "needs", dict)
    monkeypatch.setattr(runner, "execute_all", lambda *_: None)
    runner.run_chapters(resolved, fresh=True)
    left = {path for path in (tmp_path / "run").glob("*/**/*") if path.is_file()}
    assert left == mine
