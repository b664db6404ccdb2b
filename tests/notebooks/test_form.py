"""What every notebook has in common."""

import re

import nbformat
import papermill
import pytest
from chapters import names_in

from onevec.study import notebooks, params, project
from onevec.study.kinds import RunSettings

pytestmark = pytest.mark.parametrize("notebook", notebooks.chapters(), ids=lambda path: path.stem)
COMMON = {"profile", "settings", "seed", "output_dir"}


def own(notebook):
    return {parameter.name for parameter in notebooks.parameters(notebook)} - COMMON


def test_papermill_can_print_its_parameters_as_a_manual(notebook, caplog):
    declared, found = notebooks.parameters(notebook), papermill.inspect_notebook(notebook)
    assert set(found) >= COMMON and not caplog.records
    assert list(found) == [parameter.name for parameter in declared]
    for parameter in declared:
        assert found[parameter.name]["help"] == parameter.comment != ""
        assert found[parameter.name]["default"] == "None" or parameter.name in COMMON


def test_no_other_chapter_declares_its_parameters(notebook):
    others = [own(other) for other in notebooks.chapters() if other != notebook]
    shared = {"finetune_rate", "finetune_batch_size"}  # by two chapters that run side by side
    assert own(notebook) & set(RunSettings.model_fields).union(*others) <= shared


def test_no_profile_makes_papermill_warn(notebook):
    for profile in project.PARAMS.glob("*.yaml"):
        assert set(params.parse_yaml(profile.read_text("utf-8"), profile)) <= COMMON


def test_it_reads_each_of_its_parameters_and_assigns_none(notebook):
    read, written = names_in(notebooks.code_cells(notebook)[2:])
    assert own(notebook) <= read and not written & (own(notebook) | COMMON)


def test_it_starts_under_its_own_name_and_loads_only_what_earlier_chapters_save(notebook):
    cells = notebooks.code_cells(notebook)
    assert f'chapter.start("{notebook.stem}"' in cells[2].source
    assert cells[-1].source == "run.finish()"
    assert all(notebooks.makers()[n] < notebook for n in notebooks.named_in(notebook, "load"))


def test_it_has_no_outputs_and_each_figure_is_captioned_and_saved(notebook):
    for cell in nbformat.read(notebook, 4).cells:
        assert not cell.get("outputs")
        if "mystnb" in cell.metadata:
            assert cell.metadata.mystnb.figure.caption and cell.metadata.mystnb.image.alt
            assert "show.figure(" in cell.source


def test_no_other_notebook_writes_its_tables_or_figures(notebook):
    def names(path):
        source = "\n".join(cell.source for cell in notebooks.code_cells(path))
        found = re.findall(r'show\.(figure|table|scores|effects)\(\s*"([^"]+)"', source)
        return [(kind == "figure", name) for kind, name in found]

    every = [name for path in notebooks.chapters() for name in names(path)]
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
