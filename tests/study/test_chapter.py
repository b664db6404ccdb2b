"""Parameters reach cells, and chapters hand on results."""

import nbformat
import pytest
from chapters import edit

from onevec import OnevecError
from onevec.study import cells, chapter, params, project
from onevec.study.chapter import result


@pytest.fixture
def started(tmp_path, own_notebooks):
    def started(**injected):
        """The globals of the LARO chapter after its opening cells, as under papermill."""
        imports, parameters, start = cells.code_cells(project.NOTEBOOKS / "09_laro.ipynb")[:3]
        namespace = {}
        exec(imports.source + "\n" + parameters.source, namespace)
        namespace |= {"output_dir": str(tmp_path / "run"), **injected}
        exec(start.source, namespace)
        return namespace

    return started


def test_a_profile_replaces_the_defaults_and_a_given_value_replaces_both(started):
    assert started()["laro_steps"] == 150
    assert started(profile="quick")["laro_steps"] == 900
    assert started(profile="quick", settings={"laro_steps": 8})["laro_steps"] == 8
    assert started(profile="quick", laro_steps=150)["laro_steps"] == 150  # though it is the default


def test_an_edited_default_holds_under_every_profile(started):
    edit("09_laro", "laro_width: Positive = 64", "laro_width: Positive = 48")
    edit("09_laro", '"feed_forward": 128', '"feed_forward": 96, "embedding_width": 8')
    for profile in ("sample", "laptop"):
        settings = params.read_params(profile)
        cell = started(profile=profile, settings=settings)
        architecture = result("laro_recipe")[0]
        assert cell["laro_width"] == architecture.width == 48
        assert (architecture.feed_forward, architecture.embedding_width) == (96, 8)
    assert architecture.layers == 4 and started(laro_width=32)["laro_width"] == 32


def test_one_key_of_a_mapping_and_another_chapters_parameter(started):
    cell = started(laro_pooling="max", bivase_width=24, laro_optimisation={"warmup": 0.5})
    assert cell["laro_architecture"]["pooling"] == "max" and cell["laro_architecture"]["heads"] == 4
    assert list(cell["laro_optimisation"].values()) == ["muon", 3.0, 0.5]
    assert result("bivase_architecture").width == 24
    assert result("bivase_architecture", bivase_width=8).width == 8


def test_a_misspelt_name_fails_at_once(started, run):
    for given in ({"laro_widht": 8}, {"settings": {"laro_widht": 8}}):
        with pytest.raises(OnevecError, match="Did you mean `laro_width`"):
            started(**given)
    run()
    with pytest.raises(OnevecError, match="Did you mean `laro_width`"):
        result("laro", laro_widht=8)
    with pytest.raises(OnevecError, match=r"No chapter hands on 'small_casual'.*'small_causal'"):
        result("small_casual")


def add_notebook(name, *sources):
    opening = "from onevec.study import chapter\nfrom onevec.study.chapter import *"
    opening += "\nchapter.set_defaults(namespace=globals())\nchapter.start(globals())"
    notebook = nbformat.v4.new_notebook(
        cells=[*map(nbformat.v4.new_code_cell, [opening, *sources])]
    )
    nbformat.write(notebook, project.NOTEBOOKS / f"{name}.ipynb")


def test_only_the_cells_that_lead_to_a_result_run_but_all_of_those(own_notebooks, run):
    sources = [
        "parts = [1]\nweights = {}\nextra = []",
        "def total():\n    return sum(parts) + sum(weights.values()) + sum(extra) + late",
        "unrelated = 1 / 0",
        "%matplotlib inline\nprint(parts, 1 / 0)",
        "parts.append(10)",
        "weights['a'] = 100",
        "late = 1000",
        "def grow():\n    extra.append(10000)",
        "grow()",
        "hand_on(total=total())",
        "1 / 0",
    ]
    add_notebook("90_mine", *sources)
    run()
    assert result("total") == 11111


def test_a_saved_edit_reaches_a_kernel_that_is_running(own_notebooks, run):
    add_notebook("90_mine", "hand_on(answer=1)")
    run()
    assert result("answer") == 1
    edit("90_mine", "answer=1", "answer=2")
    assert result("answer") == 2
    chapter.hand_on(answer=3)  # as the open notebook would, with its unsaved edit
    assert result("answer") == 3


def test_a_circle_and_a_name_that_is_taken_are_refused(own_notebooks, run):
    add_notebook("90_mine", "hand_on(hen=result('egg'))", "hand_on(egg=result('hen'), laro=0)")
    run()
    with pytest.raises(OnevecError, match="depends on itself: hen → egg"):
        result("hen")
    with pytest.raises(OnevecError, match=r"09_laro\.ipynb and 90_mine\.ipynb"):
        result("laro")
