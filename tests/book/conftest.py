import shutil

import pytest

from onevec.study import params, project
from onevec.study import run as study_run


@pytest.fixture(autouse=True)
def no_kernel(monkeypatch):
    """An outdated result would run its chapter, slowly, and in a folder that other tests read."""

    def refuse(notebook, reason):
        pytest.fail(f"{notebook.name} would be executed: {reason}.")

    monkeypatch.setattr(study_run, "_execute", refuse)


@pytest.fixture
def published_run(published_book, tmp_path):
    """Opens a copy of the run behind the published book, and gives its parameters."""
    folder = tmp_path / "published"
    given = params.read_params(project.RESULTS / "params.yaml")
    assert given == {"profile": "laptop"}
    resolved = params.resolve(given | {"published": True, "output_dir": str(folder)})
    study_run.open_run(resolved)
    shutil.copytree(published_book / "results", folder / "results")
    return resolved
