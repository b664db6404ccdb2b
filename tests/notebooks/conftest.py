import json
from types import SimpleNamespace

import matplotlib
import pytest
from chapters import path

from onevec.study import notebooks
from onevec.study.execution import execute_here

BIVASE = {"01_corpus": "sentences", "02_model": "untrained"} | {
    f"0{number + 2}_phase_{number}": f"phase_{number}" for number in (1, 2, 3, 4)
}


@pytest.fixture
def excerpt(tmp_path, monkeypatch):
    """Executes a part of a chapter in the run of `resolved`, and gives its globals.

    The part is every cell but the figures as far as the one with the text `through`, and then only
    those with the `later` texts. `typed` values are added to the parameter cell.
    """

    def no_kernel(notebook, *_):
        pytest.fail(f"A result of {notebook.name} is missing or outdated.")

    def excerpt(resolved, stem, through, *later, **typed):
        cells = notebooks.code_cells(path(stem))

        def place(text):
            (number,) = (n for n, cell in enumerate(cells) if text in cell.source)
            return number

        kept = [cell for cell in cells[: place(through) + 1] if "show.figure(" not in cell.source]
        kept += [cells[number] for number in sorted(map(place, later))]
        lines = "".join(f"{name} = {value!r}\n" for name, value in typed.items())
        written = [
            {
                "cell_type": "code",
                "metadata": {"tags": cell.tags},
                "source": cell.source.replace("chapter.declare(", f"{lines}chapter.declare("),
            }
            for cell in kept
        ]
        (copy := tmp_path / f"{stem}.ipynb").write_text(json.dumps({"cells": written}))
        with matplotlib.rc_context():
            return SimpleNamespace(**execute_here(copy, resolved))

    monkeypatch.setattr("onevec.study.run.execute", no_kernel)
    return excerpt


@pytest.fixture
def train_bivase(excerpt):
    """Executes the chapters from the corpus to phase 4, and gives the phases by number."""

    def train_bivase(resolved):
        for stem, name in BIVASE.items():
            page = excerpt(resolved, stem, f'run.save("{name}"')
        return page.phase.lineage()

    return train_bivase


@pytest.fixture
def controls(finished, excerpt):
    """Executes these cells of the controls' chapter, with tiny models of so many steps."""

    def controls(*cells, steps=4, **typed):
        tiny = {"bivase_steps": steps, "bivase_width": 16, "dev_sentences": 5, "dev_evaluations": 1}
        return excerpt(finished, "15_controls", "def latent_use(", *cells, controls=tiny, **typed)

    return controls
