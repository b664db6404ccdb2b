"""The frozen probes, and topic classification across languages."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from onevec.data import sample
from onevec.data.benchmarks import EvaluationData
from onevec.evaluation.encoders import CharacterTfidf
from onevec.evaluation.intervals import bootstrap, mcc, mcc_difference, mean_score
from onevec.evaluation.probes import FineTuning, fit_finetuned, fit_frozen, split_of
from onevec.study.results import Output, Result
from onevec.study.steps.data import tasks
from onevec.study.steps.subjects import Scoreboard, Subject
from onevec.study.store import Study
from onevec.training.runtime import Runtime


def frozen(study: Study, subject: Subject) -> Result:
    """MCC on each task. `Subject("tfidf")` learns its n-grams from each task's training rows."""

    def compute(files: Path, subject: Subject, tasks: Result) -> Output:
        board, chosen = Scoreboard(subject, "frozen"), []
        shared = None if subject.name == "tfidf" else subject.load(study.runtime)
        rows = pd.read_parquet(tasks.files / "tasks.parquet")
        for (name, language), task in rows.groupby(["task", "language"], sort=False):
            encoder = shared or CharacterTfidf(split_of(task, "train")[0])
            probe, dev_score = fit_frozen(encoder, task)
            text, labels = split_of(task, "test")
            classes = np.unique(task["label"].to_numpy(str))
            true, said = (
                np.searchsorted(classes, c) for c in (labels, probe.predict(encoder.encode(text)))
            )
            board.add(name, language, {"mcc": bootstrap(mcc, true, said)})
            board.keep(name, language, label=true, predicted=said)
            chosen.append([subject.name, name, language, encoder.width, probe[-1].C, dev_score])
        columns = ["model", "task", "language", "width", "strength", "dev_mcc"]
        return board.output(chosen=pd.DataFrame(chosen, columns=columns))

    return study.step(f"{subject.name}-frozen", compute, 1, subject=subject, tasks=tasks(study))


def paired_differences(first: Result, second: Result) -> pd.DataFrame:
    """`first`'s MCC less `second`'s on each task, from their stored predictions."""
    ours, theirs = (
        result["predictions"]
        .pivot(index=["task", "language"], columns="column", values="values")
        .map(lambda values: np.array(values.split(), int))
        for result in (first, second)
    )
    scores = [
        mcc_difference(row["label"], row["predicted"], theirs.loc[task, "predicted"])
        for task, row in ours.iterrows()
    ]
    return pd.DataFrame(scores, index=ours.index).reset_index()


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
        board, encoder, topics = (
            Scoreboard(subject, protocol),
            subject.load(study.runtime),
            data.benchmarks().topics,
        )
        if settings and runtime:
            predict = fit_finetuned(
                encoder, topics("en"), settings, runtime, files / "training"
            ).predict
        else:
            probe, _ = fit_frozen(encoder, topics("en"))

            def predict(sentences: list[str]) -> np.ndarray:
                return probe.predict(encoder.encode(sentences))

        commonest = pd.Series(split_of(topics("en"), "train")[1]).mode()[0]
        for language in sample.LANGUAGES:
            text, labels = split_of(topics(language), "test")
            correct = predict(text) == labels
            board.add("sib200", language, {"accuracy": mean_score(correct)})
            board.keep("sib200", language, correct=correct)
        return board.output({"majority_accuracy": float(np.mean(labels == commonest))})

    inputs: dict[str, Any] = {"subject": subject, "data": EvaluationData(p.evaluation_data)}
    if finetuned:
        from_scratch = subject.trained and not subject.trained.summary.get("pretrained")
        rate = p.finetune_rate if from_scratch else p.finetune_pretrained_rate
        inputs |= {
            "settings": FineTuning(p.finetune_epochs, rate, p.finetune_batch_size, p.seed),
            "runtime": study.runtime,
        }
    return study.step(f"{subject.name}-topics-{protocol}", compute, 1, **inputs)
