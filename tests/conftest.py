import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from onevec import collector

os.environ["HF_HUB_OFFLINE"] = "1"

import matplotlib
import tiny
from chapters import SMALL, python
from filelock import FileLock

from onevec.study import params, project
from onevec.study import run as study_run
from onevec.study.execution import execute_here

collector.relax()
matplotlib.use("Agg")
BUILT = ("sample_run", "published_book")


def pytest_collection_modifyitems(items):
    """Two processes each get half of the list. Each half starts by building a run, and ends with
    the tests that read it, so that no process waits for the other."""
    readers = [[item for item in items if name in item.fixturenames] for name in BUILT]
    readers[1] = [item for item in readers[1] if item not in readers[0]]
    rest = [item for item in items if not any(item in group for group in readers)]
    cut = max(0, len(items) // 2 - len(readers[0]))
    halves = zip(readers, (rest[:cut], rest[cut:]), strict=True)
    items[:] = [item for group, others in halves for item in (*group[:1], *others, *group[1:])]


def built_once(tmp_path_factory, *command):
    """The folder in which an `onevec` command has run, for all the processes of a session."""
    base = tmp_path_factory.getbasetemp()
    base = Path(
        os.environ.get("ONEVEC_TEST_RUNS") or (base.parent if "popen" in base.name else base)
    )
    (folder := base / f"onevec-{command[0]}").mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not (folder / "printed").exists():
            environment = os.environ | {"ONEVEC_DATA": str(folder / "data")}
            done = python("-m", "onevec", *command, cwd=folder, env=environment)
            assert done.returncode == 0 and "KeyboardInterrupt" not in done.stderr, done.stderr[
                -3000:
            ]
            (folder / "printed").write_text(done.stdout)
    return folder


@pytest.fixture(scope="session")
def sample_run(tmp_path_factory):
    """The folder of a whole run of the sample profile. Tests only read it."""
    return built_once(tmp_path_factory, "run", "sample") / "runs/sample"


@pytest.fixture(scope="session")
def published_book(tmp_path_factory):
    """The folder in which the published book was built."""
    return built_once(tmp_path_factory, "book") / "book/_build"


@pytest.fixture
def finished(sample_run, tmp_path):
    """Opens a copy of the sample run that shares its cache, and gives its parameters."""
    folder = tmp_path / "finished"
    shutil.copytree(sample_run / "results", folder / "results")
    (folder / "steps").symlink_to(sample_run / "steps")
    study_run.open_run(resolved := params.resolve({"output_dir": str(folder)}))
    return resolved


@pytest.fixture
def executed(finished, tmp_path):
    """Executes a chapter in that run, with each old text of its cells replaced by the new.

    `until` is a text of the last cell to run. Gives the notebook's globals.
    """

    def executed(stem, *edits, until=None):
        notebook = json.loads((project.NOTEBOOKS / f"{stem}.ipynb").read_text("utf-8"))
        cells = [
            c | {"source": "".join(c["source"])}
            for c in notebook["cells"]
            if c["cell_type"] == "code"
        ]
        for old, new in edits:
            (cell,) = (cell for cell in cells if old in cell["source"])
            assert cell["source"].count(old) == 1
            cell["source"] = cell["source"].replace(old, new)
        last = next(
            n for n, cell in enumerate(cells) if (until or "run.finish()") in cell["source"]
        )
        (copy := tmp_path / f"{stem}.ipynb").write_text(json.dumps({"cells": cells[: last + 1]}))
        with matplotlib.rc_context():
            return SimpleNamespace(**execute_here(copy, finished))

    return executed


@pytest.fixture(autouse=True)
def no_real_data(tmp_path, monkeypatch):
    monkeypatch.setenv("ONEVEC_DATA", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    tokenizer = tiny.tokenised(folder / "pairs", tiny.PAIRED)
    tiny.tokenised(folder / "sentences", tiny.MONOLINGUAL, tokenizer)
    return folder, tokenizer


@pytest.fixture
def tokenizer(corpora):
    return corpora[1]


@pytest.fixture
def pairs(corpora):
    return corpora[0] / "pairs"


@pytest.fixture
def sentences(corpora):
    return corpora[0] / "sentences"


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def run(tmp_path):
    """Opens a new, small run of the sample profile, and gives its parameters."""

    def run(**changes):
        resolved = params.resolve({"output_dir": str(tmp_path / "run"), **SMALL, **changes})
        study_run.open_run(resolved)
        return resolved

    return run


@pytest.fixture
def own_notebooks(tmp_path, monkeypatch):
    """A copy of the notebooks, for a test to edit."""
    shutil.copytree(project.NOTEBOOKS, tmp_path / "notebooks")
    monkeypatch.setattr(project, "NOTEBOOKS", tmp_path / "notebooks")
