"""A reader edits one notebook and runs the next. What a cell says is what runs."""

import re
import shutil

import matplotlib
import nbformat
import pytest
from chapters import computed, edit, path

import onevec
from onevec import OnevecError
from onevec.evaluation.models import Tfidf
from onevec.evaluation.scores import scores_of
from onevec.steps.classifiers import frozen
from onevec.study import notebooks, project
from onevec.study import run as study_run
from onevec.study.execution import execute_here

STEPS = "bivase_steps: Steps = None"


class Reader:
    """Works on copies of the notebooks, in a copy of the sample run. It starts no kernels."""

    def __init__(self, given):
        self.given, self.executed = given, []

    def runs(self, notebook):
        try:
            with matplotlib.rc_context():
                return execute_here(notebook, self.given)
        except Exception as error:
            raise OnevecError(f"{notebook.name} failed: {error}") from error
        finally:
            self.computed = computed()
            study_run.open_run(self.given)

    def on_demand(self, notebook, *_):
        self.executed.append(notebook.stem)
        self.runs(notebook)

    def changes(self, how, stem, *edits):
        """As in JupyterLab, where the cells that run need not be the saved ones."""
        saved = path(stem).read_bytes()
        for old, new in edits:
            edit(stem, old, new)
        if how != "saved, not run":
            seen = path(f"{stem}-Copy1") if how == "in a copy" else project.NOTEBOOKS / "open.json"
            shutil.copy(path(stem), seen)
            if how != "saved and run":
                path(stem).write_bytes(saved)
            return self.runs(seen)


@pytest.fixture
def reader(finished, own_notebooks, monkeypatch):
    reader = Reader(finished)
    monkeypatch.setattr(study_run, "execute", reader.on_demand)
    return reader


def add_cell(stem, source, before):
    notebook = nbformat.read(path(stem), 4)
    place = next(n for n, cell in enumerate(notebook.cells) if before in cell.source)
    notebook.cells.insert(place, nbformat.v4.new_code_cell(source))
    nbformat.write(notebook, path(stem))


every_way = pytest.mark.parametrize("how", ["run, not saved", "saved, not run", "in a copy"])


def test_a_second_execution_computes_nothing_and_executes_no_other_notebook(reader):
    edit("03_phase_1", "## Answer", "## In short")
    for stem in ("04_phase_2", "10_vlaro"):
        reader.runs(path(stem))
        assert reader.computed == reader.executed == []


@every_way
def test_the_next_phase_goes_on_from_the_edited_one_and_says_so(reader, how, monkeypatch):
    reader.changes(how, "03_phase_1", (STEPS, "bivase_steps: Steps = 2 * 12"))
    notes = []
    monkeypatch.setattr("onevec.study.show.note", notes.append)
    second = study_run.load("phase_2")
    assert [phase.trained["steps"] for phase in second.lineage().values()] == second.lengths[:2]
    assert sum(second.lengths) == 24
    assert "This starts from phase_1, of 03_phase_1, with bivase_steps = 24." in notes
    assert reader.executed == ["03_phase_1"] * (how == "saved, not run") + ["04_phase_2"]


@every_way
def test_another_vocabulary_reaches_each_later_phase(reader, how):
    reader.changes("saved, not run", "03_phase_1", (STEPS, "bivase_steps: Steps = 24"))
    vocabulary = "vocabulary: Vocabulary = None", "vocabulary: Vocabulary = 500"
    reader.changes(how, "01_corpus", vocabulary)
    second = study_run.load("phase_2")
    sizes = {len(onevec.load(each.trained.model).tokenizer) for each in second.lineage().values()}
    assert sizes == {second.recipe.text.tokens["vocabulary"]} == {500}


@every_way
def test_a_table_of_phases_is_of_one_model(reader, how):
    reader.changes("saved, not run", "03_phase_1", (STEPS, "bivase_steps: Steps = 24"))
    study_run.load("phase_1")
    reader.changes(how, "04_phase_2", ("steps=before.lengths[1]", "steps=7"))
    phases = study_run.load("phase_3").lineage()
    assert phases[2].trained["steps"] == 7
    assert phases[3].trained["batches"] == sum(each.trained["steps"] for each in phases.values())


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("vocabulary = 1500", "`vocabulary` is a parameter of 01_corpus"),
        ("bivase_widht = 32", "Did you mean `bivase_width`"),
        ("bivase_staged = True", "Unknown parameter.*CHANGELOG"),
        ("bivase_steps = 0", "nearest valid value is 4"),
    ],
)
def test_a_parameter_that_would_do_nothing_fails_at_once(reader, typed, message):
    with pytest.raises(OnevecError, match=message):
        reader.changes(
            "run, not saved", "03_phase_1", ("chapter.declare", f"{typed}\nchapter.declare")
        )


