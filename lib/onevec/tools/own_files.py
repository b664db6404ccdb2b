"""The user's files in a notebook of `notebooks/use/`: rows in, and a CSV out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML, display

from onevec import markup, places
from onevec.data import tables
from onevec.data.csv_files import write_for_excel
from onevec.data.spelling import foreign_rows
from onevec.data.tables import Reading, Table
from onevec.data.text import key
from onevec.errors import OnevecError
from onevec.files import check_replaces_only
from onevec.models.sentence_model import SentenceModel
from onevec.tools import evaluation_report
from onevec.tools.parameters import Doubts

EXAMPLES = places.USES / "examples"
MAX_ROWS = 200_000
SHOWN_ROWS = 10
# How the notebooks' outputs begin. No other file is replaced.
OPENINGS = (
    "query,rank,row,",
    "margin,cosine,",
    "row,text,label,predicted,",
    "row,text,status,",
    evaluation_report.OPENING,
)


def say(words: str) -> None:
    display(HTML(markup.paragraph(words)))


def note(words: str) -> None:
    display(HTML(markup.paragraph(words, is_note=True)))


def located(name: str) -> Path:
    return places.working_folder() / Path(name).expanduser()


def model_name(name: str) -> str:
    """A model's folder is found as the files are."""
    return str(located(name)) if name != "bundled" and located(name).is_dir() else name


def _for_papermill(message: str, prefix: str) -> str:
    """The readers' advice names the command line's flags."""
    reading = rf'-y "{prefix}reading: {{%s}}"'
    for flag, parameter in {
        r",? or (with )?`\w+` in a params file": "",
        r"--(column|encoding)\b": rf"-p {prefix}\1",
        r"--header (\d+)": reading % r"header: \1",
        r"--separator ('.*?'|none)": reading % r"separator: \1",
        r"--(separator|header)\b": reading % r"\1: …",
        r"--quoted\b": reading % "quoted: true",
        r"--no-quoted\b": reading % "quoted: false",
        r"--sheet\b": reading % "sheet: NAME",
    }.items():
        message = re.sub(flag, parameter, message)
    return message


@dataclass(frozen=True)
class Input:
    """A file's parameters. `prefix` begins their names, in a notebook that reads two files."""

    name: str
    column: str
    encoding: str
    doubts: Doubts
    example: str
    prefix: str = ""

    @property
    def path(self) -> Path:
        return EXAMPLES / self.example if self.name == "bundled" else located(self.name)

    def _reading(self) -> Reading:
        doubts = self.doubts
        return Reading(self.encoding, doubts.header, doubts.quoted, doubts.sheet, doubts.separator)

    def _labelled(self, label: str, required: bool) -> tuple[Iterator[list[str]], str] | None:
        texts, labels = (tables.chosen_columns([n] if n else []) for n in (self.column, label))
        if not (required or tables.is_table(self.path, self._reading())):
            return None
        table = Table(self.path, self._reading(), [*texts, *labels * required])
        if not (required and labels):
            labels = [*filter(table.matching, [label] if label else tables.LABEL_NAMES)]
        if not labels:
            if not required:
                return None
            raise OnevecError(
                f"{self.path} has no column named label or class. {table.listing()} "
                "Choose one with -p label_column."
            )
        places = [table.text_place(*texts), table.place(labels[0])]
        if places[0] == places[1]:
            raise OnevecError(f"{self.path}: the sentences and the labels are the same column.")
        return table.rows(places, keep_empty=True), table.how(places)

    def read(self, label: str | None = None, required: bool = True) -> pd.DataFrame:
        """Every row's `text`, blank ones too, numbered from 1.

        With `label`, a column or "" for the usual one, also its `label`. Unless that is
        `required`, a file without the column has blank labels.
        """
        try:
            if labelled := label is not None and self._labelled(label, required):
                rows, how = labelled
            else:
                texts, how = tables.sentences_of(self.path, self.column or None, self._reading())
                rows = ([text.strip(), ""] for text in texts)
            found = pd.DataFrame(islice(rows, MAX_ROWS + 1), columns=["text", "label"])
        except OnevecError as error:
            raise OnevecError(_for_papermill(str(error), self.prefix)) from None
        if len(found) > MAX_ROWS:
            raise OnevecError(f"{self.path} has over {MAX_ROWS:,} rows. Split it.")
        blank = int((found["text"] == "").sum())
        if blank == len(found):
            raise OnevecError(f"{self.path} has no sentences.")
        example = "the bundled, model-written example " * (self.name == "bundled")
        how = how.replace(str(self.path), self.path.name, 1)
        say(f"Read {example}{how}, {len(found):,} rows. Blank: {blank:,}.")
        found.index = pd.RangeIndex(1, len(found) + 1, name="row")
        return found[["text"]] if label is None else found


def is_readable(encoder: Any, texts: pd.Series) -> np.ndarray:
    """False for a text with no letter or digit, or in letters that the model has not learnt."""
    readable = np.array([bool(key(text)) for text in texts], bool)
    if isinstance(encoder, SentenceModel):
        readable[foreign_rows(encoder.tokenizer, list(texts))] = False
    return readable


def output_path(name: str, *inputs: Input) -> Path:
    """Checked before the work is done."""
    path = located(name)
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise OnevecError(f"`output` is {name}, and must be a file whose name ends in .csv.")
    if path.exists() and any(each.path.exists() and path.samefile(each.path) for each in inputs):
        raise OnevecError(f"`output` is {name}, which is an input. Choose another name.")
    check_replaces_only(path, *(opening.encode("utf-8-sig") for opening in OPENINGS))
    return path


def write(rows: pd.DataFrame, path: Path) -> None:
    write_for_excel(rows, path)
    say(f"Wrote {len(rows):,} rows to {path.name}.")


def preview(rows: Any, most: int = SHOWN_ROWS, digits: int = 2) -> None:
    """A table's first rows, as text and never as markup."""
    table = pd.DataFrame(rows)
    if table.empty:
        say("There are none.")
        return
    display(HTML(markup.table_html(table.head(most), digits)))
    if len(table) > most:
        note(f"{most} of {len(table):,} rows.")
