"""Trying settings on dev data: `python -m onevec_bench.tuning GRID.yaml OUT.csv [WORKERS]`.

The grid file names a `params` file or profile, a `recipe`, and `trials`, each a set of changed
parameters. Every trial is a stored result, so an interrupted search goes on. No test set is read.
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
from onevec.data.benchmarks import BENCHMARKS
from onevec.data.corpus import open_split
from onevec.data.csv_files import write_table
from onevec.evaluation.crosslingual import retrieval_hits
from onevec.files import check_replaces_only
from onevec.models.sentence_model import SentenceModel
from onevec.steps.text import Text
from onevec.steps.training import Translator
from onevec.study import run
from onevec.study.params import read_params, resolve, values_of
from onevec_bench.recipes import recipe_of, with_text

BLEU_ROWS, BLEU_CHARACTERS = 1000, 80


def _unseen_domain(language: str, test_sets: str) -> pd.DataFrame:
    """SIB-200 without its test split: long sentences, from no source that we train on."""
    rows = BENCHMARKS[test_sets]().sib200().query("split != 'test'")
    text, english = (rows[rows["language"] == name].reset_index() for name in (language, "en"))
    return pd.DataFrame({"text": text["text"], "english": english["text"]})


def _translator_on_dev(model: SentenceModel, text: Text, test_sets: str) -> dict[str, float]:
    """Retrieval within each collection, so that news does not drown in Tatoeba, and greedy BLEU."""
    pairs = open_split(text.corpus.files, "dev").to_pandas()
    # Two translations of one sentence would count as each other's errors.
    pairs = pairs.rename(columns={"target": "english"}).drop_duplicates(["language", "english"])
    pairs = pairs.drop_duplicates("text")
    groups = dict(list(pairs.groupby(["origin", "language"])))
    for language in set(text.languages) & set(sample.LANGUAGES):
        groups["sib200", language] = _unseen_domain(language, test_sets)
    scores = {"_".join(key): np.mean(retrieval_hits(model, groups[key])) for key in sorted(groups)}
    if model.autoencoder.decoder is not None:
        short = pairs[pairs["english"].str.len() <= BLEU_CHARACTERS]
        short = short.sample(min(BLEU_ROWS, len(short)), random_state=0)
        decoded = model.decode(model.encode(list(short["text"])), 1, "en")
        scores["bleu"] = sacrebleu.corpus_bleu(decoded, [list(short["english"])]).score
    return scores


def run_trial(base: dict[str, Any], recipe: str, changes: dict[str, Any]) -> dict[str, Any]:
    runtime, values = run.open_run(resolved := resolve(base | changes)), values_of(resolved)
    tried = with_text(recipe_of(recipe, values), values)
    trained = Translator.trained(recipe, tried, half=recipe == "vlaro").model
    history, model = trained.result["history"], trained.load(runtime)
    last = history.query("split == 'dev'").dropna(axis=1).iloc[-1].drop(["split", "step"])
    made_by = {name: trained.result.entry[name] for name in ("hardware", "precision")}
    probes = _translator_on_dev(model, tried.text, values["evaluation_data"])
    seconds = round(history["seconds"].sum(), 1)
    return {"changes": json.dumps(changes), **last, **probes, "seconds": seconds, **made_by}


def tune(grid: dict[str, Any], workers: int = 1) -> pd.DataFrame:
    base, trials = read_params(grid["params"]) | grid.get("fixed", {}), grid["trials"]
    for changes in trials:
        resolve(base | changes)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        futures = [pool.submit(run_trial, base, grid["recipe"], changes) for changes in trials]
        return pd.DataFrame([future.result() for future in futures])


if __name__ == "__main__":
    grid_file, output, *workers = sys.argv[1:]
    check_replaces_only(Path(output), b"changes,")
    write_table(tune(read_params(grid_file), *map(int, workers)), Path(output))
