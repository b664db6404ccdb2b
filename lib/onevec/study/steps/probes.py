"""Frozen vectors, the converged probes on them, and topic classification across languages."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from onevec.data import sample
from onevec.data.benchmarks import EvaluationData
from onevec.evaluation.encoders import CharacterTfidf, trainable_copy
from onevec.evaluation.intervals import mean_score
from onevec.evaluation.probes import capped, fit_frozen, split_of
from onevec.evaluation.vectors import StoredVectors, load_vectors, pooled_vectors, save_vectors
from onevec.study.results import Output, Result
from onevec.study.steps import data
from onevec.study.steps.data import Cell
from onevec.study.steps.subjects import Scoreboard, Subject
from onevec.study.store import Study
from onevec.training.finetuning import FineTuning, fit_classifier
from onevec.training.runtime import Runtime


def cells_of(study: Study, subject: Subject) -> list[Cell]:
    return [cell for cell in data.cells(study) if subject.takes(cell)]


def _rows(tasks: Result, cell: Cell, rows: int) -> pd.DataFrame:
    return capped(data.task_rows(tasks, cell), train=rows, dev=rows // 2)


def vectors(study: Study, subject: Subject, rows: int = 0) -> Result:
    """Every frozen protocol reads these. `Subject("tfidf")` learns from a task's train split."""

    def compute(files: Path, subject: Subject, tasks: Result, rows: int) -> Output:
        shared = None if subject.name == "tfidf" else subject.load(study.runtime)
        widths = []
        for cell in cells_of(study, subject):
            task, path = _rows(tasks, cell, rows), files / "{}.{}.npz".format(*cell)
            encoder = shared or CharacterTfidf(split_of(task, "train")[0])
            if not path.exists():
                save_vectors(path, pooled_vectors(encoder, list(task["text"])))
            widths.append(encoder.width)
        counts = shared.autoencoder.parameter_counts() if shared else {"encoder": 0}
        return Output({"widths": [min(widths), max(widths)], "parameters": counts["encoder"]})

    inputs = {"subject": subject, "tasks": data.tasks(study), "rows": rows}
    return study.step(f"{subject.name}-vectors", compute, 1, **inputs)


def frozen_task(
    vectors: Result, tasks: Result, cell: Cell, pooling: str = "own"
) -> tuple[StoredVectors, pd.DataFrame]:
    task = _rows(tasks, cell, vectors.record["inputs"]["rows"])
    matrix = load_vectors(vectors.files / "{}.{}.npz".format(*cell), pooling)
    return StoredVectors(list(task["text"]), matrix), task


def pooled_name(subject: Subject, pooling: str) -> Subject:
    return replace(subject, name=subject.name + {"own": "", "first": "-first-token"}[pooling])


def frozen(
    study: Study,
    subject: Subject,
    rows: int = 0,
    pooling: str = "own",
    cells: list[Cell] | None = None,
) -> Result:
    """MCC on each task, with the probe trained on `rows` rows (0: all)."""
    named, tasks = pooled_name(subject, pooling), data.tasks(study)

    def compute(files: Path, vectors: Result, pooling: str, cells: list[Cell]) -> Output:
        board, chosen = Scoreboard(named, "frozen"), []
        for cell in cells:
            stored, task = frozen_task(vectors, tasks, cell, pooling)
            probe, dev_score = fit_frozen(stored.lookup, task)
            board.classify(cell, task, probe.predict(stored.lookup(split_of(task, "test")[0])))
            chosen.append([named.name, *cell, stored.width, probe[-1].C, dev_score])
        columns = ["model", "task", "language", "width", "strength", "dev_mcc"]
        return board.output(chosen=pd.DataFrame(chosen, columns=columns))

    inputs = {"pooling": pooling, "cells": cells or cells_of(study, subject)}
    return study.step(
        f"{named.name}-frozen", compute, 2, vectors=vectors(study, subject, rows), **inputs
    )


def standard_finetuning(study: Study, subject: Subject) -> FineTuning:
    p = study.params
    from_scratch = subject.trained and not subject.trained.summary.get("pretrained")
    return FineTuning(
        rate=p.finetune_rate if from_scratch else p.finetune_pretrained_rate,
        batch_size=p.finetune_batch_size,
        seed=p.seed,
    )


def topic_transfer(study: Study, subject: Subject, finetuned: bool = False) -> Result:
    """A topic classifier that learns from English alone, and is tested in three languages."""
    p, protocol = study.params, "finetuned" if finetuned else "frozen"

    def compute(
        files: Path,
        subject: Subject,
        data: EvaluationData,
        settings: FineTuning | None = None,
        runtime: Runtime | None = None,
    ) -> Output:
        board, encoder = Scoreboard(subject, protocol), subject.load(study.runtime)
        topics = {language: data.benchmarks().topics(language) for language in sample.LANGUAGES}
        if settings and runtime:
            learner = trainable_copy(encoder, list(pd.concat(topics)["text"]))
            predict = fit_classifier(learner, topics["en"], settings, runtime)[0].predict
        else:
            probe, _ = fit_frozen(encoder.encode, topics["en"])

            def predict(sentences: list[str]) -> np.ndarray:
                return probe.predict(encoder.encode(sentences))

        commonest = pd.Series(split_of(topics["en"], "train")[1]).mode()[0]
        for language, task in topics.items():
            text, labels = split_of(task, "test")
            correct = predict(text) == labels
            board.add("sib200", language, {"accuracy": mean_score(correct)})
            board.keep("sib200", language, correct=correct)
        return board.output({"majority_accuracy": float(np.mean(labels == commonest))})

    inputs: dict[str, Any] = {"subject": subject, "data": EvaluationData(p.evaluation_data)}
    if finetuned:
        settings = replace(standard_finetuning(study, subject), epochs=p.finetune_epochs)
        inputs |= {"settings": settings, "runtime": study.runtime}
    return study.step(f"{subject.name}-topics-{protocol}", compute, 1 + finetuned, **inputs)
