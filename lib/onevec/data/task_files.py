"""A task from the user's own labelled rows."""

import sys
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from onevec.data.readers import read_lines
from onevec.data.sources import Column, checksum
from onevec.data.tables import Reading, Table
from onevec.data.tasks import SHARES, SPLITS, labelled_table, stratified
from onevec.data.text import identity, one_spelling
from onevec.errors import OnevecError

SPLIT_NAMES = {"tr": "train", "va": "dev", "valid": "dev", "validation": "dev", "te": "test"}


class TaskFile(BaseModel):
    """A task in the user's own file. It replaces a built-in one of the same name and language."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str = Field(pattern=r"^[\w-]+$")
    language: str = Field(pattern=r"^[\w-]+$")
    path: str
    format: Literal["table", "senteval"] = "table"
    text_column: Column | None = None
    label_column: Column = "label"
    split_column: Column | None = None
    labels: dict[str, str | None] = {}  # each label's new name; None drops its rows
    batch_size: int = Field(0, ge=0)  # of its searches; 0: the standard one
    encoding: str = "utf-8-sig"
    header: int | None = Field(None, ge=0)
    quoted: bool | None = None
    separator: str | None = Field(None, min_length=1)
    member: str = ""

    def identity(self) -> dict[str, Any]:
        content = checksum(Path(self.path).expanduser())
        return self.model_dump(exclude_defaults=True) | {"path": content}

    def _rows(self) -> list[list[str]]:
        """Text, label and, if the file has one, split."""
        path = Path(self.path).expanduser()
        if self.format == "senteval":  # split, label, any further fields, sentence
            fields = [line.split("\t") for line in read_lines(path, self.encoding) if line.strip()]
            if any(len(row) < 3 for row in fields):
                raise OnevecError(f"{path}: a SentEval line has a split, a label and a sentence.")
            return [[row[-1], row[1].strip(), row[0].strip()] for row in fields]
        others = [self.label_column, *filter(None, [self.split_column])]
        reading = Reading(self.encoding, self.header, self.quoted, self.member, self.separator)
        table = Table(path, reading, [*filter(None, [self.text_column]), *others])
        return list(table.read([table.text_place(self.text_column), *map(table.place, others)]))

    def read(self, seed: int) -> pd.DataFrame:
        rows = self._rows()
        classes = one_spelling([*self.labels, *(row[1] for row in rows)])
        rows = [[text, classes[label], *rest] for text, label, *rest in rows]
        if names := {classes[label]: name for label, name in self.labels.items()}:
            if unknown := {row[1] for row in rows if any(row)} - set(names):
                raise OnevecError(
                    f"{self.path} has the label {min(unknown)!r}, which `labels` lacks."
                )
            folded = ([text, names.get(label, ""), *rest] for text, label, *rest in rows)
            kept = [[str(cell) for cell in row] for row in folded if row[1] is not None]
            return task_from_rows(
                kept, self.path, seed, {"with a dropped label": len(rows) - len(kept)}
            )
        return task_from_rows(rows, self.path, seed)


def _check_labels(labels: pd.Series, source: object) -> None:
    if labels.nunique() < 2:
        raise OnevecError(f"{source}: a task needs two classes, and this has {labels.nunique()}.")
    for _, spellings in labels.groupby(labels.str.casefold()):
        if spellings.nunique() > 1:
            raise OnevecError(
                f"{source}: the labels {sorted(set(spellings))} differ only in letter case. "
                "Spell each class in one way."
            )


def _one_row_each(task: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """A repeated sentence is one piece of evidence. It keeps its last split and commonest label."""
    sentence, rank = task["text"].map(identity), task["split"].map(SPLITS.index)
    latest = task[rank == rank.groupby(sentence).transform("max")]
    votes = latest.groupby([sentence, latest["label"]])["text"].transform("size")
    chosen = latest.loc[votes.groupby(sentence).idxmax().sort_values()]
    labels = sentence.map(dict(zip(sentence[chosen.index], chosen["label"], strict=True)))
    disputed = int((latest["label"] != labels[latest.index]).sum())
    return chosen, {
        "also in a later split": len(task) - len(latest),
        "repeated": len(latest) - len(chosen) - disputed,
        "repeated with another label": disputed,
    }


def task_from_rows(
    rows: list[list[str]], source: object, seed: int, dropped: dict[str, int] | None = None
) -> pd.DataFrame:
    """Each row has a text, a label and perhaps a split. A missing split is cut from train."""
    read, filled = len(rows) + sum((dropped or {}).values()), [row for row in rows if any(row)]
    if blank := [number for number, row in enumerate(rows, start=1) if any(row) and not all(row)]:
        raise OnevecError(f"{source}: row {blank[0]}, {rows[blank[0] - 1]}, has an empty field.")
    task = labelled_table(row[:2] for row in filled)
    _check_labels(task["label"], source)
    if len(filled[0]) == 3:
        task["split"] = [SPLIT_NAMES.get(row[2].lower(), row[2].lower()) for row in filled]
        if unknown := set(task["split"]) - set(SPLITS):
            raise OnevecError(f"{source}: the split {unknown.pop()!r} is not train, dev or test.")
    missing = [split for split in SHARES if split not in set(task["split"])]
    task, repeats = _one_row_each(task)
    if repeats["also in a later split"] and "train" not in set(task["split"]):
        raise OnevecError(f"{source}: every training sentence is also a test or dev sentence.")
    counts = (dropped or {}) | {"empty": len(rows) - len(filled)} | repeats
    if reasons := ", ".join(f"{count:,} {reason}" for reason, count in counts.items() if count):
        print(
            f"{source}: of {read:,} rows, {len(task):,} are used. Dropped: {reasons}.",
            file=sys.stderr,
        )
    task = stratified(task, seed, missing)
    for split in SPLITS:
        if task.loc[task["split"] == split, "label"].nunique() < 2:
            raise OnevecError(
                f"{source}: the {split} split has fewer than two classes. "
                "A class needs at least three different sentences."
            )
    return task
