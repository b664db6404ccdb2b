"""Where BiVaSE's lead over its untrained encoder comes from, on one task."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from onevec.evaluation import diagnosis
from onevec.evaluation.intervals import bootstrap, mcc, mcc_difference
from onevec.study import recipes
from onevec.study.results import Output, Result
from onevec.study.steps import data, probes, training
from onevec.study.steps.data import Cell
from onevec.study.steps.subjects import Subject, scores_of
from onevec.study.store import Study

TOKEN_COUNTS = (16, 256)
LEADS = {
    "trained over untrained": ("vector", "untrained vector"),
    "embeddings over the vector": ("token embeddings", "vector"),
}


def by_phase(study: Study, task: str) -> pd.DataFrame:
    """Test scores before training (phase 0) and after each phase."""
    subjects = {0: Subject("untrained", training.untrained(study))}
    for phase in recipes.PHASES:
        subject = Subject("bivase", training.bivase(study, phase))
        early = replace(subject, name=f"bivase-phase-{phase}", tasks=(task,))
        subjects[phase] = subject if phase == recipes.PHASES[-1] else early
    scores = pd.concat(
        scores_of([probes.frozen(study, subject)], "mcc").assign(phase=phase)
        for phase, subject in subjects.items()
    )
    return scores[scores["task"] == task]


def cross_validated(study: Study, task: str) -> Result:
    """Probes on several inputs, over the train and dev rows, which outnumber the test set's."""

    def compute(
        files: Path, trained: Result, untrained: Result, tasks: Result, cells: list[Cell]
    ) -> Output:
        ours, floor = (training.load_model(m, study.runtime) for m in (trained, untrained))
        inputs, leads = [], []
        for cell in cells:
            rows = data.task_rows(tasks, cell).query("split != 'test'")
            text, labels = list(rows["text"]), np.unique(rows["label"], return_inverse=True)[1]
            vectors = {
                "vector": ours.encode(text),
                "untrained vector": floor.encode(text),
                "token embeddings": diagnosis.mean_embeddings(ours, text),
                "untrained token embeddings": diagnosis.mean_embeddings(floor, text),
            }
            said = {name: diagnosis.from_vectors(v, labels) for name, v in vectors.items()}
            for count in TOKEN_COUNTS:
                best = diagnosis.from_best_tokens(ours.token_ids(text), labels, count)
                said[f"the best {count} tokens"] = best
            for name, predicted in said.items():
                score = bootstrap(mcc, labels, predicted)
                inputs.append({"language": cell[1], "input": name, **score._asdict()})
            for name, (first, second) in LEADS.items():
                score = mcc_difference(labels, said[first], said[second])
                leads.append({"language": cell[1], "lead": name, **score._asdict()})
        return Output(tables={"inputs": pd.DataFrame(inputs), "leads": pd.DataFrame(leads)})

    return study.step(
        "bivase-diagnosis",
        compute,
        1,
        trained=training.bivase(study),
        untrained=training.untrained(study),
        tasks=data.tasks(study),
        cells=[cell for cell in data.cells(study) if cell[0] == task],
    )
