"""A stored result: values, small tables, and larger files that are never published."""

import io
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Self

import pandas as pd

from onevec.errors import OnevecError, nearest
from onevec.files import read_json, replacing, sha256
from onevec.study.code import digest

FORMAT_VERSION = 1
ENTRY = "step.json"
_FORMULA = tuple("=+-@'")


def text_columns(table: pd.DataFrame) -> list[str]:
    return [
        str(name)
        for name, column in table.items()
        if pd.api.types.is_string_dtype(column) or any(isinstance(cell, str) for cell in column)
    ]


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """With its labels as columns, and with one row of headers."""
    labelled = any(table.index.names) or not pd.api.types.is_integer_dtype(table.index)
    table = table.reset_index(drop=not labelled)
    headers = (" ".join(map(str, name)) if isinstance(name, tuple) else name for name in table)
    return table.set_axis([str(name).strip() for name in headers], axis=1)


def csv_text(table: pd.DataFrame) -> str:
    """An apostrophe before =, +, - or @ keeps a spreadsheet from running text as a formula."""

    def guarded(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        # A lone CR is not quoted, and would start a row, perhaps with a formula.
        return "'" * cell.startswith(_FORMULA) + re.sub(r"\r(?!\n)", "\n", cell)

    safe = table.assign(**{name: table[name].map(guarded) for name in text_columns(table)})
    headers = [guarded(str(name)) for name in table]
    return safe.to_csv(index=False, header=headers, float_format="%.6g", lineterminator="\n")


def write_table(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(csv_text(table), "utf-8", newline="")


@cache
def _file_hash(path: Path, *version: int) -> str:
    return sha256(path)


def content_of(path: Path, skipped: str = "__pycache__") -> str:
    """The hash of a file, or of a folder without its hidden files, its code and its prose."""
    if path.is_file():
        status = path.stat()
        return _file_hash(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ino)
    parts = (p for p in path.iterdir() if p.name != skipped and p.suffix not in (".py", ".md"))
    return digest({part.name: content_of(part) for part in parts if not part.name.startswith(".")})


class Result:
    """`result["name"]` is a table or a value that its function returned."""

    def __init__(self, entry: dict[str, Any], folder: Path | None = None) -> None:
        if entry["format_version"] > FORMAT_VERSION:
            raise OnevecError(f"{folder or entry['step']} is from a newer onevec. Upgrade onevec.")
        self.entry, self.folder = entry, folder
        self.name: str = entry["step"]
        self.key: str = entry["fingerprint"]
        self.seed: int | None = entry["seed"]
        self.content: str = entry.get("content", self.key)
        self.signature: str = entry.get("signature", self.key)
        self.origin = "read back" if folder else "read from the record"
        self.compute: Callable[[], Path] | None = None  # gives a recorded result its files
        self.model_folder: Path | None = None

    @classmethod
    def open(cls, folder: Path) -> Self:
        try:
            return cls(read_json(folder / ENTRY), folder)
        except ValueError as error:
            raise OnevecError(f"{folder} is damaged. Delete it to compute it again.") from error

    @property
    def files(self) -> Path:
        if self.folder is None:
            if self.compute is None:
                raise OnevecError(f"The published record has the tables of {self.name} alone.")
            self.folder = self.compute()
        return self.folder / "files"

    @property
    def model(self) -> Path:
        return self.model_folder or self.files / "model"

    def csv(self, table: str) -> str:
        if "csv" in self.entry or self.folder is None:
            return str(self.entry["csv"][table])
        return (self.folder / f"{table}.csv").read_bytes().decode()

    def __contains__(self, name: str) -> bool:
        return name in self.entry["tables"] or name in self.entry["summary"]

    @property
    def values(self) -> dict[str, Any]:
        """All that is no table."""
        return dict(self.entry["summary"])

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            hint = nearest(name, [*self.entry["tables"], *self.values, ""])
            raise OnevecError(f"{self.name} has no {name!r}. Did you mean {hint!r}?")
        if name in self.entry["summary"]:
            return self.entry["summary"][name]
        texts = self.entry["tables"][name]
        text = io.StringIO(self.csv(name), newline="")
        types = {guard + column: str for column in texts for guard in ("", "'")}
        table = pd.read_csv(text, dtype=types, keep_default_na=False, na_values=[""])
        table = table.rename(columns=lambda header: header.removeprefix("'"))
        return table.assign(**{c: table[c].fillna("").str.removeprefix("'") for c in texts})

    def __repr__(self) -> str:
        return f"<{self.name}, {self.origin}: {', '.join([*self.entry['tables'], *self.values])}>"

    def is_whole(self) -> bool:
        assert self.folder is not None
        tables = [self.folder / f"{name}.csv" for name in self.entry["tables"]]
        return all(p.exists() for p in tables + [self.files / n for n in self.entry["files"]])

    def as_entry(self) -> dict[str, Any]:
        """For the record: with its tables inside."""
        tables = {name: self.csv(name) for name in self.entry["tables"]}
        return self.entry | {"signature": self.signature, "csv": tables}
