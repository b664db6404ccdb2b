"""The published record stands for the cells that made it, until an edit is stamped."""

import shutil

import nbformat
import pytest
from chapters import edit, path

from onevec import OnevecError
from onevec.files import read_json
from onevec.study import notebooks, params, project, run, stamps
from onevec_book import book

CODE = "03_phase_1", "beta, floor = 0.0, 0.0", "floor, beta = 0.0, 0.0"
REFUSAL = r"cells of 03_phase_1 .* `onevec stamp`"


@pytest.fixture
def results(own_notebooks, tmp_path, monkeypatch):
    """A copy of book/results, with which `published_book` stops short of executing anything."""
    copy = shutil.copytree(project.RESULTS, tmp_path / "results")
    monkeypatch.setattr(project, "RESULTS", copy)
    monkeypatch.setattr(book.runner, "run_chapters", lambda _: [])
    monkeypatch.setattr(book, "build_book", lambda *_: "built")
    monkeypatch.setattr(stamps, "commit", lambda: "0123456789")
    monkeypatch.chdir(tmp_path)
    return copy


def test_the_record_stands_for_every_chapter_as_it_is():
    stamped = {name: s["code"] for name, s in read_json(project.RESULTS / stamps.FILE).items()}
    assert stamped == {each.stem: notebooks.code_hash(each) for each in notebooks.chapters()}


def test_an_edited_cell_stops_the_book_at_once_until_it_is_stamped(results, tmp_path):
    before = read_json(results / stamps.FILE)
    edit(*CODE)
    with pytest.raises(OnevecError, match=REFUSAL):
        book.published_book()
    assert not (tmp_path / "book").exists()

    assert stamps.stamp(results) == ["03_phase_1"]
    assert book.published_book() == "built"
    both = {"commit": before["03_phase_1"]["commit"], "stamped": "0123456789"}
    entry = both | {"code": notebooks.code_hash(path("03_phase_1"))}
    assert both["commit"] and read_json(results / stamps.FILE) == before | {"03_phase_1": entry}
    assert stamps.stamp(results) == []


@pytest.mark.parametrize("reading", ["published", "reuse_published"])
def test_an_edited_chapter_cannot_read_the_record(results, reading):
    edit(*CODE)
    resolved = params.resolve({"profile": "laptop", reading: True})
    with pytest.raises(OnevecError, match=REFUSAL):
        run.open_run(resolved, "03_phase_1")
    run.open_run(resolved, "02_model")


def test_an_edit_to_prose_needs_no_stamp(results):
    before, notebook = read_json(results / stamps.FILE), nbformat.read(path("03_phase_1"), 4)
    notebook.cells[0].source += " Another sentence."
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell("Another paragraph."))
    nbformat.write(notebook, path("03_phase_1"))
    assert book.published_book() == "built"
    assert stamps.stamp(results) == [] and read_json(results / stamps.FILE) == before
