"""Each kind of table file as rows of cells, with the line on which each row starts."""

import csv
import html
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from onevec.data.readers import MAX_UNPACKED_BYTES, opened, opened_text, read_lines, suffix_of
from onevec.errors import OnevecError

Cells = list[str | None]  # None: a record has no text under that name
Rows = Iterator[tuple[int, Cells]]
Records = Iterator[tuple[int, Any]]

WHOLE_LINES = "\0"  # a separator that no text has
MAX_COLUMNS = 1000
_SPREADSHEET_QUOTED = re.compile(r'"(?:[^"]|"")*""(?:[^"]|"")*"')
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_CUE = re.compile(r"^.*-->.*(?:\n.+)*", re.MULTILINE)
_CUE_MARKUP = re.compile(r"</?\w[^<>]*>|\{\\[^{}]*\}")


def filled(cells: Cells) -> list[str]:
    return [cell.strip() for cell in cells if cell and cell.strip()]


def text_rows(lines: Iterable[str], separator: str, quoted: bool, path: Path) -> Rows:
    if quoted and len(separator) > 1:
        raise OnevecError(f"{path}: quoted cells need a separator of one character.")
    return _quoted_rows(lines, separator, path) if quoted else _raw_rows(lines, separator)


def _quoted_rows(lines: Iterable[str], separator: str, path: Path) -> Rows:
    reader, start = csv.reader((f"{x}\n" for x in lines), delimiter=separator, strict=True), 1
    try:
        for cells in reader:
            yield start, [*cells]
            start = reader.line_num + 1
    except csv.Error as error:
        raise OnevecError(f"{path}, line {start}: unbalanced quotes ({error}).") from error


def _raw_rows(lines: Iterable[str], separator: str) -> Rows:
    """A sentence may open with a quotation mark, so only unmistakable quoting is undone."""
    for number, line in enumerate(lines, start=1):
        cells = line.split(separator)
        if '""' in line:
            undone = (c[1:-1].replace('""', '"') for c in cells)
            pairs = zip(cells, undone, strict=True)
            cells = [inner if _SPREADSHEET_QUOTED.fullmatch(c) else c for c, inner in pairs]
        yield number, [*cells]


def _text(value: Any) -> str | None:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # spreadsheets and pandas keep whole numbers as floats
    return None if isinstance(value, list | dict | bytes) else str(value)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise OnevecError(
            f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, and its kind is read whole. "
            "Save it as CSV, JSON Lines or Parquet."
        )


def sheet_rows(path: Path, sheet: str) -> Rows:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(part.file_size for part in archive.infolist()))
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False)
                for name in book.sheet_names
            }
    except (CalamineError, OSError, zipfile.BadZipFile) as error:
        raise OnevecError(f"Cannot read {path} as a workbook: {error}") from error
    filled = [name for name in sheets if sheets[name].height] or list(sheets)[:1]
    if sheet not in sheets and (sheet or len(filled) > 1):
        raise OnevecError(
            f"{path} has the sheets {', '.join(filled)}. Name one with --sheet, or with `member` "
            "in a params file."
        )
    chosen = sheets[sheet or filled[0]]
    above, left = chosen.start or (0, 0)  # calamine leaves out the empty rows and columns before
    yield from ((number, []) for number in range(1, above + 1))
    for number, row in enumerate(chosen.to_python(), start=above + 1):
        yield number, [*[""] * left, *map(_text, row)]


def _json_lines(path: Path, encoding: str, member: str = "") -> Records:
    for number, line in enumerate(read_lines(path, encoding, member), start=1):
        try:
            yield number, json.loads(line, parse_int=str, parse_float=str) if line.strip() else None
        except (ValueError, RecursionError) as error:
            raise OnevecError(f"{path}, line {number}: not JSON ({error}).") from error


def json_records(path: Path, encoding: str, member: str = "") -> Records:
    """One array or a record a line, whichever the file has: either goes by the other's name."""
    with opened_text(path, encoding, member) as file:
        start = file.read(1000)
        if not start.lstrip().startswith("["):
            yield from _json_lines(path, encoding, member)
            return
        text = start + file.read(MAX_UNPACKED_BYTES)
    _check_size(path, len(text))
    try:
        yield from enumerate(json.loads(text, parse_int=str, parse_float=str), start=1)
    except (ValueError, RecursionError) as error:
        raise OnevecError(f"{path} is not JSON ({error}).") from error


