"""Trying settings on dev data: `python -m onevec.bench.tuning GRID.yaml OUT.csv [WORKERS]`.

The grid file names a `params` file or profile, a `recipe`, and `trials`, each a set of changed
parameters. Every trial is a stored step, so an interrupted search goes on. No test set is read.
"""

import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from onevec.data.corpus import open_split
from onevec.evaluation.crosslingual import retrieval_hits
from onevec.evaluation.probes import fit_frozen
from onevec.study.params import load_params, read_params
from onevec.study.results import Result, write_table
from onevec.study.steps import data, training
from onevec.study.store import Study


def _tense_on_dev(study: Study, trained: Result) -> dict[str, float]:
    model = training.load_model(trained, study.runtime)
    rows = pd.read_parquet(data.tasks(study).files / "tasks.parquet").query("task == 'tense'")
    return {
        f"tense_{name}": fit_frozen(model.encode, task)[1]
        for name, task in rows.groupby("language")
    }


def _retrieval_by_origin(study: Study, trained: Result) -> dict[str, float]:
    """Each collection's dev pairs among themselves, so that news does not drown in Tatoeba."""
    model = training.load_model(trained, study.runtime)
    pairs = open_split(data.corpus(study, "pairs").files, "dev").to_pandas()
    groups = pairs.rename(columns={"target": "english"}).groupby(["origin", "language"])
    return {f"{o}_{name}": np.mean(retrieval_hits(model, rows)) for (o, name), rows in groups}


def run_trial(base: dict[str, Any], recipe: str, changes: dict[str, Any]) -> dict[str, Any]:
    study = Study(load_params(base | changes))
    result = training.bivase(study) if recipe == "bivase" else training.translator(study, recipe)
    last = result["history"].query("split == 'dev'").dropna(axis=1).iloc[-1].drop(["split", "step"])
    made_by = {name: result.record[name] for name in ("hardware", "precision")}
    probes = (_tense_on_dev if recipe == "bivase" else _retrieval_by_origin)(study, result)
    return {"changes": json.dumps(changes), **last, **probes, **made_by}


def tune(grid: dict[str, Any], workers: int = 1) -> pd.DataFrame:
    base, trials = read_params(grid["params"]) | grid.get("fixed", {}), grid["trials"]
    for changes in trials:
        load_params(base | changes)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        futures = [pool.submit(run_trial, base, grid["recipe"], changes) for changes in trials]
        return pd.DataFrame([future.result() for future in futures])


if __name__ == "__main__":
    grid_file, output, *workers = sys.argv[1:]
    write_table(tune(read_params(grid_file), *map(int, workers)), Path(output))
