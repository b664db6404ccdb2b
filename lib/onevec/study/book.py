"""Building a book: the pages of `book/`, its templates, and the executed chapters."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import jinja2
import nbformat
import pandas as pd
import yaml

from onevec.errors import OnevecError
from onevec.study import measurements, plots, project, show
from onevec.study.bundle import CARD
from onevec.study.execution import chapters
from onevec.study.facts import Facts
from onevec.study.params import departures
from onevec.study.store import Study

CLOSING_HEADING = "## What the published run shows"


def _claimed(condition: Any, wording: str) -> str:
    """Prose that interprets a result names the condition under which it is true."""
    if not condition:
        raise OnevecError(
            f"The published results no longer say {wording!r}. Reword it in book/templates/."
        )
    return wording


def _fixed(number: float, digits: int = 1) -> str:
    return f"{number:z,.{digits}f}".replace("-", "−")


def templates(study: Study) -> jinja2.Environment:
    """Only the published book's templates can reach the published results."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(project.BOOK / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": "{:,.0f}".format,
        "fixed": _fixed,
        "share": "{:.0%}".format,
        "millions": lambda number: f"{number / 1e6:.1f}M",
    }
    changes = yaml.safe_dump(departures(study.params), allow_unicode=True, sort_keys=False)
    environment.globals |= {"params": study.params, "changes": changes.strip().removeprefix("{}")}
    if study.params.published:
        environment.globals |= {"f": Facts(study), "claimed": _claimed, "recorded": measurements}
    return environment


def closing(environment: jinja2.Environment, notebook: Path) -> str:
    template = environment.get_template("closings.md")
    words = "".join(template.blocks[notebook.stem[3:]](template.new_context()))
    return f"{CLOSING_HEADING}\n\n{words.strip()}"


def steps_by_chapter(notebooks: dict[str, Any]) -> pd.DataFrame:
    """Each step's record, under the first chapter that uses it."""
    rows = [
        record | {"chapter": name}
        for name, notebook in notebooks.items()
        for output in notebook.cells[-1].get("outputs", [])
        for record in output.get("metadata", {}).get(show.STEP_RECORDS, [])
    ]
    steps = pd.DataFrame(rows).drop_duplicates(["step", "fingerprint"])
    setups = steps["hardware"] + steps["precision"] + steps["versions"].map(str)
    threads = steps["hardware"].str.extract(r"(\d+) threads")[0].astype(float)  # a GPU has none
    return steps.assign(setup=pd.factorize(setups)[0] + 1, core_seconds=steps["seconds"] * threads)


def _write_sources(study: Study, executed: Path, source: Path) -> None:
    left_out = shutil.ignore_patterns("_build", "results", "templates")
    shutil.copytree(project.BOOK, source, ignore=left_out)
    shutil.copy(CARD, source / "bundled-card.md")
    notebooks = {path.stem: nbformat.read(executed / path.name, 4) for path in chapters()}
    environment, steps = templates(study), steps_by_chapter(notebooks)
    for name in ("intro.md", "findings.md", "reproducibility.md"):
        page = environment.get_template(name).render(steps=steps)
        (source / name).write_text(page + "\n", "utf-8")
    (source / "chapters").mkdir()
    for path, notebook in zip(chapters(), notebooks.values(), strict=True):
        if study.params.published:
            # Before the last cell, which lists the steps.
            notebook.cells.insert(-1, nbformat.v4.new_markdown_cell(closing(environment, path)))
        nbformat.write(notebook, source / "chapters" / path.name)
    if study.params.published:
        plots.headline(Facts(study).scores, source / "_static" / "headline.png")


def build_book(study: Study, executed: Path, destination: Path) -> Path:
    """Build the book's pages around the executed chapters, with warnings as errors."""
    source = destination / "source"
    for stale in (source, destination / "html"):
        shutil.rmtree(stale, ignore_errors=True)
    _write_sources(study, executed, source)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    built = subprocess.run(
        [*command, "build", "-q", "-W", "--keep-going", source], capture_output=True, text=True
    )
    if built.returncode:
        raise OnevecError(f"The book did not build:\n{built.stderr[-4000:]}")
    (source / "_build" / "html").rename(destination / "html")
    return destination / "html" / "index.html"
