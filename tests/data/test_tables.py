"""Files as people really have them give the rows of the clean file, or name what to say."""

import bz2
import csv
import gzip
import io
import json
import lzma
from xml.sax.saxutils import escape

import openpyxl
import pandas as pd
import pytest

from onevec import OnevecError
from onevec.data import formats, sample
from onevec.data.sources import Source
from onevec.data.tables import Reading, read_sentences
from onevec.tools import corpora

PAIRS = [*sample.table("training")[["hu", "en"]][:28].to_numpy().tolist()]
PAIRS += [['"Menj el - mondta.', '"Go, he said.'], ["=1+1 & <b>", "NA"]]
HUNGARIAN, ENGLISH = map(list, zip(*PAIRS, strict=True))
FRAME = pd.DataFrame(PAIRS, columns=["hu", "en"])
CREDIT = "CC-BY 2.0 (France) Attribution: tatoeba.org #{} (CM) & #2 (CK)"


def lines(pattern):
    return "".join(pattern.format(n=n + 1, hu=hu, en=en) + "\n" for n, (hu, en) in enumerate(PAIRS))


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet(f"Lap{len(book.sheetnames)}")
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(file)
    return file.getvalue()


def tmx():
    unit = '<tu><tuv xml:lang="en-GB"><seg>{}<ph>&lt;br/&gt;</ph></seg></tuv><tuv lang="HU"><seg><hi>{}</hi></seg></tuv></tu>'  # noqa: E501
    units = "".join(unit.format(escape(en), escape(hu)) for hu, en in PAIRS)
    return f'<?xml version="1.0" encoding="UTF-16"?><tmx><header/><body>{units}</body></tmx>'


NESTED = [{"id": n, "translation": {"en": en, "hu": hu}} for n, (hu, en) in enumerate(PAIRS)]
PAIR_FILES = {
    "a.tsv.gz": gzip.compress(lines("{hu}\t{en}").encode()),
    "a.CSV.bz2": bz2.compress(FRAME.to_csv(sep=";").encode()),
    "a.jsonl.xz": lzma.compress("\n".join(map(json.dumps, NESTED)).encode()),
    "a.json": json.dumps(NESTED, indent=1),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    "a.parquet": pd.DataFrame(NESTED).to_parquet(),
    "a.xlsx": workbook(
        [["My pairs"], [], ["ID", "HU", "EN"], *([n, *p] for n, p in enumerate(PAIRS))]
    ),
    "gaps.xlsx": workbook([[], ["hu", "en"], *PAIRS[:5], [], [None, None], *PAIRS[5:]]),
    "notes.csv": FRAME.assign(remarks="Checked twice.").to_csv(index=False),
    "array.jsonl": json.dumps(NESTED),
    "a.tmx": tmx().encode("utf-16"),
    "tatoeba.tsv": lines("{n}\t{hu}\t1{n}\t{en}"),
    "anki.txt": lines("{hu}\t{en}\t" + CREDIT.format("{n}")),
}


@pytest.mark.parametrize("name", PAIR_FILES)
def test_pairs_for_the_command_line_and_for_a_params_file(write, name):
    path = write(name, PAIR_FILES[name])
    (source,) = corpora.pair_sources([path], [], Reading())
    order = -1 if source.languages[0] == corpora.TARGET else 1
    assert [row.texts[::order] for row in source.rows() if any(row.texts)] == PAIRS
    source = Source(format="table", path=str(path), languages=["hu", "en"])
    assert [row.texts for row in source.rows() if any(row.texts)] == PAIRS


SENTENCE_FILES = {
    "a.txt.gz": gzip.compress(lines("{en}").encode()),
    "leipzig-sentences.txt": lines("{n}\t{en}"),
    "tatoeba.tsv": lines("{n}\teng\t{en}"),
    "glue.tsv": "sentence\tlabel\n" + lines("{en}\t1"),
    "strings.json": json.dumps(ENGLISH),
    "a.parquet": pd.DataFrame({"id": range(30), "Text": ENGLISH}).to_parquet(),
    "a.xlsx": workbook([["Reviews"], [], ["Text"], *([text] for text in ENGLISH)]),
    "no header.csv": FRAME["en"].to_csv(index=False, header=False),
    "ids.csv": FRAME["en"].rename("frase").rename_axis("number").to_csv(),
}


