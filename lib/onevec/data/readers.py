"""Reading lines and tables as people save them. Every reader streams."""

import csv
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from xml.etree import ElementTree

from onevec.errors import OnevecError

MAX_LINE_CHARACTERS = 100_000
HEADER_SEARCH_LINES = 20
SEPARATORS = "\t,;|"
JSON_SUFFIXES = (".jsonl", ".ndjson")
_SPREADSHEET_QUOTED = re.compile(r'"(?:[^"]|"")*""(?:[^"]|"")*"')


class _MissingColumns(OnevecError):
    pass


def read_lines(path: Path, encoding: str = "utf-8-sig", member: str = "") -> Iterator[str]:
    """Lines without their ends. Only LF, CRLF and CR end a line."""
    try:
        with (zipfile.Path(path, member) if member else path).open(encoding=encoding) as file:
            lines = iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), "")
            for number, ended in enumerate(lines, start=1):
                line = ended.removesuffix("\n")
                if len(line) > MAX_LINE_CHARACTERS:
                    raise OnevecError(
                        f"{path}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters. "
                        "Put one sentence on each line."
                    )
                if "\0" in line:
                    raise UnicodeError  # UTF-16 with no BOM, or no text at all
                yield line
    except UnicodeError as error:
        raise OnevecError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or give its "
            "encoding, such as cp1250 or utf-16: --encoding, or `encoding` in a params file."
        ) from error
    except (OSError, LookupError, zipfile.BadZipFile) as error:
        raise OnevecError(f"Cannot read {path}: {error}") from error


def read_aligned(first: Path, second: Path, encoding: str = "utf-8-sig") -> Iterator[list[str]]:
    """Moses-style pairs: line i of one file translates line i of the other."""
    both = zip_longest(read_lines(first, encoding), read_lines(second, encoding))
    for number, (left, right) in enumerate(both, start=1):
        if left is not None and right is not None:
            yield [left, right]
        elif (left or right or "").strip():
            shorter, longer = (first, second) if left is None else (second, first)
            raise OnevecError(
                f"{shorter} ends before line {number} of {longer}. "
                "Paired files need the same number of lines."
            )


def split_cells(lines: Iterable[str], separator: str, quoted: bool) -> Iterator[list[str]]:
    if quoted or separator in ",;|":
        yield from csv.reader((line + "\n" for line in lines), delimiter=separator, strict=True)
        return
    # In a TSV a sentence may open with a quotation mark, so only a spreadsheet's unmistakable
    # quoting (the whole field, with doubled marks inside) is undone.
    for line in lines:
        cells = line.split(separator)
        if '""' in line:
            cells = [
                cell[1:-1].replace('""', '"') if _SPREADSHEET_QUOTED.fullmatch(cell) else cell
                for cell in cells
            ]
        yield cells


def _name(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().strip('"').casefold())


def _find_header(path: Path, head: list[str], names: list[str]) -> tuple[int, str, list[str]]:
    """The header's line index, its separator and its cells. A title may stand above it."""
    wanted = {_name(name) for name in names}
    for index, line in enumerate(head):
        found = [[_name(cell) for cell in line.split(mark)] for mark in SEPARATORS]
        for separator, cells in zip(SEPARATORS, found, strict=True):
            if wanted <= set(cells):
                if repeated := [name for name in wanted if cells.count(name) > 1]:
                    raise OnevecError(f"{path} has two columns named {repeated[0]!r}.")
                return index, separator, cells
    start = next((line for line in head if line.strip()), "")
    raise _MissingColumns(
        f"{path} has no header with the columns {', '.join(names)}. It begins with {start[:80]!r}."
    )


def has_columns(path: Path, names: Sequence[str], encoding: str) -> bool:
    head = list(islice(read_lines(path, encoding), HEADER_SEARCH_LINES))
    try:
        if path.suffix.lower() in JSON_SUFFIXES:
            return next(_read_json_lines(path, head, list(names)), None) is not None
        return bool(_find_header(path, head, list(names)))
    except _MissingColumns:
        return False


def _json_text(value: object) -> str:
    if isinstance(value, list | dict):
        raise ValueError("a field holds no text")
    return "" if value is None else str(value)


def _read_json_lines(
    path: Path, lines: Iterable[str], names: list[str], keep_empty: bool = False
) -> Iterator[list[str]]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            yield from [[""] * len(names)] * keep_empty
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str)
            fields = {_name(name): value for name, value in record.items()}
            yield [_json_text(fields[_name(name)]) for name in names]
        except (ValueError, KeyError, AttributeError, RecursionError) as error:
            raise _MissingColumns(
                f"{path}, line {number}: not a JSON object with text in {', '.join(names)}."
            ) from error


def read_table(
    path: Path,
    columns: Sequence[str | int],
    encoding: str = "utf-8-sig",
    separator: str = "\t",
    member: str = "",
    keep_empty: bool = False,
) -> Iterator[list[str]]:
    """The given columns of a TSV, CSV or JSON Lines file, as text.

    Names are looked up in the header, which also shows the separator. Numbers count from 1, in a
    file with no header whose fields are parted by `separator`.
    """
    lines = read_lines(path, encoding, member)
    names = [column for column in columns if isinstance(column, str)]
    if path.suffix.lower() in JSON_SUFFIXES:
        yield from _read_json_lines(path, lines, [str(column) for column in columns], keep_empty)
        return
    number, quoted = 0, False
    header: list[str] = []
    if names:
        head = list(islice(lines, HEADER_SEARCH_LINES))
        index, separator, header = _find_header(path, head, names)
        quoted = head[index].startswith('"')  # its writer quotes every field
        # A CSV of one column shows no separator, and so its commas are text, quoted or not.
        quoted |= len(header) == 1 and path.suffix.lower() == ".csv"
        number, lines = index + 1, chain(head[index + 1 :], lines)
    places = [header.index(_name(c)) if isinstance(c, str) else c - 1 for c in columns]
    try:
        for cells in split_cells(lines, separator, quoted):
            number += 1
            if not "".join(cells).strip():
                yield from [[""] * len(places)] * keep_empty
                continue
            if len(cells) <= max(places) or (header and "".join(cells[len(header) :]).strip()):
                raise OnevecError(
                    f"{path}, row {number}: {len(cells)} fields parted by {separator!r}, where "
                    f"{len(header) or max(places) + 1} were expected."
                )
            yield [cells[place].strip() for place in places]
    except csv.Error as error:
        raise OnevecError(f"{path}, row {number + 1}: unbalanced quotes ({error}).") from error


def read_novel(path: Path, language: str) -> Iterator[str]:
    """The sentences of a TEI document's body, without the editors' notes."""
    import sentencex

    def own_text(element: ElementTree.Element) -> str:
        inner = (
            ("" if child.tag.endswith("}note") else own_text(child)) + (child.tail or "")
            for child in element
        )
        return (element.text or "") + "".join(inner)

    def paragraphs(element: ElementTree.Element) -> Iterator[str]:
        for child in element:
            if child.tag.endswith("}p"):
                yield " ".join(own_text(child).split())
            elif not child.tag.endswith("}note"):
                yield from paragraphs(child)

    try:
        bodies = ElementTree.parse(path).findall(".//{*}body")
    except (ElementTree.ParseError, OSError) as error:
        raise OnevecError(f"Cannot read {path} as TEI XML: {error}") from error
    for paragraph in chain.from_iterable(map(paragraphs, bodies)):
        yield from (sentence.strip() for sentence in sentencex.segment(language, paragraph))
