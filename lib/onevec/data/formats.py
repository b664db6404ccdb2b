"""Each kind of table file as rows of cells, with the line on which each row starts."""

import csv
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from onevec.data.readers import MAX_UNPACKED_BYTES, opened, opened_text, read_lines
from onevec.errors import OnevecError

Cells = list[str | None]  # None: a record has no text under that name
Rows = Iterator[tuple[int, Cells]]
Records = Iterator[tuple[int, Any]]

NAMING_RECORDS = 20
_SPREADSHEET_QUOTED = re.compile(r'"(?:[^"]|"")*""(?:[^"]|"")*"')
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def quoted_rows(lines: Iterable[str], separator: str, path: Path) -> Rows:
    reader, start = csv.reader((f"{x}\n" for x in lines), delimiter=separator, strict=True), 1
    try:
        for cells in reader:
            yield start, [*cells]
            start = reader.line_num + 1
    except csv.Error as error:
        raise OnevecError(f"{path}, line {start}: unbalanced quotes ({error}).") from error


def raw_rows(lines: Iterable[str], separator: str) -> Rows:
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
            sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    except (CalamineError, OSError, zipfile.BadZipFile) as error:
        raise OnevecError(f"Cannot read {path} as a workbook: {error}") from error
    filled = [name for name in sheets if sheets[name].height] or list(sheets)[:1]
    if sheet not in sheets and (sheet or len(filled) > 1):
        raise OnevecError(
            f"{path} has the sheets {', '.join(filled)}. Name one with --sheet, or with `member` "
            "in a params file."
        )
    chosen = sheets[sheet or filled[0]]
    first = chosen.start[0] + 1 if chosen.start else 1
    for number, row in enumerate(chosen.to_python(), start=first):
        yield number, [_text(cell) for cell in row]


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
    import pyarrow.parquet as pq

    try:
        batches = pq.ParquetFile(path).iter_batches(1000)
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), start=1)
    except (OSError, ValueError) as error:
        raise OnevecError(f"Cannot read {path} as Parquet: {error}") from error


def _segment(element: ElementTree.Element) -> str:
    """Without the codes that stand for the source document's formatting."""
    inner = ((_segment(part) if part.tag == "hi" else "") + (part.tail or "") for part in element)
    return (element.text or "") + "".join(inner)


def tmx_records(path: Path, encoding: str, member: str = "") -> Records:
    """Each translation unit by language. XML names its own encoding."""
    languages, number, body = dict[str, str](), 0, None
    try:
        with opened(path, member) as file:
            for event, element in ElementTree.iterparse(file, ("start", "end")):
                body = element if element.tag == "body" else body
                if (event, element.tag) == ("end", "tu") and body is not None:
                    texts = {
                        re.split("[-_]", side.get(_LANGUAGE) or side.get("lang", ""))[0].lower(): (
                            "".join(map(_segment, side.findall("seg")))
                        )
                        for side in element.findall("tuv")
                    }
                    languages |= dict.fromkeys(texts, "")
                    yield (number := number + 1), languages | texts
                    body.clear()
    except ElementTree.ParseError as error:
        raise OnevecError(f"Cannot read {path} as TMX: {error}") from error


RECORDS = {
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], json_records),
    ".parquet": parquet_records,
    ".tmx": tmx_records,
}


def column_name(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().strip('"').casefold())


def _fields(record: Any) -> dict[str, str | None]:
    """`{"translation": {"en": ...}}` has the field `en`, and a bare string the field `text`."""
    if not isinstance(record, dict):
        return {"text": _text(record)}
    nested = (inner for inner in record.values() if isinstance(inner, dict))
    pairs = chain(*(inner.items() for inner in nested), record.items())
    return {column_name(name): _text(v) for name, v in pairs if not isinstance(v, dict)}


def record_rows(records: Records) -> Rows:
    """A header of the first records' names, as row 0, and then each record under it."""
    head = list(islice(records, NAMING_RECORDS))
    names = list(
        dict.fromkeys(n for _, record in head if record is not None for n in _fields(record))
    )
    yield 0, [*names]
    for number, record in chain(head, records):
        fields = _fields(record)
        yield number, [""] * len(names) if record is None else [fields.get(n) for n in names]