@pytest.mark.parametrize("name", SENTENCE_FILES)
def test_sentences_for_the_command_line_and_for_a_params_file(write, name):
    path = write(name, SENTENCE_FILES[name])
    assert list(read_sentences(path, None, Reading())) == ENGLISH
    source = Source(format="text", path=str(path), languages="en")
    assert [text for row in source.rows() for text in row.texts] == ENGLISH


def sentences(path, column=None, **reading):
    return list(read_sentences(path, column, Reading(**reading)))


def test_a_late_row_named_text_is_no_header_unless_it_is_said_to_be(write):
    rows = [*ENGLISH[:9], "Text", *ENGLISH[10:]]
    path = write("a.csv", pd.Series(rows).to_csv(index=False, header=False))
    with pytest.raises(OnevecError, match=r"line 10: 'Text' may be.*--header 10 or --header 0"):
        sentences(path)
    assert sentences(path, header=0) == rows and sentences(path, header=10) == rows[10:]


def test_a_first_row_that_may_be_a_header_is_asked_about(write):
    path = write("a.csv", FRAME["en"].rename("review").to_csv(index=False))
    with pytest.raises(OnevecError, match="--header 1 or --header 0"):
        sentences(path)
    assert sentences(path, "review") == sentences(path, header=1) == ENGLISH


def test_a_column_by_its_number_under_a_header(write):
    path = write("a.csv", FRAME["en"].rename("text").rename_axis("id").to_csv())
    assert sentences(path, "2") == ENGLISH
    for column, message in [("0", "count from 1"), ("1", "holds ids"), ("3", "are id, text")]:
        with pytest.raises(OnevecError, match=message):
            sentences(path, column)


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
def test_a_line_break_in_a_quoted_cell_is_text(write, name, separator):
    rows, file = [*ENGLISH[:3], "One line,\nand another.", *ENGLISH[3:]], io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("id", "text"), *enumerate(rows)])
    assert sentences(write(name, file.getvalue())) == rows


def test_a_tsv_that_reads_well_both_ways_is_asked_about(write):
    path = write("a.tsv", 'id\ttext\n1\tFirst one.\n2\t"A line\n3\tand a tab"\n4\tLast one.\n')
    with pytest.raises(OnevecError, match=r"line 3: .*--quoted or --no-quoted"):
        sentences(path)
    assert sentences(path, quoted=True) == ["First one.", "A line\n3\tand a tab", "Last one."]
    assert sentences(path, quoted=False) == ["First one.", '"A line', 'and a tab"', "Last one."]


def test_labels_are_not_taken_for_missing_sentences(write):
    with pytest.raises(OnevecError, match="no column named text"):
        sentences(write("a.csv", "id,label\n1,good\n2,bad\n"))


def test_two_columns_of_sentences_or_two_sheets_are_asked_about(write):
    with pytest.raises(OnevecError, match=r"columns are 1, 2, 3\. Choose one with --column"):
        sentences(write("anki.txt", PAIR_FILES["anki.txt"]))
    path = write("a.xlsx", workbook([["text"], ["Egy."]], [["text"], ["Kettő."], [7]]))
    with pytest.raises(OnevecError, match=r"sheets Lap1, Lap2\. Name one with --sheet"):
        sentences(path)
    assert sentences(path, member="Lap2") == ["Kettő.", "7"]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.tmx", "a.json", "a.jsonl", "a.txt.xz"])
def test_a_damaged_file_is_named(write, name):
    with pytest.raises(OnevecError, match=name):
        sentences(write(name, "[not what its name says"))


@pytest.mark.parametrize("name", ["a.xlsx", "a.json"])
def test_a_file_that_is_read_whole_has_a_limit(write, monkeypatch, name):
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 500)
    with pytest.raises(OnevecError, match="Save it as CSV"):
        sentences(write(name, PAIR_FILES[name]))
