"""Executing the notebooks with papermill, building the book, and publishing a run."""

import logging
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
import papermill
import yaml
from nbclient.exceptions import DeadKernelError

from onevec.errors import OnevecError, nearest
from onevec.files import only_run, read_json, replacing, write_json
from onevec.study import project
from onevec.study.bundle import CARD
from onevec.study.params import departures, load_params, read_params
from onevec.study.results import Result, write_table
from onevec.study.steps.subjects import SCORE_COLUMNS
from onevec.study.store import Study, say

MANIFEST = "run.json"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def chapters(only: str | None = None) -> list[Path]:
    """All notebooks, or the one that `only` names by its number, its name or both."""
    paths = sorted(project.NOTEBOOKS.glob("[0-9]*.ipynb"))
    if only is None:
        return paths
    names = {name: path for path in paths for name in (path.stem, path.stem[:2], path.stem[3:])}
    wanted = Path(only).stem.zfill(2)
    if wanted not in names:
        raise OnevecError(
            f"No chapter is named {only!r}. Did you mean {names[nearest(wanted, names)].stem!r}?"
        )
    return [names[wanted]]


def execute(notebook: Path, given: dict[str, Any], target: Path) -> None:
    """Only a notebook that ran to its end lands at `target`, from where a book takes it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    attempt = target.with_name(f"failed-{target.name}")
    try:
        executed = papermill.execute_notebook(
            notebook,
            attempt,
            given,
            kernel_name="python3",
            progress_bar=False,
            log_output=True,
            stderr_file=sys.stderr,
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        source = "\n".join(f"    {line}" for line in error.source.splitlines()[:12])
        raise OnevecError(
            f"{notebook.name} failed in cell [{error.exec_count}]:\n{source}\n"
            f"{error.ename}: {error.evalue}\nThe traceback is in {attempt}"
        ) from None
    except DeadKernelError:
        raise OnevecError(
            f"{notebook.name}: the kernel was killed, most often for want of memory. Lower the "
            f"model's `batch_tokens`. {attempt} shows how far it came."
        ) from None
    for cell in executed.cells:
        if {"parameters", "injected-parameters"} & set(cell.metadata.get("tags", [])):
            cell.metadata["tags"].append("remove-cell")
        # Widgets need a kernel, so a page takes the static view that comes with each.
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_VIEW, None)
    executed.metadata.pop("widgets", None)
    del executed.metadata["papermill"]  # it holds this machine's paths
    with replacing(target) as scratch:
        nbformat.write(executed, scratch)
    attempt.unlink()


def build_book(executed: Path, destination: Path) -> Path:
    """Build the book's pages around the executed chapters, with warnings as errors."""
    source = destination / "source"
    for stale in (source, destination / "html"):
        shutil.rmtree(stale, ignore_errors=True)
    shutil.copytree(project.BOOK, source, ignore=shutil.ignore_patterns("_build", "results"))
    shutil.copy(CARD, source / "bundled-card.md")
    (source / "chapters").mkdir()
    for notebook in chapters():
        shutil.copy(executed / notebook.name, source / "chapters")
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    built = subprocess.run(
        [*command, "build", "-q", "-W", "--keep-going", source], capture_output=True, text=True
    )
    if built.returncode:
        raise OnevecError(f"The book did not build:\n{built.stderr[-4000:]}")
    (source / "_build" / "html").rename(destination / "html")
    return destination / "html" / "index.html"


def run(given: dict[str, Any], only: str | None = None, fresh: bool = False) -> Path:
    """Execute the chapters and build their book. Returns its first page, or the one notebook."""
    study, notebooks = Study(load_params(given)), chapters(only)
    folder = study.folder
    with only_run(folder):
        if fresh:
            for stored in ("steps", "notebooks"):
                shutil.rmtree(folder / stored, ignore_errors=True)
        if fresh or only is None:
            (folder / MANIFEST).unlink(missing_ok=True)
            shutil.rmtree(folder / "tables", ignore_errors=True)
        study.forget_used_steps()
        for notebook in notebooks:
            say(f"== {notebook.stem}")
            execute(notebook, given, folder / "notebooks" / notebook.name)
        steps = study.used_steps()
        results = [Result(folder / "steps" / step) for step in steps]
        if only is not None:
            write_scores(results, folder / f"scores-{notebooks[0].stem}.csv")
            return folder / "notebooks" / notebooks[0].name
        if not study.params.published:
            write_scores(results, folder / "scores.csv")
            used = {"profile": study.params.profile, **departures(study.params)}
            write_json(folder / MANIFEST, {"params": used, "steps": steps})
        return build_book(folder / "notebooks", folder / "book")


def published_book() -> Path:
    """The book of the published run, from its stored results alone."""
    given = read_params(project.RESULTS / "params.yaml") | {"published": True}
    build = Path("book/_build").resolve()
    with only_run(build):
        for notebook in chapters():
            say(f"== {notebook.stem}")
            execute(notebook, given, build / "notebooks" / notebook.name)
        return build_book(build / "notebooks", build)


def write_scores(results: list[Result], path: Path) -> None:
    if tables := [result["scores"] for result in results if "scores" in result.record["tables"]]:
        scores = pd.concat(tables).astype({"seed": "Int64"})
        write_table(scores.sort_values([*SCORE_COLUMNS[:5], "seed"]), path)


def publish(folder: Path, results: Path = project.RESULTS) -> int:
    """Copy a finished run's records and tables, without its files. Returns how many steps."""
    if not (folder / MANIFEST).is_file():
        raise OnevecError(f"{folder} holds no finished run. Complete `onevec run` first.")
    with only_run(folder):
        manifest = read_json(folder / MANIFEST)
        with replacing(results / "steps") as scratch:
            for step in manifest["steps"]:
                shutil.copytree(
                    folder / "steps" / step,
                    scratch / step,
                    ignore=shutil.ignore_patterns("files", ".*"),
                )
        with replacing(results / "tables") as scratch:
            shutil.copytree(folder / "tables", scratch, dirs_exist_ok=True)
        shutil.copy(folder / "scores.csv", results)
        (results / "params.yaml").write_text(
            yaml.safe_dump(manifest["params"], sort_keys=False), "utf-8"
        )
    return len(manifest["steps"])
