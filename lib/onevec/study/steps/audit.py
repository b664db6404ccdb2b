"""The audit's experiments."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from onevec.data.corpus import CHUNK_ROWS, open_split
from onevec.evaluation import audit
from onevec.evaluation.crosslingual import paired_cosines
from onevec.evaluation.intervals import bootstrap, mcc, mean_score
from onevec.evaluation.probes import split_of
from onevec.study.results import Output, Result
from onevec.study.steps import crosslingual, data, probes, searches
from onevec.study.steps.data import Cell
from onevec.study.steps.subjects import Scoreboard, Subject, scores_of
from onevec.study.store import Study
from onevec.training.finetuning import FineTuning, fit_classifier

RATES = [1e-5, 1e-4, 1e-3, 1e-2]
POOLINGS = {"own": "mean", "first": "first token"}
POSITIVE_SHARES = (0.93, 0.11)  # in the two halves of the paper's SST-2 file
BUFFERS = (32, 128, 512, 2048)  # the released code has 512
PARAPHRASE_SCORE, THRESHOLD = 4.0, 0.8
COSINE_BINS = np.linspace(-1, 1, 81)


def _dev_sentences(corpus: Result, column: str, limit: int) -> list[str]:
    sentences = pd.Series(open_split(corpus.files, "dev")[column]).drop_duplicates()
    return list(sentences.sample(min(limit, len(sentences)), random_state=0))


def leak(study: Study, subject: Subject) -> Result:
    """What the decoder gains from a state that has read its target, on dev sentences."""

    def compute(files: Path, subject: Subject, corpus: Result, rows: int) -> Output:
        table = audit.decoder_leak(
            subject.load(study.runtime), _dev_sentences(corpus, "text", rows)
        )
        table["gain"] = table["from_the_prefix"] - table["as_trained"]
        scores = [{"metric": name, **mean_score(table[name])._asdict()} for name in table]
        return Output(tables={"leak": pd.DataFrame(scores).assign(model=subject.name)})

    inputs = {"corpus": data.corpus(study, "sentences"), "rows": study.params.dev_sentences}
    return study.step(f"{subject.name}-leak", compute, 1, subject=subject, **inputs)


def undertraining(study: Study, subjects: list[Subject]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two poolings crossed with two protocols, and the head's dev score at each peak rate."""
    gridded = study.variant({"grids": {"frozen-paper": {"rate": RATES}}})
    scores, curves = [], []
    for subject in subjects:
        every = probes.cells_of(study, subject)
        cells = [cell for cell in every if cell[0] in ("acceptability", "sentiment")] or every
        for pooling, label in POOLINGS.items():
            names = {"model": subject.name, "pooling": label}
            results = [
                probes.frozen(study, subject, 0, pooling, None if pooling == "own" else cells)
            ]
            for task, language in cells:
                results.append(searches.frozen_paper(study, subject, (task, language), pooling))
                grid = searches.frozen_paper(gridded, subject, (task, language), pooling, False)
                curves.append(grid["trials"].assign(task=task, language=language, **names))
            wanted = pd.DataFrame(cells, columns=["task", "language"])
            scores.append(wanted.merge(scores_of(results, "mcc")).assign(**names))
    return pd.concat(scores, ignore_index=True), pd.concat(curves, ignore_index=True)


def sorted_file(study: Study, subject: Subject, cell: Cell) -> Result:
    """A linear head that reads a nearly sorted file through shuffle buffers of several sizes."""
    tasks = data.tasks(study)

    def compute(
        files: Path, vectors: Result, cell: Cell, settings: FineTuning, buffers: tuple[int, ...]
    ) -> Output:
        stored, task = probes.frozen_task(vectors, tasks, cell)
        task = audit.sorted_by_label(task, POSITIVE_SHARES, settings.seed)
        (text, labels), size = split_of(task, "test"), len(split_of(task, "train")[0])
        rows = []
        for buffer in [*(n for n in buffers if n < size), size]:
            through = replace(settings, shuffle_buffer=buffer)
            head, _ = fit_classifier(stored, task, through, searches.HEAD_RUNTIME)
            true, said = (np.searchsorted(head.classes, c) for c in (labels, head.predict(text)))
            score = bootstrap(mcc, true, said)._asdict()
            rows.append({"model": subject.name, "buffer": buffer, **score, "positive": said.mean()})
        return Output({"rows": size}, {"orders": pd.DataFrame(rows)})

    p = study.params
    # As in the paper, there is a checkpoint after each epoch.
    settings = replace(searches.HEAD, rate=p.frozen_rates[1], evaluations=2, seed=p.seed)
    inputs = {"cell": cell, "settings": settings, "buffers": BUFFERS}
    return study.step(
        f"{subject.name}-sorted-file", compute, 1, vectors=probes.vectors(study, subject), **inputs
    )


