"""Running the study, building its book, and publishing it."""

import shutil
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
import yaml

from onevec.errors import OnevecError
from onevec.files import only_run, read_json, replacing, write_json
from onevec.study import project
from onevec.study.book import build_book
from onevec.study.execution import chapters, execute_all
from onevec.study.params import departures, load_params, read_params
from onevec.study.results import RECORD, Result, copy_result, write_table
from onevec.study.steps.subjects import SCORE_COLUMNS
from onevec.study.store import UNFINISHED, Study

MANIFEST = "run.json"
BOOK_JOBS = 4  # at most, since each kernel takes about a gigabyte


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
        execute_all(notebooks, given, folder / "notebooks", study.params.jobs)
        steps = study.used_steps()
        results = [Result(folder / "steps" / step) for step in steps]
        if only is not None:
            write_scores(results, folder / f"scores-{notebooks[0].stem}.csv")
            return folder / "notebooks" / notebooks[0].name
        if not study.params.published:
            write_scores(results, folder / "scores.csv")
            used = {"profile": study.params.profile, **departures(study.params)}
            write_json(folder / MANIFEST, {"params": used, "steps": steps})
        return build_book(study, folder / "notebooks", folder / "book")


def published_book() -> Path:
    """The book of the published run, from its stored results alone."""
    given = read_params(project.RESULTS / "params.yaml") | {"published": True}
    build = Path("book/_build").resolve()
    with only_run(build):
        execute_all(chapters(), given, build / "notebooks", min(joblib.cpu_count(), BOOK_JOBS))
        return build_book(Study(load_params(given)), build / "notebooks", build)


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
                copy_result(folder / "steps" / step, scratch / step)
        with replacing(results / "tables") as scratch:
            shutil.copytree(folder / "tables", scratch, dirs_exist_ok=True)
        shutil.copy(folder / "scores.csv", results)
        (results / "params.yaml").write_text(
            yaml.safe_dump(manifest["params"], sort_keys=False), "utf-8"
        )
        shutil.rmtree(results / UNFINISHED, ignore_errors=True)
    return len(manifest["steps"])


def publish_unfinished(folder: Path, results: Path = project.RESULTS) -> int:
    """Keep a run's finished steps for `reuse_published`. The published run stays as it is."""
    steps = [path.parent for path in folder.glob(f"steps/*/*/{RECORD}")]
    if not steps:
        raise OnevecError(f"{folder} holds no finished step.")
    for step in steps:
        name = step.relative_to(folder / "steps")
        if not (results / "steps" / name).exists():
            copy_result(step, results / UNFINISHED / name)
    return len(steps)
