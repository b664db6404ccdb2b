"""The user's labelled rows, as distinct sentences in splits or folds."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from onevec.data import tables
from onevec.data.tables import Reading, Table
from onevec.data.task_files import SPLIT_NAMES, task_from_rows
from onevec.data.tasks import SPLITS
from onevec.data.text import identity, normalise, one_spelling
from onevec.errors import OnevecError
from onevec.models.sentence_model import checked

MAX_CLASSES = 100
MAX_ROWS = 200_000
FOLDS, MAX_FOLDED = 5, 5_000  # past that many sentences, a fifth is test enough

Rows = list[list[str]]  # text, label and perhaps split


class Labelled(NamedTuple):
    task: pd.DataFrame  # each distinct sentence's text and label, and its split or its fold
    rows: pd.DataFrame  # each given row's source, row, text, label, use and sentence (or -1)


def _rows(
    path: Path, text: str | None, label: str | None, reading: Reading, with_split: bool
) -> Rows:
    table = Table(path, reading, tables.chosen_columns([*filter(None, [text, label])]))
    if not (label := label or table.usual(tables.LABEL_NAMES)):
        raise OnevecError(
            f"{path} has no column named label or class. {table.listing()} "
            "Choose one with --label-column."
        )
    others = [*tables.chosen_columns([label]), *["split"] * (with_split and "split" in table.names)]
    text_place = table.text_place(*tables.chosen_columns([text] if text else []))
    if text_place == table.place(others[0]):
        raise OnevecError(f"{path}: the labels are the only text. Choose the sentences' --column.")
    found = table.read([text_place, *map(table.place, others)])
    if len(rows := list(islice(found, MAX_ROWS + 1))) > MAX_ROWS:
        raise OnevecError(f"{path} has over {MAX_ROWS:,} rows. Probe a random part of it.")
    return rows


def from_files(
    path: Path,
    test: Path | None,
    text: str | None,
    label: str | None,
    reading: Reading,
    folds: int | None,
    seed: int,
) -> Labelled:
    parts = [(str(path), _rows(path, text, label, reading, with_split=test is None))]
    if test is not None:
        parts.append((str(test), _rows(test, text, label, reading, with_split=False)))
    return _labelled(parts, folds, seed, first=1)


def _paired(texts: Iterable[str], labels: Iterable[Any]) -> Rows:
    column = isinstance(labels, Iterable) and getattr(labels, "ndim", 1) == 1
    if isinstance(labels, str) or not column:
        raise OnevecError("Give a list or column of labels, one for each text.")
    sentences = [text.strip() for text in checked(texts)]
    classes = ["" if pd.isna(label) else str(label).strip() for label in labels]
    if len(sentences) != len(classes):
        raise OnevecError(f"There are {len(sentences):,} texts and {len(classes):,} labels.")
    if len(sentences) > MAX_ROWS:
        raise OnevecError(f"There are over {MAX_ROWS:,} texts. Probe a random part of them.")
    return [list(row) for row in zip(sentences, classes, strict=True)]


def from_lists(
    texts: Iterable[str], labels: Iterable[Any], test: Any, folds: int | None, seed: int
) -> Labelled:
    parts = [("texts", _paired(texts, labels))]
    if test is not None:
        if not isinstance(test, tuple | list) or len(test) != 2:
            raise OnevecError("Give `test` as a pair: its texts, and their labels.")
        parts.append(("test", _paired(*test)))
    return _labelled(parts, folds, seed, first=0)


def _joined(parts: list[tuple[str, Rows]], first: int) -> Rows:
    for source, part in parts:
        if not any(map(any, part)):
            raise OnevecError(f"{source} has no rows.")
        for number, row in enumerate(part, start=first):
            if any(row) and not all(row):
                raise OnevecError(f"{source}: row {number}, {row}, has an empty field.")
    source, rows = parts[0]
    if len(labels := {row[1] for row in rows} - {""}) > MAX_CLASSES:
        raise OnevecError(
            f"{source} has {len(labels):,} different labels, and the limit is {MAX_CLASSES}. "
            "Is the column of labels right?"
        )
    if len(parts) == 1:
        return rows
    test, tested = parts[1]
    if unknown := {row[1] for row in tested} - labels - {""}:
        raise OnevecError(f"{test} has the label {min(unknown)!r}, which {source} lacks.")
    return [
        [*r, split * any(r)] for split, part in (("train", rows), ("test", tested)) for r in part
    ]


def _stage(row: list[str]) -> int:
    """The place in `SPLITS` of the split that a row was given."""
    name = row[2].lower() if len(row) == 3 and row[2] else "train"
    return SPLITS.index(SPLIT_NAMES.get(name, name))


def _in_folds(task: pd.DataFrame, folds: int) -> pd.DataFrame:
    """Deal the shuffled sentences out class by class, which serves a class of any size."""
    if 2 * folds > len(task) and folds > FOLDS:
        raise OnevecError(f"{len(task)} different sentences are too few for {folds} folds.")
    turn = task["label"].rank(method="dense").rank(method="first").astype(int) - 1
    return task.drop(columns="split").assign(fold=turn % folds + 1)


def _labelled(parts: list[tuple[str, Rows]], folds: int | None, seed: int, first: int) -> Labelled:
    if folds is not None and (not isinstance(folds, int | np.integer) or folds < 1):
        raise OnevecError(f"`folds` is {folds!r}, and must be a whole number of at least 1.")
    classes = one_spelling(row[1] for _, part in parts for row in part)
    parts = [(name, [[t, classes[y], *rest] for t, y, *rest in part]) for name, part in parts]
    joined = _joined(parts, first)
    task = task_from_rows(joined, " with ".join(source for source, _ in parts), seed)
    stages = [*map(_stage, joined)]
    if folds is None:
        folds = 1 if any(stages) or len(task) > MAX_FOLDED else FOLDS
    if folds > 1:
        if any(stages):
            raise OnevecError("Folds cannot be used with a test or dev set. Leave one of them out.")
        task = _in_folds(task, folds)
    given = [(name, n, *row[:2]) for name, part in parts for n, row in enumerate(part, first)]
    rows = pd.DataFrame(given, columns=["source", "row", "text", "label"])
    return Labelled(task, _accounted(rows.assign(stage=stages), task))


def _accounted(rows: pd.DataFrame, task: pd.DataFrame) -> pd.DataFrame:
    """Say what became of each row. Of repeats, the task has the first from the latest split."""
    places = {identity(text): place for place, text in enumerate(task["text"])}
    sentence = np.array([places[identity(normalise(t))] if t else -1 for t in rows["text"]])
    rows = rows.assign(sentence=sentence, use=np.where(sentence < 0, "empty", "repeat"))
    agreeing = rows[(sentence >= 0) & (rows["label"] == task["label"].to_numpy()[sentence])]
    used = agreeing.groupby("sentence")["stage"].idxmax()
    uses = "fold " + task["fold"].astype(str) if "fold" in task else task["split"]
    rows.loc[used.to_numpy(), "use"] = uses.to_numpy()[used.index]
    return rows.drop(columns="stage")
