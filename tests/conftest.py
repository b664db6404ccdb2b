import os
import shutil

import pytest

os.environ["HF_HUB_OFFLINE"] = "1"

import matplotlib
import tiny
from chapters import SMALL

from onevec.study import chapter, params, project

matplotlib.use("Agg")


def pytest_collection_modifyitems(items):
    """Two processes each get half of the list, and each half starts with one of the long tests.

    A long test that started last would leave a core idle.
    """
    for name, place in {"every_notebook_runs": 0, "published_book_builds": len(items) // 2}.items():
        for item in [item for item in items if name in item.name]:
            items.remove(item)
            items.insert(place, item)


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
    """Opens a small run of the sample profile, as a new kernel would, and gives its parameters."""

    def run(**changes):
        resolved = params.resolve({"output_dir": str(tmp_path / "run"), **SMALL, **changes})
        chapter.open_run(resolved)
        return resolved

    return run


@pytest.fixture
def own_notebooks(tmp_path, monkeypatch):
    """A copy of the notebooks, for a test to edit."""
    shutil.copytree(project.NOTEBOOKS, tmp_path / "notebooks")
    monkeypatch.setattr(project, "NOTEBOOKS", tmp_path / "notebooks")
