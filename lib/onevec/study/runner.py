"""Running the chapters, and gathering the results that they used."""

import os
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any
from unittest.mock import patch

import joblib
import pandas as pd

from onevec import ownership
from onevec.data.csv_files import write_table
from onevec.evaluation.scores import SCORE_COLUMNS
from onevec.files import read_json, write_json
from onevec.study import notebooks, params, run, store
from onevec.study.execution import execute, execute_here, passing_on_interrupts, stop_kernels
from onevec.study.provenance import commit
from onevec.study.results import Result

MANIFEST = "run.json"
THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


@passing_on_interrupts()
def execute_all(
    needs: dict[Path, set[Path]], given: dict[str, Any], folder: Path, jobs: int
) -> None:
    """Each notebook as soon as those that it needs are done. The jobs share the cores."""
    share = str(max(1, joblib.cpu_count() // jobs))
    limits = {name: os.environ.get(name, share) for name in THREAD_LIMITS if jobs > 1}
    waiting, running = dict(needs), dict[Future[None], Path]()
    with patch.dict(os.environ, limits), ThreadPoolExecutor(jobs) as pool:
        try:
            while waiting or running:
                ready = [p for p in waiting if waiting[p].isdisjoint([*waiting, *running.values()])]
                for path in ready[: jobs - len(running)]:
                    store.say(f"== {path.stem}")
                    running[pool.submit(execute, path, given, folder / path.name)] = path
                    del waiting[path]
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    del running[done]
                    done.result()
        except BaseException:
            while wait(running, timeout=0.5).not_done:  # a kernel may still be starting
                stop_kernels()
            raise


def used_results(folder: Path, chapters: list[Path]) -> list[tuple[str, Result]]:
    """The open run's results behind these chapters, each with the first that used it."""
    found: dict[tuple[str, str], Any] = {}
    for path in chapters:
        for used in read_json(folder / "chapters" / f"{path.stem}.json")["results"]:
            found.setdefault((used["name"], used["signature"]), (path.stem, used))
    return [(chapter, store.current().find(used)) for chapter, used in found.values()]


def scores_in(results: list[Result]) -> pd.DataFrame:
    tables = [result["scores"] for result in results if "scores" in result]
    scores = pd.concat(tables or [pd.DataFrame(columns=SCORE_COLUMNS)])
    return (
        scores.astype({"seed": "Int64"}).drop_duplicates().sort_values([*SCORE_COLUMNS[:5], "seed"])
    )


def _write_scores(folder: Path, chapters: list[Path], name: str) -> None:
    if len(scores := scores_in([result for _, result in used_results(folder, chapters)])):
        write_table(scores, folder / name)


def run_chapters(
    resolved: dict[str, Any], only: str | None = None, fresh: bool = False
) -> list[Path]:
    """Execute the chapters into the run's folder, write their scores, and return the notebooks."""
    needs = {notebooks.find_chapter(only): set[Path]()} if only else notebooks.needs()
    folder, values = params.folders(resolved)[0], params.values_of(resolved)
    ownership.claim(folder)
    if fresh:
        (folder / "steps").mkdir(exist_ok=True)  # a cache of its own, so no other run loses any
        ownership.remove_results(folder)
        ownership.remove_written(folder, "notebooks", "results", "chapters")
    if fresh or only is None:
        (folder / MANIFEST).unlink(missing_ok=True)
        ownership.remove_written(folder, "tables", "figures")
    run.open_run(resolved)
    for notebook in needs:
        ownership.note_written(folder, f"notebooks/{notebook.name}")
    execute_all(needs, resolved, folder / "notebooks", values["jobs"] if len(needs) > 1 else 1)
    _write_scores(
        folder, list(needs), f"scores-{next(iter(needs)).stem}.csv" if only else "scores.csv"
    )
    if only is None and not values["published"]:
        write_json(
            folder / MANIFEST,
            {
                "params": params.naming(resolved),
                "chapters": {
                    p.stem: {"code": notebooks.code_hash(p), "commit": commit()} for p in needs
                },
            },
        )
    return [folder / "notebooks" / notebook.name for notebook in needs]


def run_without_kernel(resolved: dict[str, Any], wanted: list[Path]) -> None:
    """These chapters and those that they need, whole and in order, in each process of a launch."""
    needs = notebooks.needs()
    chapters = sorted({path for each in wanted for path in {each} | needs[each]})
    accelerator = run.open_run(resolved).accelerator()
    for notebook in chapters:
        if accelerator.is_main_process:
            store.say(f"== {notebook.stem}")
        execute_here(notebook, resolved)
        accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        _write_scores(store.current().folder, chapters, f"scores-{chapters[-1].stem}.csv")
