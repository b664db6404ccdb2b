"""The frozen probe on the user's labelled table, for any models and the floors."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from onevec.data import tables
from onevec.data.tables import Reading, Table
from onevec.data.task_files import task_from_rows
from onevec.errors import OnevecError
from onevec.evaluation.encoders import CharacterTfidf
from onevec.evaluation.intervals import bootstrap, mcc, mcc_difference
from onevec.evaluation.probes import fit_frozen, split_of
from onevec.models.sentence_model import SentenceModel
from onevec.tools.encoding import one_truncation_warning

MAX_CLASSES = 100
MAX_ROWS = 200_000


def _rows(
    path: Path, text: str | None, label: str | None, reading: Reading, with_split: bool
) -> list[list[str]]:
    table = Table(path, reading, tables.chosen_columns([*filter(None, [text, label])]))
    if not (label := label or next((n for n in tables.LABEL_NAMES if n in table.names), None)):
        raise OnevecError(
            f"{path} has no column named label or class. {table.listing()} "
            "Choose one with --label-column."
        )
    others = [*tables.chosen_columns([label]), *["split"] * (with_split and "split" in table.names)]
    text_place = tables.text_place(table, *tables.chosen_columns([text] if text else []))
    if text_place == table.place(others[0]):
        raise OnevecError(f"{path}: the labels are the only text. Choose the sentences' --column.")
    found = table.rows([text_place, *map(table.place, others)], keep_empty=True)
    if len(rows := list(islice(found, MAX_ROWS + 1))) > MAX_ROWS:
        raise OnevecError(f"{path} has over {MAX_ROWS:,} rows. Probe a random part of it.")
    return rows


def read_task(
    path: Path, test: Path | None, text: str | None, label: str | None, reading: Reading, seed: int
) -> pd.DataFrame:
    rows = _rows(path, text, label, reading, with_split=test is None)
    if (classes := len({row[1] for row in rows})) > MAX_CLASSES:
        raise OnevecError(
            f"{path} has {classes:,} different labels, and the limit is {MAX_CLASSES}. "
            "Is --label-column right?"
        )
    if test is None:
        return task_from_rows(rows, path, seed)
    tested = _rows(test, text, label, reading, with_split=False)
    if not any(map(any, tested)):
        raise OnevecError(f"{test} has no rows.")
    if unknown := {row[1] for row in tested} - {row[1] for row in rows} - {""}:
        raise OnevecError(f"{test} has the label {min(unknown)!r}, which {path} lacks.")
    both = [
        [*r, split * any(r)] for split, part in (("train", rows), ("test", tested)) for r in part
    ]
    return task_from_rows(both, f"{path} with {test}", seed)


def _floors(models: dict[str, Any], task: pd.DataFrame, seed: int) -> dict[str, Any]:
    floors: dict[str, Any] = {"tfidf": CharacterTfidf(split_of(task, "train")[0])}
    ours = (m for m in models.values() if isinstance(m, SentenceModel) and not m.architecture.start)
    if (first := next(ours, None)) is not None:
        floors["untrained"] = SentenceModel.new(first.architecture, first.tokenizer, seed).to(
            first.device
        )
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
