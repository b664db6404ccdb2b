"""A stored result: a record, small tables, and larger files that are never published."""

import dataclasses
import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from onevec.errors import OnevecError
from onevec.files import read_json, replacing

FORMAT_VERSION = 1
RECORD = "step.json"
_FORMULA = r"^(?=[=+\-@'])"


@dataclass
class Output:
    """What a step returns. Nothing in it may quote a corpus."""

    summary: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    weights: str = ""


def _text_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if pd.api.types.is_string_dtype(table[name])]


def csv_text(table: pd.DataFrame) -> str:
    """An apostrophe before =, +, - or @ keeps a spreadsheet from running text as a formula."""
    guarded = {
        name: table[name].str.replace(_FORMULA, lambda _: "'", regex=True)
        for name in _text_columns(table)
    }
    return table.assign(**guarded).to_csv(index=False, float_format="%.6g", lineterminator="\n")


def write_table(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(csv_text(table), "utf-8", newline="")


def read_table(path: Path, text_columns: list[str]) -> pd.DataFrame:
    table = pd.read_csv(
        path, dtype=dict.fromkeys(text_columns, str), keep_default_na=False, na_values=[""]
    )
    return table.assign(
        **{name: table[name].fillna("").str.removeprefix("'") for name in text_columns}
    )


class Result:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.restore: Callable[[], None] = lambda: None  # makes the files of a reused result
        try:
            self.record: dict[str, Any] = read_json(folder / RECORD)
        except ValueError as error:
            raise OnevecError(
                f"{folder / RECORD} is damaged. Delete it to compute it again."
            ) from error
        if self.record["format_version"] > FORMAT_VERSION:
            raise OnevecError(f"{folder} comes from a newer onevec. Upgrade onevec.")
        self.name: str = self.record["step"]
        self.summary: dict[str, Any] = self.record["summary"]

    @cached_property
    def files(self) -> Path:
        self.restore()
        return self.folder / "files"

    @cached_property
    def model(self) -> Path:
        """Of a step that trains one."""
        return self.files / "model"

    def __getitem__(self, table: str) -> pd.DataFrame:
        return read_table(self.folder / f"{table}.csv", self.record["tables"][table])

    def identity(self) -> list[str]:
        """With the weights' hash, so that a retrained model never stands beside old scores."""
        return [self.record["fingerprint"], self.record["weights"]]

    def is_whole(self) -> bool:
        tables = [self.folder / f"{name}.csv" for name in self.record["tables"]]
        files = [self.folder / "files" / name for name in self.record["files"]]
        return all(path.exists() for path in tables + files)


def copy_result(folder: Path, target: Path) -> None:
    """A step's record and tables, without its files."""
    with replacing(target) as scratch:
        shutil.copytree(folder, scratch, ignore=shutil.ignore_patterns("files", ".*"))


def write_tables(output: Output, folder: Path) -> dict[str, list[str]]:
    """Store the tables, and return the names of each one's text columns."""
    for name, table in output.tables.items():
        write_table(table, folder / f"{name}.csv")
    return {name: _text_columns(table) for name, table in output.tables.items()}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _default(member: dataclasses.Field[Any]) -> Any:
    return (
        member.default
        if member.default_factory is dataclasses.MISSING
        else member.default_factory()
    )


def describe(value: Any) -> Any:
    """A step's input as JSON.

    Fields at their defaults are left out, so that adding one outdates no stored result. Changing a
    default therefore needs a new version of the steps that read it.
    """
    if hasattr(value, "identity"):
        return digest(value.identity())
    if dataclasses.is_dataclass(value):
        members = ((member, getattr(value, member.name)) for member in dataclasses.fields(value))
        return {member.name: describe(own) for member, own in members if own != _default(member)}
    if isinstance(value, dict):
        return {name: describe(part) for name, part in value.items()}
    return [describe(part) for part in value] if isinstance(value, list | tuple) else value


def differences(before: Any, after: Any, name: str = "") -> list[str]:
    """The dotted names of what differs between two descriptions."""
    if isinstance(before, dict) and isinstance(after, dict):
        parts = ((key, before.get(key), after.get(key)) for key in sorted(before | after))
        return [d for key, old, new in parts for d in differences(old, new, f"{name}.{key}")]
    return [] if before == after else [name.lstrip(".")]
