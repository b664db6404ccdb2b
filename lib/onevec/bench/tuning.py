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
import sacrebleu

from onevec.data import sample
from onevec.data.benchmarks import EvaluationData
from onevec.data.corpus import open_split
from onevec.evaluation.crosslingual import retrieval_hits
from onevec.evaluation.probes import fit_frozen
from onevec.study.params import load_params, read_params
from onevec.study.results import Result, write_table
from onevec.study.steps import data, training
from onevec.study.store import Study

BLEU_ROWS, BLEU_CHARACTERS = 1000, 80


def _tense_on_dev(study: Study, trained: Result) -> dict[str, float]:
    model = training.load_model(trained, study.runtime)
    rows = pd.read_parquet(data.tasks(study).files / "tasks.parquet").query("task == 'tense'")
    return {
        f"tense_{name}": fit_frozen(model.encode, task)[1]
        for name, task in rows.groupby("language")
    }


def _unseen_domain(study: Study, language: str) -> pd.DataFrame:
    """SIB-200 without its test split: long sentences, from no source that we train on."""
    sets = EvaluationData(study.params.evaluation_data).benchmarks()
    text, english = (sets.topics(name).query("split != 'test'") for name in (language, "en"))
    return pd.DataFrame({"text": text["text"], "english": english["text"]})


def _translator_on_dev(study: Study, trained: Result) -> dict[str, float]:
    """Retrieval within each collection, so that news does not drown in Tatoeba, and greedy BLEU."""
    model = training.load_model(trained, study.runtime)
    pairs = open_split(data.corpus(study, "pairs").files, "dev").to_pandas()
    # Two translations of one sentence would count as each other's errors.
    pairs = pairs.rename(columns={"target": "english"}).drop_duplicates(["language", "english"])
    pairs = pairs.drop_duplicates("text")
    groups = dict(list(pairs.groupby(["origin", "language"])))
    for language in set(study.params.pair_languages) & set(sample.LANGUAGES):
        groups["sib200", language] = _unseen_domain(study, language)
    scores = {"_".join(key): np.mean(retrieval_hits(model, groups[key])) for key in sorted(groups)}
    if model.autoencoder.decoder is not None:
        short = pairs[pairs["english"].str.len() <= BLEU_CHARACTERS]
        short = short.sample(min(BLEU_ROWS, len(short)), random_state=0)
        decoded = model.decode(model.encode(list(short["text"])), 1, "en")
        scores["bleu"] = sacrebleu.corpus_bleu(decoded, [list(short["english"])]).score
    return scores


def run_trial(base: dict[str, Any], recipe: str, changes: dict[str, Any]) -> dict[str, Any]:
    study = Study(load_params(base | changes))
    result = training.bivase(study) if recipe == "bivase" else training.translator(study, recipe)
    last = result["history"].query("split == 'dev'").dropna(axis=1).iloc[-1].drop(["split", "step"])
    made_by = {name: result.record[name] for name in ("hardware", "precision")}
    probes = (_tense_on_dev if recipe == "bivase" else _translator_on_dev)(study, result)
    seconds = result.summary["training_seconds"]
    return {"changes": json.dumps(changes), **last, **probes, "seconds": seconds, **made_by}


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
