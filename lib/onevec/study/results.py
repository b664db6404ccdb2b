"""A stored result: values, small tables, and larger files that are never published."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import pandas as pd

from onevec.errors import OnevecError, nearest
from onevec.files import read_json

FORMAT_VERSION = 1
ENTRY = "step.json"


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
        self.source = ""  # of the call that gave it, if that is in this notebook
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
                raise OnevecError(
                    f"The record has the tables of {self.name}, and not its files. Compute it in "
                    "its own chapter, without `published`, `reuse_published` or `prepared`."
                )
            self.folder = self.compute()
        return self.folder / "files"

    @property
    def model(self) -> Path:
        return self.model_folder or self.files / "model"

    @property
    def has_model(self) -> bool:
        """On this machine: the record has no weights."""
        return bool(self.model_folder or (self.folder and (self.folder / "files/model").is_dir()))

    def reference(self) -> dict[str, str]:
        """By which a store finds it again."""
        return {"name": self.name, "key": self.key, "signature": self.signature}

    def csv(self, table: str) -> str:
        if "csv" in self.entry or self.folder is None:
            return str(self.entry["csv"][table])
        return (self.folder / f"{table}.csv").read_bytes().decode()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.reference() == other.reference()

    def __hash__(self) -> int:
        return hash(self.key)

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
