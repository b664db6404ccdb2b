"""Files as people really have them give the rows of the clean file, or name what to say."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
from xml.sax.saxutils import escape

import openpyxl
import pandas as pd
import pytest
from xopen import xopen

from onevec import OnevecError
from onevec.data import formats, readers, sample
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
    assert [row.texts for row in source.rows() if any(row.texts)] == PAIRS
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
    assert sentences(path, "1") == sentences(path, "id") == [*map(str, range(len(ENGLISH)))]
    for column, message in [("0", "count from 1"), ("3", "are id, text")]:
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


@pytest.mark.parametrize(
    "name", ["a.xlsx", "a.parquet", "a.tmx", "a.json", "a.jsonl", "a.txt.xz", "a.srt", "a.zip"]
)
def test_a_damaged_file_is_named(write, name):
    with pytest.raises(OnevecError, match=name):
        sentences(write(name, "[not what its name says"))


@pytest.mark.parametrize("name", ["a.xlsx", "a.json"])
def test_a_file_that_is_read_whole_has_a_limit(write, monkeypatch, name):
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 500)
    with pytest.raises(OnevecError, match="Save it as CSV"):
        sentences(write(name, PAIR_FILES[name]))


THREE = ["The soup is cold.", "The bus is late.", "Nobody came back."]
BODY = "\n".join(THREE) + "\n"
SRT = "".join(
    f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n<i>{text.replace(' ', chr(10), 1)}</i>\n\n"
    for n, text in enumerate(THREE, start=1)
)
VTT = "WEBVTT\n\nNOTE a remark\n\n" + re.sub(r"(?m)^(\d)$", r"cue-\1", SRT.replace(",", "."))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("indexed.csv", pd.DataFrame({"Your answer": THREE}).to_csv()),
        ("series.csv", pd.Series(THREE).to_csv()),
        ("queries.csv", "query\n" + BODY),
        ("languages.csv", "".join(f"{text},en\n" for text in THREE)),
        ("tatoeba.tsv", "1\teng\t{}\n2\thun\t{}\n3\tdeu\t{}\n".format(*THREE)),
        ("a.srt", SRT),
        ("a.vtt", VTT),
        ("nested.jsonl", "\n".join(json.dumps({"a": {"b": {"text": t}}}) for t in THREE)),
    ],
    ids=lambda value: value[:12],
)
def test_files_that_need_no_flag(write, name, content):
    assert sentences(write(name, content)) == THREE


def test_commas_in_prose_part_nothing(write):
    lines = ["Sadly, it rained.", "At noon, it stopped.", "We left."]
    path = write("a.csv", "\n".join(lines))
    assert sentences(path) == sentences(path, "1") == lines


@pytest.mark.parametrize(
    ("content", "asked", "answer"),
    [
        ("What you think\n" + BODY, "line 1: 'What you think'.*--header 1", {"header": 1}),
        (
            "4,000 came\n2,500 left\n1,200 sat\n",
            "line 1: .*--separator none",
            {"separator": "none"},
        ),
        ("Well, yes.\nOh, no.\nSo, go.\n", "line 1: .*--separator none", {"separator": "none"}),
        (
            'text\tlabel\n"So.\ta\nAnd so.\tb\nEnd."\ta\n',
            "line 2: .*--no-quoted",
            {"quoted": False},
        ),
    ],
    ids=range(4),
)
def test_a_file_with_two_readings_names_its_line_and_flag(write, content, asked, answer):
    with pytest.raises(OnevecError, match=asked):
        sentences(path := write("a.csv", content))
    rows = [line.split("\t")[0] for line in content.splitlines()[-3:]]
    assert sentences(path, **answer) == rows


def test_a_separator_must_part_every_row_alike(write):
    with pytest.raises(OnevecError, match="line 3: 1 fields"):
        sentences(write("a.csv", "One.,Egy.\nTwo.,Kettő.\nThree.\nFour.,Négy.\n"), "1")


def test_a_title_over_rows_without_a_header_is_asked_about(write):
    path = write("a.csv", "My pairs\n\n" + FRAME.to_csv(index=False, header=False))
    with pytest.raises(OnevecError, match=r"line 1: 'My pairs'.*--header 1 or"):
        sentences(path, "2")
    assert sentences(path, "2", header=1) == ["", *ENGLISH]


def test_a_workbook_counts_from_a1(write):
    path = write(
        "a.xlsx", workbook([[], [None, "en", "hu"], *([None, en, hu] for hu, en in PAIRS)])
    )
    assert sentences(path, "2") == sentences(path, "2", header=2) == ENGLISH


def test_tmx_has_a_column_for_each_whole_code_wherever_it_first_comes(write):
    def unit(*codes):
        sides = (f'<tuv xml:lang="{code}"><seg>In {code}.</seg></tuv>' for code in codes)
        return f"<tu>{''.join(sides)}</tu>"

    units = unit("en", "pt-PT") * 300 + unit("en", "pt-BR", "fr")
    path = write("a.tmx", f"<tmx><body>{units}</body></tmx>")
    assert sentences(path, "pt-BR") == [""] * 300 + ["In pt-BR."]
    assert sentences(path, "fr")[-1] == "In fr." and sentences(path, "PT-pt")[0] == "In pt-PT."
    with pytest.raises(OnevecError, match="are en, pt-PT, pt-BR, fr"):
        sentences(path, "pt")


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_nested_keys_keep_their_path_and_id_may_be_indonesian(write, name):
    rows = pd.DataFrame(
        [{"post": {"text": t, "id": "Ya, benar."}, "by": {"text": "Me."}} for t in THREE]
    )
    content = rows.to_parquet() if "parquet" in name else rows.to_json(orient="records", lines=True)
    with pytest.raises(OnevecError, match=r"post\.text, post\.id, by\.text\. Choose one"):
        sentences(path := write(name, content))
    assert sentences(path, "post.text") == THREE and sentences(path, "id") == ["Ya, benar."] * 3


@pytest.mark.parametrize("suffix", readers.COMPRESSED)
def test_an_archive_is_unpacked_or_gets_one_clear_line(tmp_path, suffix):
    with xopen(path := tmp_path / f"a.csv{suffix}", "wt", threads=0) as file:
        file.write(FRAME["en"].rename("text").to_csv(index=False))
    assert sentences(path) == ENGLISH
    whole = path.read_bytes()
    for damaged in (whole[:-20], whole[:12] + b"\xff" * 99 + whole[111:], b"not packed at all"):
        path.write_bytes(damaged)
        with pytest.raises(OnevecError, match=rf"^Cannot read {path}: .+$"):
            sentences(path)


def test_a_line_says_how_a_file_was_read(write, capsys):
    sentences(path := write("a.csv", "Reviews\n\nid;Text\n1;Good.\n2;Bad.\n"))
    assert capsys.readouterr().err == f"Read {path}: column Text, header in line 3, 2 rows.\n"
