"""Tables as CSV that a spreadsheet opens safely."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from onevec.files import replacing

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


def write_for_excel(table: pd.DataFrame, path: Path) -> None:
    """Excel needs the BOM to read UTF-8."""
    with replacing(path) as scratch:
        scratch.write_text(csv_text(table), "utf-8-sig", newline="")