def parquet_records(path: Path, encoding: str, member: str = "") -> Records:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def flat(table: pa.Table) -> pa.Table:
        return flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table

    try:
        batches = pq.ParquetFile(path).iter_batches(1000)
        rows = (row for batch in batches for row in flat(pa.table(batch)).to_pylist())
        yield from enumerate(rows, start=1)
    except (OSError, ValueError) as error:
        raise OnevecError(f"Cannot read {path} as Parquet: {error}") from error


def _segment(element: ElementTree.Element) -> str:
    """Without the codes that stand for the source document's formatting."""
    inner = ((_segment(part) if part.tag == "hi" else "") + (part.tail or "") for part in element)
    return (element.text or "") + "".join(inner)


def tmx_records(path: Path, encoding: str, member: str = "") -> Records:
    """Each translation unit by language. XML names its own encoding."""
    number, body = 0, None
    try:
        with opened(path, member) as file:
            for event, element in ElementTree.iterparse(file, ("start", "end")):
                body = element if element.tag == "body" else body
                if (event, element.tag) == ("end", "tu") and body is not None:
                    texts = {
                        side.get(_LANGUAGE) or side.get("lang", ""): (
                            "".join(map(_segment, side.findall("seg")))
                        )
                        for side in element.findall("tuv")
                    }
                    yield (number := number + 1), texts
                    body.clear()
    except ElementTree.ParseError as error:
        raise OnevecError(f"Cannot read {path} as TMX: {error}") from error


def subtitle_records(path: Path, encoding: str, member: str = "") -> Records:
    """Each cue's text, on one line and without its markup."""
    import pysubs2

    _check_size(path, path.stat().st_size)
    text, kind = "\n".join(read_lines(path, encoding, member)), suffix_of(path, member)[1:]
    # pysubs2 would take WebVTT's comments, and its cues' names, for text.
    cues = "\n\n".join(_CUE.findall(text)) if kind == "vtt" else text
    events = pysubs2.SSAFile.from_string(cues, kind, keep_html_tags=True)
    if text.strip() not in ("", "WEBVTT") and not events:
        raise OnevecError(f"Cannot read {path} as subtitles: it has no line of times.")
    for number, event in enumerate(events, start=1):
        words = _CUE_MARKUP.sub("", event.text).replace("\\N", " ").split()
        yield number, html.unescape(" ".join(words)) if kind == "vtt" else " ".join(words)


RECORDS = {
    **dict.fromkeys([".srt", ".vtt"], subtitle_records),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], json_records),
    ".parquet": parquet_records,
    ".tmx": tmx_records,
}


def column_name(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().strip('"').casefold())


def _fields(record: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """`{"a": {"b": ...}}` has the field `a.b`, and a bare string the field `text`."""
    if isinstance(record, dict):
        for name, value in record.items():
            yield from _fields(value, f"{path}.{name}" if path else name)
    elif path or record is not None:
        yield path or "text", record


def record_rows(path: Path, encoding: str, member: str = "") -> Rows:
    """A header of all the records' names, as row 0, and then each record under it."""
    suffix, spelt = suffix_of(path, member), dict[str, None]()
    for number, record in RECORDS[suffix](path, encoding, member):
        spelt.update((name, None) for name, _ in _fields(record))
        if len(spelt) > MAX_COLUMNS:
            raise OnevecError(f"{path} has over {MAX_COLUMNS:,} different keys by row {number}.")
        if suffix == ".parquet":  # whose rows all have the same names
            break
    titles: dict[str, str] = {}
    for name in spelt:
        titles.setdefault(column_name(name), name)
    places = {name: list(titles).index(column_name(name)) for name in spelt}
    yield 0, [*titles.values()]
    for number, record in RECORDS[suffix](path, encoding, member):
        # A translation unit need not have every language.
        cells: Cells = ["" if record is None or suffix == ".tmx" else None] * len(titles)
        for name, value in _fields(record):
            if cells[places[name]]:
                raise OnevecError(f"{path}, line {number}: two keys are named {name!r}.")
            cells[places[name]] = _text(value)
        yield number, cells
