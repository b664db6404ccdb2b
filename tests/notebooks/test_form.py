"""What every notebook has in common."""

import ast
import re

import nbformat
import papermill
import pytest

from onevec.study import cells, params, project

pytestmark = pytest.mark.parametrize("notebook", cells.notebooks(), ids=lambda path: path.stem)
COMMON = {"profile", "settings", "seed", "output_dir"}


def test_papermill_can_print_its_parameters_as_a_manual(notebook, caplog):
    declared, found = cells.parameters(notebook), papermill.inspect_notebook(notebook)
    assert set(found) >= COMMON and not caplog.records
    assert list(found) == [parameter.name for parameter in declared]
    for parameter in declared:
        assert found[parameter.name]["help"] == parameter.comment != ""
        assert ast.literal_eval(found[parameter.name]["default"]) == ast.literal_eval(
            parameter.default
        )
        assert parameter == params.declared()[parameter.name]  # as every other chapter has it


def test_no_profile_makes_papermill_warn(notebook):
    names = {parameter.name for parameter in cells.parameters(notebook)}
    for profile in project.PARAMS.glob("*.yaml"):
        assert set(params.parse_yaml(profile.read_text("utf-8"), profile)) <= names


def test_it_reads_each_of_its_parameters_and_assigns_none(notebook):
    later = cells.code_cells(notebook)[2:]
    read, written = (
        set().union(*map(part, later)) for part in (cells.Cell.reads, cells.Cell.writes)
    )
    handed_on = {"bivase_steps"}  # the later phases take their share of it from the first
    assert {parameter.name for parameter in cells.parameters(notebook)} <= read | COMMON | handed_on
    assert not written & params.known_names()


def test_it_has_no_outputs_and_each_figure_is_captioned_and_saved(notebook):
    for cell in nbformat.read(notebook, 4).cells:
        assert not cell.get("outputs")
        if "mystnb" in cell.metadata:
            assert cell.metadata.mystnb.figure.caption and cell.metadata.mystnb.image.alt
            assert "show.figure(" in cell.source


def test_no_other_notebook_writes_its_tables_or_figures(notebook):
    def names(path):
        source = "\n".join(cell.source for cell in cells.code_cells(path))
        found = re.findall(r'show\.(figure|table|scores|effects)\(\s*"([^"]+)"', source)
        return [(kind == "figure", name) for kind, name in found]

    every = [name for path in cells.notebooks() for name in names(path)]
    assert names(notebook) or notebook.stem == "18_explore"
    assert all(every.count(name) == 1 for name in names(notebook))


def test_it_opens_with_a_question_and_ends_with_the_answer_and_solved_exercises(notebook):
    every = nbformat.read(notebook, 4).cells
    assert re.search(r"\?.*\*\*You will learn\*\*", every[0].source, re.DOTALL)
    prose = "\n".join(cell.source for cell in every if cell.cell_type == "markdown")
    assert re.findall(r"^## (.*)", prose, re.MULTILINE)[-2:] == ["Answer", "Exercises"]
    start = next(n for n, cell in enumerate(every) if cell.source.startswith("## Exercises"))
    solved = [n for n, cell in enumerate(every) if "solution" in cell.metadata.get("tags", [])]
    assert len(solved) in (2, 3) and solved[0] > start
    for number, place in enumerate(solved, start=1):
        assert f"**{number}.** " in every[place - 1].source
        assert every[place].metadata.jupyter.source_hidden and "show." in every[place].source
