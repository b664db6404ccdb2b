"""The frozen probe on the user's labelled table, for any models and the floors."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from onevec.data import layouts
from onevec.data.readers import has_columns, read_table
from onevec.data.tasks import task_from_rows
from onevec.errors import OnevecError
from onevec.evaluation.encoders import CharacterTfidf
from onevec.evaluation.intervals import bootstrap, mcc, mcc_difference
from onevec.evaluation.probes import fit_frozen, split_of
from onevec.models.sentence_model import SentenceModel
from onevec.tools.encoding import one_truncation_warning

MAX_CLASSES = 100
MAX_ROWS = 200_000


def _rows(
    path: Path, text: str | None, label: str | None, encoding: str, with_split: bool
) -> list[list[str]]:
    columns = [
        text or layouts.usual_column(path, layouts.TEXT_NAMES, "--column", encoding),
        label or layouts.usual_column(path, layouts.LABEL_NAMES, "--label-column", encoding),
    ]
    if with_split and has_columns(path, [*columns, "split"], encoding):
        columns.append("split")
    layout, rows = layouts.chosen_layout(path, columns, encoding), []
    for row in read_table(path, layout.columns, encoding, layout.separator):
        rows.append(row)
        if len(rows) > MAX_ROWS:
            raise OnevecError(f"{path} has over {MAX_ROWS:,} rows. Probe a random part of it.")
    return rows


def read_task(
    path: Path, test: Path | None, text: str | None, label: str | None, encoding: str, seed: int
) -> pd.DataFrame:
    rows = _rows(path, text, label, encoding, with_split=test is None)
    if (classes := len({row[1] for row in rows})) > MAX_CLASSES:
        raise OnevecError(
            f"{path} has {classes:,} different labels, and the limit is {MAX_CLASSES}. "
            "Is --label-column right?"
        )
    if test is None:
        return task_from_rows(rows, path, seed)
    tested = _rows(test, text, label, encoding, with_split=False)
    if not tested:
        raise OnevecError(f"{test} has no rows.")
    if unknown := {row[1] for row in tested} - {row[1] for row in rows} - {""}:
        raise OnevecError(f"{test} has the label {min(unknown)!r}, which {path} lacks.")
    both = [[*row, "train"] for row in rows] + [[*row, "test"] for row in tested]
    return task_from_rows(both, f"{path} with {test}", seed)


def _floors(models: dict[str, Any], task: pd.DataFrame, seed: int) -> dict[str, Any]:
    floors: dict[str, Any] = {"tfidf": CharacterTfidf(split_of(task, "train")[0])}
    ours = (m for m in models.values() if isinstance(m, SentenceModel) and not m.architecture.start)
    if (first := next(ours, None)) is not None:
        floors["untrained"] = SentenceModel.new(first.architecture, first.tokenizer, seed)
    return floors


def probe(models: dict[str, Any], task: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each encoder's test MCC, and each model's paired lead over the better floor."""
    (text, labels), classes = split_of(task, "test"), np.unique(task["label"].to_numpy(str))
    floors = {f"{name} (floor)": f for name, f in _floors(models, task, seed).items()}
    true, predictions = np.searchsorted(classes, labels), {}
    for name, encoder in (models | floors).items():
        with one_truncation_warning(silent=name in floors):
            head, _ = fit_frozen(encoder.encode, task)
            predictions[name] = np.searchsorted(classes, head.predict(encoder.encode(text)))
    floor = max(floors, key=lambda name: mcc(true, predictions[name]))
    rows = []
    for name, predicted in predictions.items():
        score, lead = (
            bootstrap(mcc, true, predicted),
            mcc_difference(true, predicted, predictions[floor]),
        )
        rows.append(
            {
                "model": name,
                "MCC": f"{score.value:.3f}",
                "95% interval": f"[{score.ci_low:.3f}, {score.ci_high:.3f}]",
                "accuracy": f"{np.mean(true == predicted):.3f}",
                "lead over the better floor": ""
                if name in floors
                else f"{lead.value:+.3f} [{lead.ci_low:+.3f}, {lead.ci_high:+.3f}]",
            }
        )
    return pd.DataFrame(rows)