def _cosine_spread(board: Scoreboard, encoder: Any, sets: Any) -> Output:
    pairs = sets.similarity("es").sample(frac=1, random_state=0)
    first, second = (encoder.encode(list(pairs[side])) for side in ("first", "second"))
    kinds = {
        "paraphrases": paired_cosines(first, second)[pairs["score"] >= PARAPHRASE_SCORE],
        "unrelated": paired_cosines(first, np.roll(second, 1, axis=0)),
    }
    name = board.subject.name
    shares = [
        {"model": name, "pairs": kind, **mean_score(values > THRESHOLD)._asdict()}
        for kind, values in kinds.items()
    ]
    counts = {kind: np.histogram(v.clip(-1, 1), COSINE_BINS)[0] for kind, v in kinds.items()}
    histogram = pd.DataFrame({"low": COSINE_BINS[:-1].round(3), **counts})
    return Output(tables={"above": pd.DataFrame(shares), "histogram": histogram})


def cosine_spread(study: Study, subject: Subject) -> Result:
    """Cosines of Spanish paraphrases, and of Spanish sentences paired at random."""
    return crosslingual.measure(study, subject, "cosine-spread", _cosine_spread)


def prior_samples(study: Study, subject: Subject, corpus: Result) -> Result:
    """How much of what the prior decodes to is attested in the training text."""

    def compute(files: Path, subject: Subject, corpus: Result, rows: int, seed: int) -> Output:
        model, rng = subject.load(study.runtime), np.random.default_rng(seed)
        column = "target" if corpus.name == "pairs" else "text"
        real = _dev_sentences(corpus, column, rows)
        kinds = {
            "dev sentences": real,
            "with words shuffled": [" ".join(rng.permutation(text.split())) for text in real],
            "decoded from their means": model.decode(model.encode(real)),
            "decoded from the prior": model.sample(rows, seed),
        }
        texts = pd.Series(kinds).explode()
        chunks = open_split(corpus.files, "train").select_columns(column).iter(CHUNK_ROWS)
        lines = (line for chunk in chunks for line in chunk[column])
        table = audit.attested(list(texts), lines).set_index(texts.index)
        scores = [
            {"model": subject.name, "text": kind, "metric": name, **mean_score(values)._asdict()}
            for kind, part in table.groupby(level=0, sort=False)
            for name, values in part.assign(distinct=~texts[kind].duplicated().to_numpy()).items()
        ]
        return Output(tables={"attested": pd.DataFrame(scores)})

    inputs = {"corpus": corpus, "rows": study.params.prior_samples, "seed": study.params.seed}
    return study.step(f"{subject.name}-prior-samples", compute, 1, subject=subject, **inputs)


def _odd_and_normal(
    task: pd.DataFrame, graded: bool, seed: int
) -> dict[str, tuple[list[str], ...]]:
    text, labels = split_of(task, "test")
    unacceptable = (labels == min(labels)) & graded
    normal, rng = list(np.array(text, object)[~unacceptable]), np.random.default_rng(seed)
    pairs = [(odd, good) for good in normal if (odd := audit.shuffled_words(good, rng))]
    kinds = {
        "shuffled": ([odd for odd, _ in pairs], [good for _, good in pairs]),
        "unacceptable": (list(np.array(text, object)[unacceptable]), normal),
    }
    return {kind: sides for kind, sides in kinds.items() if all(sides)}


def outliers(study: Study, subject: Subject) -> Result:
    """AUC of the distance from the origin, for odd sentences against normal ones."""

    def compute(
        files: Path, subject: Subject, tasks: Result, cells: list[Cell], seed: int
    ) -> Output:
        model, scores, norms = subject.load(study.runtime), [], []
        for cell in cells:
            kinds = _odd_and_normal(data.task_rows(tasks, cell), cell[0] == "acceptability", seed)
            for kind, (odd, normal) in kinds.items():
                table = audit.distances(model, odd + normal)
                is_odd, anyhow = np.arange(len(table)) < len(odd), np.zeros(len(table), int)
                measures = {
                    "KL": (table["kl"], table["tokens"]),
                    "‖μ‖": (table["norm"], table["tokens"]),
                    "‖μ‖ before LayerNorm": (table["norm_before_layernorm"], table["tokens"]),
                    "KL, any length": (table["kl"], anyhow),
                    "length alone": (table["tokens"], anyhow),
                }
                for name, columns in measures.items():
                    score = bootstrap(audit.auc_by_label, is_odd, *columns)._asdict()
                    scores.append({"odd": kind, "language": cell[1], "measure": name, **score})
                norms.append(table.loc[~is_odd, ["norm", "norm_before_layernorm"]])
        spread = pd.concat(norms).agg(["mean", "std"]).T.rename_axis("length").reset_index()
        tables = {"auc": pd.DataFrame(scores), "norms": spread}
        return Output(tables={name: t.assign(model=subject.name) for name, t in tables.items()})

    every = data.cells(study)
    cells = [cell for cell in every if cell[0] == "acceptability"] or every[:1]
    inputs = {"tasks": data.tasks(study), "cells": cells, "seed": study.params.seed}
    return study.step(f"{subject.name}-outliers", compute, 1, subject=subject, **inputs)
