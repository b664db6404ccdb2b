"""A table's header and columns. Where a file could be read in two ways, the user is asked."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from onevec.data import formats
from onevec.data.formats import Cells, Rows, column_name
from onevec.data.readers import read_lines, suffix_of
from onevec.errors import OnevecError

TABLE_SUFFIXES = (".tsv", ".csv", ".xlsx", *formats.RECORDS)
TEXT_NAMES = ("text", "sentence", "texts", "sentences")
LABEL_NAMES = ("label", "class", "category")
PAIR_NAMES = (("source", "target"), ("src", "tgt"), ("text", "translation"))
ENGLISH_NAMES = ("en", "eng", "english")
HEADER_ROWS, SAMPLE_ROWS, TITLE_ROWS = 20, 200, 3

_USUAL = {*TEXT_NAMES, *LABEL_NAMES, *ENGLISH_NAMES, *sum(PAIR_NAMES, ()), "id"}
_WORD = re.compile(r"[^\W\d][\w-]*")
_ID = re.compile(r"[\w.:#/-]*\d[\w.:#/-]*", re.ASCII)
_CREDIT = re.compile(r"^CC[- ]?(BY|0)\b|Attribution:")


class Reading(NamedTuple):
    """What the user has said of a file. None: it is worked out, if it can be."""

    encoding: str = "utf-8-sig"
    header: int | None = None  # its line; 0: there is none
    quoted: bool | None = None
    member: str = ""  # of a zip archive, or a workbook's sheet
    separator: str | None = None


def _filled(cells: Cells) -> list[str]:
    return [cell.strip() for cell in cells if cell and cell.strip()]


def _width(cells: Cells) -> int:
    return max((n for n, cell in enumerate(cells, start=1) if cell != ""), default=0)


def _mostly(truths: Sequence[Any]) -> bool:
    return 2 * sum(map(bool, truths)) > len(truths)


def is_table(path: Path, reading: Reading) -> bool:
    """By its name, or since most of its lines have a tab."""
    if suffix_of(path, reading.member) in TABLE_SUFFIXES:
        return True
    lines = islice(read_lines(path, reading.encoding, reading.member), SAMPLE_ROWS)
    return _mostly(["\t" in line.strip() for line in lines if line.strip()])


class Table:
    """`wanted` are columns that will be asked for. Unless `exact`, a doubtful header is one."""

    def __init__(
        self, path: Path, reading: Reading, wanted: Sequence[str | int] = (), exact: bool = True
    ) -> None:
        self.path, self.reading, self.suffix = path, reading, suffix_of(path, reading.member)
        self.wanted = {column_name(name) for name in wanted if isinstance(name, str)}
        self.separator, self.quoted = "\t", False
        if self.suffix not in (".xlsx", *formats.RECORDS):
            self.separator = reading.separator or self._separator()
            self.quoted = self._is_quoted() if reading.quoted is None else reading.quoted
        head = list(islice(self._all_rows(), SAMPLE_ROWS))
        self.header = 0 if self.suffix in formats.RECORDS else self._header(head, exact)
        self.names = [column_name(c or "") for n, row in head if n == self.header for c in row]
        self.sample = [cells for n, cells in head if n > self.header and _filled(cells)]
        widths = Counter(map(len, self.sample)).most_common(1)
        self.width = len(self.names) or (widths[0][0] if widths else 0)

    def _lines(self) -> Iterator[str]:
        return read_lines(self.path, self.reading.encoding, self.reading.member)

    def _split(self, separator: str, quoted: bool) -> Rows:
        if quoted:
            return formats.quoted_rows(self._lines(), separator, self.path)
        return formats.raw_rows(self._lines(), separator)

    def _all_rows(self) -> Rows:
        if self.suffix == ".xlsx":
            return formats.sheet_rows(self.path, self.reading.member)
        if read := formats.RECORDS.get(self.suffix):
            return formats.record_rows(read(self.path, self.reading.encoding, self.reading.member))
        return self._split(self.separator, self.quoted)

    def _is_named(self, cells: Cells) -> bool:
        names = {column_name(cell) for cell in _filled(cells)}
        found = bool(names & _USUAL or (self.wanted and self.wanted <= names))
        return found and not any(name.isdecimal() for name in names)

    def _separator(self) -> str:
        """The one that shows a header of several columns, or else that parts most rows alike."""
        found = []
        for separator in "\t;,|":
            rows: list[Cells] = []
            with suppress(OnevecError):  # whatever is wrong is reported when the rows are read
                parted = islice(self._split(separator, separator != "\t"), SAMPLE_ROWS)
                rows.extend(cells for _, cells in parted if _filled(cells))
            header = next(filter(self._is_named, rows[:HEADER_ROWS]), [])
            if len(header) == 1 and header is rows[0]:
                break  # one column, whose commas are text
            width, alike = [*Counter(map(len, rows)).most_common(1), (0, 0)][0]
            if len(header) > 1 or (width > 1 and 2 * alike > len(rows)):
                found.append((len(header) > 1, separator == "\t", alike, separator))
        return max(found, key=lambda each: each[:3])[-1] if found else "\t"

    def _is_quoted(self) -> bool:
        """Tabs part either plain text, or cells that a spreadsheet has quoted."""
        if self.separator != "\t":
            return self.separator in ";,|"
        if not any('"' in line for line in self._lines()):
            return False
        shapes = []
        for quoted in (False, True):
            try:
                shapes.append(Counter(len(c) for _, c in self._split("\t", quoted) if _filled(c)))
            except OnevecError:
                return False
        raw, parsed = shapes
        if self.suffix == ".csv" or len(parsed) < len(raw):
            return True
        if raw.total() == parsed.total():
            first = next(line for line in self._lines() if "\t" in line or '"' in line)
            return all(re.fullmatch(r'"[\w -]*"', cell) for cell in first.split("\t"))
        if len(parsed) > len(raw):
            return False
        numbers = enumerate((number for number, _ in self._split("\t", True)), start=1)
        line = next((row - 1 for row, number in numbers if row != number), parsed.total())
        raise OnevecError(
            f"{self.path}, line {line}: a quotation mark may open a cell that spans lines, or may "
            "be text. Give --quoted or --no-quoted, or `quoted` in a params file."
        )

    def _header(self, head: list[tuple[int, Cells]], exact: bool) -> int:
        if self.reading.header is not None:
            return self.reading.header
        rows = [(number, cells) for number, cells in head if _filled(cells)]
        several = _mostly([len(_filled(cells)) > 1 for _, cells in rows])
        for place, (number, cells) in enumerate(rows[:HEADER_ROWS]):
            rest = [row for _, row in rows[place + 1 :]]
            titled = several and all(_width(row) < _width(cells) for _, row in rows[:place])
            if several and len(_filled(cells)) < 2 and not self._is_named(cells):
                continue
            parted = place <= TITLE_ROWS and rows[place - 1][0] < number - 1
            if self._is_named(cells) or ((titled or not place) and _heads_ids(cells, rest)):
                if not place or titled or parted:
                    return number
                raise self._doubt(number, cells)
            words = [all(map(_WORD.fullmatch, _filled(row))) for row in (cells, *rest)]
            if (titled or not place) and rest and words[0] and not _mostly(words[1:]):
                if any(self._is_named(row) for row in rest[:TITLE_ROWS]):
                    continue
                if exact:
                    raise self._doubt(number, cells)
                return number
        return 0

    def _doubt(self, number: int, cells: Cells) -> OnevecError:
        return OnevecError(
            f"{self.path}, line {number}: {', '.join(_filled(cells))[:60]!r} may be the header, or "
            f"a row. Give --header {number} or --header 0, or `header` in a params file."
        )

    def label(self, place: int) -> str:
        """How the user can name a column."""
        return (self.names[place] if self.names else "") or str(place + 1)

    def listing(self) -> str:
        return f"Its columns are {', '.join(map(self.label, range(self.width))) or 'none'}."

    def place(self, column: str | int) -> int:
        name = column_name(str(column))
        if self.names.count(name) > 1:
            raise OnevecError(f"{self.path} has two columns named {name!r}.")
        if name in self.names and isinstance(column, str):
            return self.names.index(name)
        if name.isdecimal() and 1 <= int(name) <= (self.width or int(name)):
            return int(name) - 1
        counting = " They count from 1." * name.isdecimal()
        raise OnevecError(f"{self.path} has no column {column}. {self.listing()}{counting}")

    def holds_sentences(self, place: int) -> bool:
        """Not ids, credits or one language's code, as the exports of Tatoeba and Anki have."""
        cells = _filled([row[place] for row in self.sample if place < len(row)])
        if self.label(place) in TEXT_NAMES or not self.sample:
            return True
        code = len(cells) > 2 and len(set(cells)) == 1 and re.fullmatch("[a-z]{2,3}", cells[0])
        credit = _mostly([_CREDIT.search(cell) for cell in cells])
        named = re.fullmatch(r"(\w+_)?(id|idx|index)", self.label(place))
        return not (all(map(_ID.fullmatch, cells)) or code or credit or named)

    def sentence_places(self, columns: Sequence[str | int] = ()) -> list[int]:
        """Those of `columns` or, with none, all that hold sentences."""
        for column in columns:
            if not self.holds_sentences(self.place(column)):
                raise OnevecError(
                    f"{self.path}: column {column} holds ids or credits, and no sentences. "
                    + self.listing()
                )
        unlabelled = (n for n in range(self.width) if self.label(n) not in LABEL_NAMES)
        return [*map(self.place, columns)] or [*filter(self.holds_sentences, unlabelled)]

    def rows(self, places: Sequence[int], keep_empty: bool = False) -> Iterator[list[str]]:
        for number, cells in self._all_rows():
            if number <= self.header:
                continue
            if not _filled(cells) and None not in cells:
                yield from [[""] * len(places)] * keep_empty
            elif len(cells) <= max(places) or _filled(cells[self.width :]):
                raise OnevecError(
                    f"{self.path}, line {number}: {len(cells)} fields parted by "
                    f"{self.separator!r}, where {self.width} were expected."
                )
            elif missing := [place for place in places if cells[place] is None]:
                raise OnevecError(
                    f"{self.path}, line {number}: no text in {self.label(missing[0])}."
                )
            else:
                yield [str(cells[place]).strip() for place in places]


