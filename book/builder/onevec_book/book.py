"""Building a book: the pages of `book/`, its templates, and the executed chapters."""

import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any

import jinja2
import joblib
import nbformat
import pandas as pd
import yaml

from onevec import collector, ownership
from onevec.errors import OnevecError
from onevec.files import only_run, read_json
from onevec.models.location import VERBATIM
from onevec.study import measurements, notebooks, params, project, runner, stamps
from onevec.study.record import published_record
from onevec_book.bundle import CARD
from onevec_book.evidence import Evidence
from onevec_book.facts import Facts
from onevec_book.headline import headline
from onevec_book.pages import add_to_section, chapter_page, with_book_links
from onevec_book.reference import parameter_page
from onevec_book.verdicts import read_rules

BOOK_JOBS = 4  # at most, since each kernel takes about a gigabyte
CLOSING_HEADING = "## What the published run shows"
# Each comes from the template with its file name.
RENDERED_PAGES = ("intro.md", "findings.md", "rules.md", "reproducibility.md", "guide/cost.md")


def _claimed(condition: Any, wording: str) -> str:
    """Prose that interprets a result names the condition under which it is true."""
    if not condition:
        raise OnevecError(
            f"The published results no longer say {wording!r}. Reword it in book/templates/."
        )
    return wording


def _fixed(number: float, digits: int = 1) -> str:
    return f"{number:z,.{digits}f}".replace("-", "−")


def templates(resolved: dict[str, Any]) -> jinja2.Environment:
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
    values = params.values_of(resolved)
    changes = yaml.safe_dump(params.departures(resolved), allow_unicode=True, sort_keys=False)
    environment.globals |= {"params": values, "changes": changes.strip().removeprefix("{}")}
    environment.globals |= {"rules": read_rules(), "recorded": measurements}
    if values["published"]:
        facts = Facts(resolved)
        environment.globals |= {"f": facts, "evidence": Evidence(facts), "claimed": _claimed}
        environment.globals["stamps"] = read_json(project.RESULTS / stamps.FILE)
    return environment


def closing(environment: jinja2.Environment, notebook: Path) -> str:
    words = environment.get_template(f"closings/{notebook.stem.partition('_')[2]}.md").render()
    return f"{CLOSING_HEADING}\n\n{words.strip()}"


def results_by_chapter(executed: list[Path]) -> pd.DataFrame:
    """Each stored result, under the first chapter that uses it."""
    used = runner.used_results(executed[0].parents[1], executed)
    steps = pd.DataFrame(result.entry | {"chapter": chapter} for chapter, result in used)
    steps = steps.drop_duplicates("fingerprint")
    setups = steps["hardware"] + steps["precision"] + steps["versions"].map(str)
    threads = steps["hardware"].str.extract(r"(\d+) threads")[0].astype(float)  # a GPU has none
    return steps.assign(setup=pd.factorize(setups)[0] + 1, core_seconds=steps["seconds"] * threads)


def _write_sources(resolved: dict[str, Any], executed: list[Path], source: Path) -> None:
    left_out = shutil.ignore_patterns("_build", "builder", "results", "rules.yaml", "templates")
    shutil.copytree(project.BOOK, source, ignore=left_out)
    shutil.copy(CARD, source / "bundled-card.md")
    shutil.copy(VERBATIM / CARD.name, source / "shipped-verbatim-card.md")
    (source / "guide" / "parameters.md").write_text(parameter_page(), "utf-8")
    environment, steps = templates(resolved), results_by_chapter(executed)
    facts = environment.globals.get("f")
    for name in RENDERED_PAGES:
        page = environment.get_template(Path(name).name).render(steps=steps)
        (source / name).write_text(page + "\n", "utf-8")
    (source / "chapters").mkdir()
    for path in executed:
        page = chapter_page(nbformat.read(path, 4), closing(environment, path) if facts else "")
        for rule in read_rules().values() if facts else ():
            if rule.chapter == path.stem:
                box = environment.get_template("verdict.md").render(rule=rule)
                add_to_section(page, rule.section, f"evidence-{rule.id}", box)
        nbformat.write(page, source / "chapters" / path.name)
    if facts:
        headline(facts.scores, source / "_static" / "headline.png")
        shutil.copy(project.RESULTS / "scores.csv", source)


def execute_uses(folder: Path, jobs: int) -> None:
    """The notebooks of `use/`, with their defaults. All that they write lands in `folder`."""
    folder.mkdir(exist_ok=True)
    with chdir(folder := folder.resolve()):
        runner.execute_all(
            {path: set() for path in sorted(project.USES.glob("*.ipynb"))}, {}, folder, jobs
        )


def build_book(resolved: dict[str, Any], executed: list[Path], destination: Path) -> Path:
    """Build the book's pages around the executed chapters, with warnings as errors."""
    source = destination / "source"
    for stale in (source, destination / "html"):
        shutil.rmtree(stale, ignore_errors=True)
    _write_sources(resolved, executed, source)
    execute_uses(source / "use", params.values_of(resolved)["jobs"])
    for path in source.glob("use/*.ipynb"):
        nbformat.write(with_book_links(nbformat.read(path, 4)), path)
    program = f"{collector.RELAX}; from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-c", program]
    built = subprocess.run(
        [*command, "build", "-q", "-W", "--keep-going", source], capture_output=True, text=True
    )
    if built.returncode:
        raise OnevecError(f"The book did not build:\n{built.stderr[-4000:]}")
    (source / "_build" / "html").rename(destination / "html")
    # A page's download is the notebook itself, without the builder's parameters and outputs.
    for folder, found in {
        "chapters": notebooks.chapters(),
        "use": project.USES.glob("*.ipynb"),
    }.items():
        for path in found:
            shutil.copyfile(path, destination / "html" / "_sources" / folder / path.name)
    return destination / "html" / "index.html"


def run_study(resolved: dict[str, Any], only: str | None = None, fresh: bool = False) -> Path:
    """Execute the chapters and build their book. Returns its first page, or the one notebook."""
    folder = params.folders(resolved)[0]
    ownership.claim(folder)
    with only_run(folder):
        executed = runner.run_chapters(resolved, only, fresh)
        return executed[0] if only else build_book(resolved, executed, folder / "book")


def published_book() -> Path:
    """The book of the published run, from its record alone."""
    published_record()
    for path in notebooks.chapters():
        stamps.check(path.stem)
    build, jobs = Path("book/_build").resolve(), min(joblib.cpu_count(), BOOK_JOBS)
    settings = {"published": True, "output_dir": str(build), "jobs": jobs}
    resolved = params.resolve(params.read_params(project.RESULTS / "params.yaml") | settings)
    ownership.claim(build)
    with only_run(build):
        return build_book(resolved, runner.run_chapters(resolved), build)
