"""Finding the sentences, pairs or labels in a file that the user names on the command line."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from onevec.data.readers import (
    HEADER_SEARCH_LINES,
    JSON_SUFFIXES,
    SEPARATORS,
    has_columns,
    read_lines,
    read_table,
    split_cells,
)
from onevec.errors import OnevecError

TABLE_SUFFIXES = (".tsv", ".csv", *JSON_SUFFIXES)
TEXT_NAMES = ("text", "sentence", "texts", "sentences")
LABEL_NAMES = ("label", "class", "category")
PAIR_NAMES = (("source", "target"), ("src", "tgt"), ("text", "translation"))
_NAME = re.compile(r'[\w-]+|"[\w-]+"')


class Layout(NamedTuple):
    columns: list[str | int]
    separator: str = "\t"


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def _head(path: Path, encoding: str) -> list[str]:
    lines = (line for line in read_lines(path, encoding) if line.strip())
    return list(islice(lines, HEADER_SEARCH_LINES))


def is_tabbed(path: Path, encoding: str) -> bool:
    head = _head(path, encoding)
    return 2 * sum("\t" in line for line in head) > len(head)


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(split_cells([line.rstrip(separator + " ")], separator, False))
        return [cell.strip() for cell in cells]
    except csv.Error:
        return [line]


def _first_row(path: Path, encoding: str) -> tuple[list[str], str]:
    """The first full row, and the separator that parts most rows into equally many cells."""
    head = _head(path, encoding)
    if path.suffix.lower() in JSON_SUFFIXES:
        try:
            return list(json.loads(head[0]).keys()), "\t"
        except (IndexError, ValueError, AttributeError):
            raise OnevecError(f"{path} does not begin with a JSON object.") from None
    found = []
    for separator in SEPARATORS if path.suffix.lower() == ".csv" else "\t":
        rows = [row for line in head if sum(map(bool, row := _cells(line, separator))) > 1]
        for width, count in Counter(map(len, rows)).most_common(1):
            found.append((count, next(row for row in rows if len(row) == width), separator))
    return max(found, key=lambda candidate: candidate[0], default=(0, [], "\t"))[1:]


def chosen_layout(path: Path, columns: Sequence[str], encoding: str) -> Layout:
    """Columns by their names or, in a file with no header, by their numbers."""
    if all(c.isdecimal() and int(c) for c in columns) and path.suffix.lower() not in JSON_SUFFIXES:
        return Layout([*map(int, columns)], _first_row(path, encoding)[1])
    return Layout([*columns])


def usual_column(path: Path, names: Sequence[str], option: str, encoding: str) -> str:
    for name in names:
        if has_columns(path, [name], encoding):
            return name
    start = next(iter(_head(path, encoding)), "")
    raise OnevecError(
        f"{path} has no column named {names[0]} or {names[1]}. It begins with {start[:80]!r}. "
        f"Give {option} a name or, if the file has no header, a number."
    )


def text_layout(path: Path, column: str | None, encoding: str) -> Layout | None:
    """None for a file with one sentence a line."""
    # A spreadsheet saves a table with tabs as .txt.
    if column is None and not is_table(path):
        headed = (has_columns(path, [name], encoding) for name in TEXT_NAMES)
        if not (is_tabbed(path, encoding) and any(headed)):
            return None
    column = column or usual_column(path, TEXT_NAMES, "--column", encoding)
    return chosen_layout(path, [column], encoding)


def pair_layout(path: Path, encoding: str) -> Layout:
    for names in PAIR_NAMES:
        if has_columns(path, names, encoding):
            return Layout([*names])
    cells, separator = _first_row(path, encoding)
    named = path.suffix.lower() in JSON_SUFFIXES or all(_NAME.fullmatch(cell) for cell in cells)
    if len(cells) < 2:
        raise OnevecError(
            f"{path} holds no pairs. Give two columns, parted by tabs unless the name ends in "
            ".csv, or two files that are aligned by line. For unpaired text, use --recipe bivase."
        )
    if len(cells) > 2:
        raise OnevecError(
            f"{path} has {len(cells)} columns. Choose the source and the target, as in "
            + ("--column {} --column {}.".format(*cells[-2:] if named else (1, 2)))
        )
    return Layout([cell.strip('"') for cell in cells]) if named else Layout([1, 2], separator)


def read_sentences(path: Path, column: str | None, encoding: str) -> Iterator[str]:
    """One sentence for each line, or for each row under the header. A blank one gives ""."""
    if (layout := text_layout(path, column, encoding)) is None:
        return read_lines(path, encoding)
    rows = read_table(path, layout.columns, encoding, layout.separator, keep_empty=True)
    return (text for (text,) in rows)
