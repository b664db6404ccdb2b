"""BiVaSE with one thing changed at a time, at one size and budget."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from onevec.evaluation.encoders import trainable_copy
from onevec.evaluation.probes import capped, split_of
from onevec.study import recipes
from onevec.study.results import Output, Result
from onevec.study.steps import data, latent, probes, training
from onevec.study.steps.data import Cell
from onevec.study.steps.subjects import Scoreboard, Subject
from onevec.study.store import Study
from onevec.training.finetuning import FineTuning, fit_classifier
from onevec.training.runtime import Runtime

FULL_KL = {"bivase_staged": False, "bivase_beta": 1, "bivase_floor": 0}
CHANGES: dict[str, dict[str, Any]] = {
    "bivase-small": {},
    "bivase-ae": {"bivase_first_beta": 0, "bivase_beta": 0},
    "bivase-causal": {"bivase_decoder": "gru-causal"},
    "bivase-beta-1": FULL_KL,
    "bivase-no-norm": {"bivase_latent_norm": False},
    "bivase-no-norm-beta-1": {"bivase_latent_norm": False, **FULL_KL},
}
CURVE_POINTS = 8


@dataclass(frozen=True)
class Control:
    """One run. Phases are stored under one name, so runs that begin alike share their start."""

    name: str
    study: Study
    language: str = ""  # its only training language, if it has one

    def tokens(self) -> Result:
        return data.tokens(self.study, data.corpus(self.study, "sentences"))

    def trained(self, phase: int = 4) -> Result:
        if self.name == "untrained-small":
            return training.untrained(self.study, self.name)
        if self.name == "mlm":
            return training.pretrain(
                self.study, self.name, *recipes.mlm(self.study.params), self.tokens()
            )
        return training.bivase(self.study, phase, "control", self.language)

    def subject(self, phase: int = 4) -> Subject:
        return Subject(
            self.name if phase == 4 else f"{self.name}-phase-{phase}", self.trained(phase)
        )

    def probed(self, phase: int = 4) -> Result:
        return probes.frozen(self.study, self.subject(phase), self.study.params.control_rows)

    def statistics(self) -> dict[str, Any]:
        stage = recipes.bivase_stage(self.study.params, 4)
        return latent.statistics(self.study, self.trained(), stage, self.tokens()).summary

    def history(self) -> pd.DataFrame:
        """The four phases' logs, end to end."""
        phases = [self.trained(phase) for phase in recipes.PHASES]
        starts = [result.summary["batches"] - result.summary["steps"] for result in phases]
        logs = (
            r["history"].eval(f"step = step + {n}") for r, n in zip(phases, starts, strict=True)
        )
        return pd.concat(logs, ignore_index=True)


def runs(study: Study, name: str, language: str = "") -> list[Control]:
    """A control under each of its seeds."""
    p = study.params
    changes = p.controls | CHANGES.get(name, {})
    seeds = ((p.seed + number) % 2**32 for number in range(p.control_seeds))
    return [Control(name, study.variant(changes | {"seed": seed}), language) for seed in seeds]


def probed(controls: list[Control], phase: int = 4) -> list[Result]:
    return [control.probed(phase) for control in controls]


def statistics(*groups: list[Control]) -> pd.DataFrame:
    """Dev figures of each run, with the β and λ that it ended with."""
    return pd.DataFrame(
        {"model": run.name, "seed": run.study.params.seed}
        | {"β": run.study.params.bivase.beta, "λ": run.study.params.bivase.floor}
        | run.statistics()
        for group in groups
        for run in group
    )


def sweep(study: Study) -> list[Control]:
    p = study.params
    return [
        Control("sweep", study.variant(p.controls | {"bivase_beta": beta, "bivase_floor": floor}))
        for beta, floor in p.control_sweep
    ]


def learning_curves(control: Control) -> Result:
    """Fine-tuning on each language's first task, for equal steps, on more and more labels."""
    study, subject = control.study, control.subject()

    def compute(
        files: Path,
        subject: Subject,
        tasks: Result,
        cells: list[Cell],
        labels: list[int],
        settings: FineTuning,
        dev_rows: int,
        runtime: Runtime,
    ) -> Output:
        model, board, curves = subject.load(runtime), Scoreboard(subject, "finetuned"), []
        for name, language in cells:
            whole = data.task_rows(tasks, (name, language))
            for size in sorted({min(n, len(split_of(whole, "train")[0])) for n in labels}):
                task = capped(whole, train=size, dev=dev_rows)
                encoder = trainable_copy(model, list(task["text"]))
                classifier, curve = fit_classifier(encoder, task, settings, runtime)
                predicted = classifier.predict(split_of(task, "test")[0])
                test = board.classify((f"{name}, {size} labels", language), task, predicted)
                curves.append(curve.assign(language=language, labels=size, test_mcc=test))
        output = board.output(curves=pd.concat(curves).assign(model=subject.name))
        del output.tables["scores"]  # these are no rows of the tables
        return output

    p = study.params
    settings = replace(
        probes.standard_finetuning(study, subject),
        steps=p.control_finetune_steps,
        evaluations=CURVE_POINTS,
    )
    return study.step(
        f"{subject.name}-learning-curves",
        compute,
        1,
        subject=subject,
        tasks=data.tasks(study),
        cells=list({cell[1]: cell for cell in data.cells(study)[::-1]}.values())[::-1],
        labels=p.control_labels,
        settings=settings,
        dev_rows=p.search_dev_rows,
        runtime=study.runtime,
    )
