"""A file as a table, and the choice of its columns."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from onevec.data import formats, layout
from onevec.data.formats import WHOLE_LINES, Rows, column_name, filled
from onevec.data.layout import SAMPLE_ROWS, mostly
from onevec.data.readers import read_lines, suffix_of
from onevec.errors import OnevecError

TABLE_SUFFIXES = (".tsv", ".csv", ".xlsx", *formats.RECORDS)
TEXT_NAMES = ("text", "sentence", "texts", "sentences")
LABEL_NAMES = ("label", "class", "category")
PAIR_NAMES = (("source", "target"), ("src", "tgt"), ("text", "translation"))
ENGLISH_NAMES = ("en", "eng", "english")

_USUAL = {*TEXT_NAMES, *LABEL_NAMES, *ENGLISH_NAMES, *sum(PAIR_NAMES, ()), "id", "query"}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "none": WHOLE_LINES}
_CREDIT = re.compile(r"^CC[- ]?(BY|0)\b|Attribution:")
Row = TypeVar("Row")


class Reading(NamedTuple):
    """What the user has said of a file. None: it is worked out, if it can be."""

    encoding: str = "utf-8-sig"
    header: int | None = None  # its line; 0: there is none
    quoted: bool | None = None
    member: str = ""  # of a zip archive, or a workbook's sheet
    separator: str | None = None


def is_table(path: Path, reading: Reading) -> bool:
    """By its name, by a given separator, or since most of its lines have a tab."""
    if suffix_of(path, reading.member) in TABLE_SUFFIXES:
        return True
    if reading.separator:
        return reading.separator != "none"
    lines = islice(read_lines(path, reading.encoding, reading.member), SAMPLE_ROWS)
    return mostly(["\t" in line.strip() for line in lines if line.strip()])


def shared_reading(paths: Sequence[Path], reading: Reading) -> list[Reading]:
    """One set of flags for several files. Beside a table, plain text takes only the encoding."""
    plain = Reading(reading.encoding)
    tables = [suffix_of(path) == ".zip" or is_table(path, plain) for path in paths]
    return [reading if table or not any(tables) else plain for table in tables]


def announced(rows: Iterator[Row], how: str) -> Iterator[Row]:
    """After the last row, say how the file was read."""
    count = 0
    for count, row in enumerate(rows, start=1):  # noqa: B007
        yield row
    print(f"Read {how}, {count:,} row{'s' * (count != 1)}.", file=sys.stderr, flush=True)


def under(header: int | None) -> str:
    return f"header in line {header}" if header else "no header"


class Table:
    """`wanted` are columns that will be asked for, and so show where the header is."""

    def __init__(
        self, path: Path, reading: Reading, wanted: Sequence[str | int] = (), training: bool = False
    ) -> None:
        self.path, self.reading, self.suffix = path, reading, suffix_of(path, reading.member)
        names = {column_name(name) for name in wanted if isinstance(name, str)}
        self.separator, self.quoted, header = "", False, reading.header
        if self.suffix in formats.RECORDS:
            header = 0
        elif self.suffix != ".xlsx":
            given = _SEPARATORS.get(reading.separator or "", reading.separator)
            self.separator = given or layout.find_separator(
                self._lines, path, header, _USUAL | names
            )
            self.quoted = bool(reading.quoted) or (
                reading.quoted is None
                and layout.find_quoting(self._lines, path, self.separator, self.suffix)
            )
        head = list(islice(self._all_rows(), (header or 0) + SAMPLE_ROWS))
        if header is None:
            header = layout.find_header(head, path, _USUAL, names, training)
        self.header = header
        self.titles = [(cell or "").strip() for n, row in head if n == header for cell in row]
        if header and not any(self.titles):
            raise OnevecError(f"{path} has no row at line {header}, which is given as its header.")
        self.sample = [cells for n, cells in head if n > header and filled(cells)]
        widths = Counter(map(len, self.sample)).most_common(1)
        if reading.header and len(self.titles) == 1 and widths and widths[0][0] > 1:
            self.titles = []  # a title, which names no column
        self.width = len(self.titles) or (widths[0][0] if widths else 0)
        self.names = [column_name(title) for title in self.titles]

    def _lines(self) -> Iterator[str]:
        return read_lines(self.path, self.reading.encoding, self.reading.member)

    def _all_rows(self) -> Rows:
        if self.suffix == ".xlsx":
            return formats.sheet_rows(self.path, self.reading.member)
        if self.suffix in formats.RECORDS:
            return formats.record_rows(self.path, self.reading.encoding, self.reading.member)
        return formats.text_rows(self._lines(), self.separator, self.quoted, self.path)

    def label(self, place: int) -> str:
        """How the user can name a column."""
        return (self.titles[place] if self.titles else "") or str(place + 1)

    def listing(self) -> str:
        return f"Its columns are {', '.join(map(self.label, range(self.width))) or 'none'}."

    def how(self, places: Sequence[int], joiner: str = " and ") -> str:
        columns = joiner.join(f"column {self.label(place)}" for place in places)
        columns = "whole lines" if self.separator == WHOLE_LINES and not self.titles else columns
        header = "" if self.suffix in formats.RECORDS else f", {under(self.header)}"
        return f"{self.path}: {columns}{header}"

    def matching(self, name: str) -> list[int]:
        """A name may leave out the path of a nested key, or the region of a TMX language."""
        name, region = column_name(name), "(_.*)?" * (self.suffix == ".tmx")
        path = r"(.*\.)?" * (self.suffix in formats.RECORDS)
        short = re.compile(path + re.escape(name) + region)
        exact = [n for n, own in enumerate(self.names) if own == name]
        return exact or [n for n, own in enumerate(self.names) if short.fullmatch(own)]

    def usual(self, names: Sequence[str]) -> str | None:
        return next(filter(self.matching, names), None)

    def place(self, column: str | int) -> int:
        name = str(column)
        numbered = name.isdecimal() and 1 <= int(name) <= (self.width or int(name))
        found = [] if numbered and isinstance(column, int) else self.matching(name)
        if len(found) > 1:
            raise OnevecError(
                f"{self.path} has two columns named {name!r}. {self.listing()} "
                "Choose one with --column."
            )
        if found or numbered:
            return found[0] if found else int(name) - 1
        counting = " They count from 1." * name.isdecimal()
        raise OnevecError(f"{self.path} has no column {column}. {self.listing()}{counting}")

    def _holds_sentences(self, place: int) -> bool:
        """Not labels, ids, credits or languages' codes, as the exports of Tatoeba and Anki have."""
        cells, name = layout.column(self.sample, place), column_name(self.label(place))
        if name in TEXT_NAMES or self.suffix == ".tmx" or not self.sample:
            return True
        one_code = len(cells) > 2 and len(set(cells)) == 1
        tatoeba = (place, self.width, self.header) == (1, 3, 0) and not self._holds_sentences(0)
        codes = (one_code or tatoeba) and all(re.fullmatch("[a-z]{2,4}", c) for c in cells)
        named = re.fullmatch(r"(.*[_.])?(id|idx|index)", name) and " " not in "".join(cells)
        ids = named or all(layout.kind(cell) == layout.ID for cell in cells)
        return not (name in LABEL_NAMES or ids or codes or mostly([*map(_CREDIT.search, cells)]))

    def sentence_places(self) -> list[int]:
        return [*filter(self._holds_sentences, range(self.width))]

    def text_place(self, column: str | int | None = None) -> int:
        if (column := self.usual(TEXT_NAMES) if column is None else column) is not None:
            return self.place(column)
        places = self.sentence_places() or [0] * (not self.width or self.separator == WHOLE_LINES)
        if len(places) != 1:
            raise OnevecError(
                f"{self.path} has no column named text or sentence. {self.listing()} "
                "Choose one with --column."
            )
        return places[0]

    def rows(self, places: Sequence[int], keep_empty: bool = False) -> Iterator[list[str]]:
        # A separator may end each line, the header's too, with no column after it.
        least = max([*places, *(n for n, title in enumerate(self.titles) if title)]) + 1
        least = least if self.titles else self.width
        for number, cells in self._all_rows():
            if number <= self.header:
                continue
            if not filled(cells) and None not in cells:
                yield from [[""] * len(places)] * keep_empty
            elif len(cells) < least or filled(cells[self.width :]):
                raise OnevecError(
                    f"{self.path}, line {number}: {len(cells)} fields parted by "
                    f"{self.separator!r}, where {self.width} were expected. Mend the line, or "
                    "give --separator or --header."
                )
            elif missing := [place for place in places if cells[place] is None]:
                raise OnevecError(
                    f"{self.path}, line {number}: no text in {self.label(missing[0])}."
                )
            else:
                yield [str(cells[place]).strip() for place in places]

    def read(self, places: Sequence[int]) -> Iterator[list[str]]:
        """For a user's file: every row, empty ones too, and then a line on how it was read."""
        return announced(self.rows(places, keep_empty=True), self.how(places))


def read_table(
    path: Path, columns: Sequence[str | int], reading: Reading | None = None
) -> Iterator[list[str]]:
    """These columns, by their names or by their numbers from 1, without the empty rows."""
    table = Table(path, reading or Reading(), columns, training=True)
    return table.rows([table.place(column) for column in columns])


def chosen_columns(columns: Sequence[str]) -> list[str | int]:
    """As the command line gives them."""
    return [int(column) if column.isdecimal() else column for column in columns]


def sentences_of(
    path: Path, column: str | None, reading: Reading, training: bool = False
) -> tuple[Iterator[str], str]:
    """One sentence for each line or row under the header, and how they are read."""
    if column is None and not is_table(path, reading):
        lines = islice(read_lines(path, reading.encoding, reading.member), reading.header, None)
        return lines, f"{path}: whole lines, {under(reading.header)}"
    columns = chosen_columns([] if column is None else [column])
    table = Table(path, reading, columns, training)
    places = [table.text_place(*columns)]
    return (text for (text,) in table.rows(places, keep_empty=True)), table.how(places)


def read_sentences(path: Path, column: str | None, reading: Reading) -> Iterator[str]:
    return announced(*sentences_of(path, column, reading))
