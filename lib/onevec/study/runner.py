"""Running the chapters, and gathering the results that they used."""

from pathlib import Path
from typing import Any

import nbformat
import pandas as pd

from onevec import ownership
from onevec.data.csv_files import write_table
from onevec.errors import OnevecError, nearest
from onevec.evaluation.scores import SCORE_COLUMNS
from onevec.files import write_json
from onevec.study import cells, chapter, params
from onevec.study.execution import chapters, execute_all
from onevec.study.record import bundled_result, published_record
from onevec.study.results import Result
from onevec.study.show import USED_RESULTS

MANIFEST = "run.json"


def used_results(executed: list[Path]) -> list[dict[str, Any]]:
    """What `show.provenance` listed in these notebooks, each under the first that used it."""
    found: dict[str, dict[str, Any]] = {}
    for path in executed:
        outputs = (o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", []))
        for used in (u for o in outputs for u in o.get("metadata", {}).get(USED_RESULTS, [])):
            found.setdefault(used["signature"], used | {"chapter": path.stem})
    return list(found.values())


def open_results(folder: Path, used: list[dict[str, Any]]) -> list[Result]:
    recorded = any("record" in each["origin"] for each in used)
    record, results = published_record(unfinished=True) if recorded else None, []
    for each in used:
        place = folder / "steps" / each["step"] / each["fingerprint"]
        if each["origin"] == "bundled":
            result = bundled_result()
        else:
            result = (record and record.get(each["fingerprint"])) or Result.open(place)
        result.signature = each["signature"]
        results.append(result)
    return results


def write_scores(results: list[Result], path: Path) -> None:
    if tables := {result.key: result["scores"] for result in results if "scores" in result}:
        scores = pd.concat(tables.values()).astype({"seed": "Int64"}).drop_duplicates()
        write_table(scores.sort_values([*SCORE_COLUMNS[:5], "seed"]), path)


def run(resolved: dict[str, Any], only: str | None = None, fresh: bool = False) -> list[Path]:
    """Execute the chapters into the run's folder, write their scores, and return the notebooks."""
    notebooks, folder, every = (
        chapters(only),
        params.output_folder(resolved),
        params.values_of(resolved),
    )
    ownership.claim(folder)
    if fresh:
        ownership.remove_results(folder)
        ownership.remove_written(folder, "notebooks")
    if fresh or only is None:
        (folder / MANIFEST).unlink(missing_ok=True)
        ownership.remove_written(folder, "tables", "figures")
    for notebook in notebooks:
        ownership.note_written(folder, f"notebooks/{notebook.name}")
    execute_all(notebooks, resolved, folder / "notebooks", every["jobs"])
    executed = [folder / "notebooks" / notebook.name for notebook in notebooks]
    used = used_results(executed)
    name = f"scores-{notebooks[0].stem}.csv" if only else "scores.csv"
    write_scores(open_results(folder, used), folder / name)
    if only is None and not every["published"]:
        changes = {"profile": every["profile"], **params.departures(resolved)}
        listed = [
            {n: each[n] for n in ("step", "fingerprint", "signature", "origin")} for each in used
        ]
        write_json(folder / MANIFEST, {"params": changes, "results": listed})
    return executed


def pretrain(resolved: dict[str, Any], wanted: list[str]) -> dict[str, Path]:
    """Run the cells tagged `pretrain`, and the `variants`. Gives the first process their folders.

    The variant `RECIPE-NAME` is trained by the function that is handed on as `RECIPE_variant`.
    """
    every = (cell for notebook in cells.notebooks() for cell in cells.code_cells(notebook))
    names = [cell.handed_on()[0] for cell in every if "pretrain" in cell.tags]
    variants = list(params.values_of(resolved)["variants"])
    for name in set(wanted) - {*names, *variants}:
        hint = nearest(name, names + variants)
        raise OnevecError(f"No model is named {name!r}. Did you mean {hint!r}?")
    accelerator, folders = chapter.open_run(resolved).accelerator(), {}
    for name in wanted or names + variants:
        if name in variants:
            model = chapter.result(f"{name.partition('-')[0]}_variant")(name)
        else:
            model = chapter.result(name)
        folders[name] = model.result.model
    accelerator.end_training()
    return folders if accelerator.is_main_process else {}