def _heads_ids(cells: Cells, rest: list[Cells]) -> bool:
    """Whether a column has numbers in every row but this one."""
    columns = (_filled([row[n] for row in rest if n < len(row)]) for n in range(len(cells)))
    numbered = [len(column) > 1 and all(map(str.isdecimal, column)) for column in columns]
    return any(ids and not _ID.fullmatch(c or "") for ids, c in zip(numbered, cells, strict=True))


def read_table(
    path: Path, columns: Sequence[str | int], reading: Reading | None = None
) -> Iterator[list[str]]:
    """These columns, by their names or by their numbers from 1, without the empty rows."""
    table = Table(path, reading or Reading(), columns, exact=False)
    return table.rows([table.place(column) for column in columns])


def chosen_columns(columns: Sequence[str]) -> list[str | int]:
    """As the command line gives them."""
    return [int(column) if column.isdecimal() else column for column in columns]


def text_place(table: Table, column: str | int | None = None) -> int:
    usual = [name for name in TEXT_NAMES if name in table.names][:1]
    places = table.sentence_places(usual if column is None else [column]) or [0] * (not table.width)
    if len(places) != 1:
        raise OnevecError(
            f"{table.path} has no column named text or sentence. {table.listing()} "
            "Choose one with --column."
        )
    return places[0]


def read_sentences(
    path: Path, column: str | None, reading: Reading, exact: bool = True
) -> Iterator[str]:
    """One sentence for each line, or for each row under the header. A blank one gives ""."""
    if column is None and not is_table(path, reading):
        return islice(read_lines(path, reading.encoding, reading.member), reading.header, None)
    columns = chosen_columns([] if column is None else [column])
    table = Table(path, reading, columns, exact)
    return (text for (text,) in table.rows([text_place(table, *columns)], keep_empty=True))
