"""A table's separator, quoting and header. Where they are in doubt, the user is asked."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice, takewhile
from pathlib import Path
from statistics import median
from typing import Any

import regex

from onevec.data.formats import WHOLE_LINES, Cells, Rows, column_name, filled, text_rows
from onevec.errors import OnevecError

HEADER_ROWS, SAMPLE_ROWS, TITLE_ROWS = 20, 200, 3
ID, WORD, PHRASE, SENTENCE = "id", "word", "phrase", "sentence"

Lines = Callable[[], Iterator[str]]
Head = list[tuple[int, Cells]]

_KINDS = {
    "": regex.compile(""),
    ID: regex.compile(r"\P{L}*\d\P{L}*|(?=.*(\d|://))[!-~]*[\w/]"),
    WORD: regex.compile(r"[\w-]{1,30}"),
    PHRASE: regex.compile(r"(?!.*[\p{STerm}…][\p{P}\s]*$)(?=.{,60}$)\S+( +\S+){,7}"),
}
_STATEMENT = regex.compile(r"\w\s.*\w[.!][\p{P}]*$")  # no column is named so
_EXPORTS = [  # Leipzig, Tatoeba's sentences and pairs, and Anki. None has a header.
    regex.compile(shape)
    for shape in (
        r"\d+\t(?!\d+$)[^\t]*",
        r"\d+\t[a-z]{3,4}\t[^\t]*",
        r"\d+\t[^\t]*\t\d+\t[^\t]*",
        r"[^\t]*\t[^\t]*\tCC[- ]?(BY|0)\b[^\t]*",
    )
]
# Prose has commas and semicolons too: before a space, or inside a number.
_IN_PROSE = regex.compile(r'"[^"]*"|[,;](?= )|(?<=\d),(?=\d)')


def mostly(truths: Sequence[Any]) -> bool:
    return 2 * sum(map(bool, truths)) > len(truths)


def kind(cell: str | None) -> str:
    text = (cell or "").strip()
    return next((name for name, shape in _KINDS.items() if shape.fullmatch(text)), SENTENCE)


def column(rows: Iterable[Cells], place: int) -> list[str]:
    return filled([row[place] for row in rows if place < len(row)])


def _head(rows: Rows) -> Head:
    head: Head = []
    with suppress(OnevecError):  # whatever is wrong is reported when the rows are read
        head.extend((number, cells) for number, cells in islice(rows, SAMPLE_ROWS) if filled(cells))
    return head


def _named_row(head: Head, names: set[str]) -> int | None:
    """The place of the first row with one of these names, which is no value of its column."""
    for place, (_, cells) in enumerate(head[:HEADER_ROWS]):
        others = [row for _, row in head if row != cells]
        for n, cell in enumerate(cells):
            if column_name(cell or "") in names and (cell or "").strip() not in column(others, n):
                return place
    return None


def find_separator(lines: Lines, path: Path, header: int | None, names: set[str]) -> str:
    heads = {each: _head(text_rows(lines(), each, each != "\t", path)) for each in "\t;,|"}
    shown = [(head[n][0], -len(head[n][1]), each) for each, head in heads.items()
             if (n := _named_row(head, names)) is not None]  # fmt: skip
    if shown and header in (None, min(shown)[0]):
        _, width, separator = min(shown)
        return separator if -width > 1 else WHOLE_LINES
    raw = [line for line in islice(lines(), max(0, (header or 0) - 1), SAMPLE_ROWS) if line.strip()]
    if mostly(["\t" in line for line in raw]):
        return "\t"
    alike, bare = [], []
    for each, head in heads.items():
        rows = [cells for number, cells in head if number >= (header or 0)]
        alike += [each] * (len({*map(len, rows)}) == 1 and len(rows[0]) > 1)
        outside = (_IN_PROSE.sub("", "\n".join(raw)) if rows else "").split("\n")
        bare += [each] * mostly([each in line for line in outside])
    found = [each for each in bare if each in alike] or bare
    if len(found) == 1 or not (found or alike):
        return found[0] if found else WHOLE_LINES
    doubted = (found or alike)[0]
    number, cells = next(row for row in heads[doubted] if len(row[1]) > 1)
    raise OnevecError(
        f"{path}, line {number}: in {doubted.join(map(str, cells))[:60]!r}, {doubted!r} may part "
        f"columns, or may be text. Give --separator {doubted!r} or --separator none, or "
        "`separator` in a params file."
    )


def find_quoting(lines: Lines, path: Path, separator: str, suffix: str) -> bool:
    """CSV has quoted cells. Tabs part either plain text, or cells that a program has quoted."""
    if separator not in ("\t", WHOLE_LINES):
        return separator in (";", ",", "|")
    if not any('"' in line for line in lines()):
        return False

    def rows(quoted: bool) -> Rows:
        return (row for row in text_rows(lines(), separator, quoted, path) if filled(row[1]))

    try:
        parsed, raw = (Counter(len(cells) for _, cells in rows(q)) for q in (True, False))
    except OnevecError:
        return False
    if len(parsed) != len(raw) or (separator == WHOLE_LINES and suffix == ".csv"):
        return len(parsed) <= len(raw)
    if parsed != raw:
        line = next(a[0] for a, b in zip(rows(True), rows(False), strict=False)
                    if len(a[1]) != len(b[1]) or "\n" in "".join(filled(a[1])))  # fmt: skip
        raise OnevecError(
            f"{path}, line {line}: a quotation mark may open a cell that spans lines, or may "
            "be text. Give --quoted or --no-quoted, or `quoted` in a params file."
        )

    def quotes_just(needed: str) -> bool:
        cells = (c for line in lines() for c in line.split(separator) if c not in ("", '""'))
        texts = ((c[0] == '"', c[1:-1] if c[0] == '"' else c) for c in cells if kind(c) != ID)
        return all(quoted == bool(regex.search(needed, text)) for quoted, text in texts)

    return any(map(quotes_just, ["", '["\t]', '[,"\t]']))  # all text, the least, or as Excel


def _is_like(cells: Cells, rest: list[Cells]) -> bool:
    """Numbers stand where the others have them, and no cell is a mere name over longer text."""
    pairs = [(kind(c), [*map(kind, column(rest, n))]) for n, c in enumerate(cells)]
    usual = [(own, Counter(others).most_common(1)[0][0]) for own, others in pairs if others]
    if any((own == ID) != (other == ID) for own, other in usual):
        return False
    is_data = (ID, ID) in usual or any(map(_STATEMENT.search, filled(cells)))
    return is_data or all(own in (other, SENTENCE) for own, other in usual)


def _heads_ids(cells: Cells, rest: list[Cells]) -> bool:
    """A word over a column of ids, or the blank that pandas leaves over its index."""
    heads = (n for n, c in enumerate(cells) if kind(c) == WORD or not (n or c))
    return len(rest) > 1 and any({*map(kind, column(rest, n))} == {ID} for n in heads)


def find_header(head: Head, path: Path, usual: set[str], wanted: set[str], training: bool) -> int:
    """Its line, or 0. `training` text can spare a row, so single words on top are a header."""
    head = [(number, cells) for number, cells in head if filled(cells)]
    lines = ["\t".join(cell or "" for cell in cells) for _, cells in head]
    if not head or any(all(map(shape.fullmatch, lines)) for shape in _EXPORTS):
        return 0
    widths = [max(n for n, cell in enumerate(cells) if filled([cell])) for _, cells in head]
    named = _named_row(head, usual | wanted)
    # A title is one cell, and ends before the table's last column.
    titles = takewhile(
        lambda n: len(filled(head[n][1])) == 1 and widths[n] < median(widths), count()
    )
    place = len([*titles]) if named is None else named
    (number, cells), rest = head[place], [row for _, row in head[place + 1 :]]
    kinds, like = {*map(kind, cells)}, _is_like(cells, rest)
    if named is not None:
        asked = any(column_name(cell) in wanted - usual for cell in filled(cells))
        sure = asked or not like or not kinds & {SENTENCE, ID}
    elif not like:
        sure = _heads_ids(cells, rest) or (training and kinds <= {WORD, ""})
    elif place:  # only a title stands over the rows
        (number, cells), sure = head[place - 1], False
    else:
        return 0
    parted = place <= TITLE_ROWS and head[place - 1][0] < number - 1
    if sure and (parted or all(width < widths[place] for width in widths[:place])):
        return number
    raise OnevecError(
        f"{path}, line {number}: {', '.join(filled(cells))[:60]!r} may be the header, or a row. "
        f"Give --header {number} or --header 0, or `header` in a params file."
    )