def test_a_typed_value_beats_the_profile_though_it_is_the_default(reader):
    edit("02_model", "bivase_width: Positive = None", "bivase_width: Positive = 64")
    notebook = nbformat.read(path("02_model"), 4)
    del notebook.cells[4:]
    nbformat.write(notebook, path("02_model"))
    reader.given |= {"profile": "laptop"}
    names = reader.runs(path("02_model"))
    assert (names["bivase_width"], names["bivase_layers"]) == (64, 3)
    reader.given |= {"bivase_width": 32}
    assert reader.runs(path("02_model"))["bivase_width"] == 32


def test_a_duplicate_that_never_ran_changes_nothing(reader):
    chapters = notebooks.chapters()
    shutil.copy(path("02_model"), path("02_model-Copy1"))
    assert notebooks.chapters() == chapters
    assert study_run.load("phase_4").trained.origin == "read back" and reader.executed == []


def test_a_magic_or_a_comment_trains_nothing_again(reader):
    training = 'trained = pretrain("bivase-phase-1"'
    edit("03_phase_1", training, f"%%time\n# How long?\n{training}")
    study_run.load("phase_2")
    assert reader.executed == ["03_phase_1"] and reader.computed == []


@pytest.mark.parametrize("before", ["run.finish()", 'run.save("phase_1"'])
def test_a_broken_scratch_cell_stops_no_later_chapter_and_is_named(reader, before, capsys):
    first = study_run.load("phase_1").trained
    add_cell("03_phase_1", "not python", before)
    assert study_run.load("phase_2").before.trained == first
    assert "03_phase_1.ipynb failed" in capsys.readouterr().err


def test_a_result_that_no_longer_fits_its_parent_is_never_used(reader):
    add_cell("04_phase_2", "1 / 0", 'run.save("phase_2"')
    reader.changes("run, not saved", "03_phase_1", (STEPS, "bivase_steps: Steps = 24"))
    with pytest.raises(OnevecError, match=r"04_phase_2\.ipynb failed"):
        study_run.load("phase_3")


def test_a_saved_typo_does_not_block_the_corrected_cell(reader):
    edit("03_phase_1", STEPS, "bivase_stpes: Steps = 24")
    reader.changes("run, not saved", "03_phase_1", ("bivase_stpes", "bivase_steps"))
    assert sum(study_run.load("phase_2").lengths) == 24 and reader.executed == ["04_phase_2"]


def test_a_cell_that_only_changes_a_value_counts(reader):
    edit("03_phase_1", STEPS, "bivase_steps: Steps = 24")
    add_cell("03_phase_1", "phase_steps.reverse()", "beta, floor = 0.0, 0.0")
    first = study_run.load("phase_1")
    assert first.trained["steps"] == first.lengths[-1] != first.lengths[0]


def test_an_edited_loss_changes_that_phase_and_the_later_ones_alone(reader):
    edit("03_phase_1", STEPS, "bivase_steps: Steps = 24")
    before = study_run.load("phase_3").lineage()
    edit("04_phase_2", "= 0.05, 0.3", "= 0.5, 0.0")
    after = study_run.load("phase_3").lineage()
    same = [after[n].trained.entry["weights"] == before[n].trained.entry["weights"] for n in after]
    assert same == [True, False, False] and after[3].beta.start == 0.5


def test_a_misspelt_or_later_result_is_refused(reader):
    with pytest.raises(OnevecError, match="Did you mean 'phase_1'"):
        study_run.load("phase_l1")
    edit("03_phase_1", 'run.load("untrained")', 'run.load("phase_2")')
    with pytest.raises(OnevecError, match="loads only earlier ones"):
        reader.runs(path("03_phase_1"))


def guide_example(heading):
    """The Python block under a heading of the contributor guide."""
    guide = (project.BOOK / "guide/contributing.md").read_text("utf-8")
    section = guide.split(f"## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```python\n(.*?)```", section, re.S)[0]


def test_the_guides_new_loss_needs_one_notebook_edited(executed):
    short, until = ("vlaro_steps: Steps = None", "vlaro_steps: Steps = 20"), 'run.save("vlaro"'
    new = "loss = Reconstruction() + beta * KL(floor) + ranking", guide_example("Add a loss")
    before, after = (executed("10_vlaro", short, *e, until=until).vlaro.result for e in ([], [new]))
    assert after["history"]["length"].notna().all()
    old, shorter = (onevec.load(each.model).encode("The soup is cold.") for each in (before, after))
    assert shorter @ shorter < old @ old


def test_the_guides_new_task_needs_one_notebook_edited(reader):
    held_out = "held_out = hold_out(evaluation_data, own_tasks)"
    edit("01_corpus", held_out, guide_example("Add a probing task"))
    (task,) = study_run.load("own_tasks")
    scores = scores_of(frozen(Tfidf("tfidf"), [task]), "mcc")
    assert scores.query("task == 'length'")["value"].item() > 0
    assert reader.executed == ["01_corpus"]
