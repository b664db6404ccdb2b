import gzip
import json
import os
import zipfile

import datasets
import pytest

from onevec import OnevecError
from onevec.data import readers
from onevec.data.readers import MAX_LINE_CHARACTERS, read_aligned, read_lines
from onevec.data.sources import Row, Source, resolve
from onevec.data.tables import read_table

ROWS = [["Hello, you", "Szia"], ["NA", "1.0"]]


@pytest.mark.parametrize(
    "content",
    [
        "en\thu\nHello, you\tSzia\nNA\t1.0\n",
        "\ufeffen\thu\r\nHello, you\tSzia\r\nNA\t1.0",
        'en,hu\n"Hello, you",Szia\nNA,1.0\n',
        '"en","hu"\n"Hello, you","Szia"\n"NA","1.0"\n',
        '"en"\t"hu"\n"Hello, you"\t"Szia"\n"NA"\t"1.0"\n',
        "EN; Hu \nHello, you;Szia\n;\n\nNA;1.0\n",
        "My corpus\n\nid\thu\ten\n1\tSzia\tHello, you\n2\t1.0\tNA\n",
        "en\thu\t\rHello, you\tSzia\t\rNA\t1.0\t\r",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(write, content):
    assert list(read_table(write("a é.txt", content), ["en", "hu"])) == ROWS


def test_json_lines(write):
    path = write("a.jsonl", '{"En": "Hello, you", "hu": "Szia"}\n\n{"en": "NA", "hu": 1.0}\n')
    assert list(read_table(path, ["en", "hu"])) == ROWS


def test_quotation_marks_in_a_tsv_are_text(write):
    path = write("a.tsv", '"Go, he said.\t"Menj"\n"She said ""no""."\tx\n')
    assert list(read_table(path, [1, 2])) == [['"Go, he said.', '"Menj"'], ['She said "no".', "x"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("en\tde\na\tb\n", "no column hu. Its columns are en, de"),
        ("en,hu\nHello, you,Szia\n", "line 2: 3 fields"),
        ("en\thu\nalone\n", "line 2: 1 fields"),
        ('en,hu\n"open,a\nb,c\n', "unbalanced quotes"),
        ("en,hu,EN\na,b,c\n", "two columns named 'en'"),
        ("en,hu\na,tűz\n".encode("cp1250"), "`encoding`"),
        ("x" * (MAX_LINE_CHARACTERS + 1), "line 1: longer than"),
    ],
    ids=range(7),
)
def test_a_bad_table_names_the_cause(write, content, message):
    with pytest.raises(OnevecError, match=message):
        list(read_table(write("a.csv", content), ["en", "hu"]))


def test_only_line_feeds_and_returns_end_a_line(write):
    assert list(read_lines(write("a", "a\u2028b\x85c\x0cd\ne"))) == ["a\u2028b\x85c\x0cd", "e"]


def test_a_named_encoding_and_a_zip_member(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("in/a.txt", "tűz\n".encode("cp1250"))
    assert list(read_lines(tmp_path / "a.zip", "cp1250", "in/a.txt")) == ["tűz"]


def test_aligned_files_keep_blank_lines_in_step(write):
    rows = read_aligned(write("a", "one\n\nthree\n\n"), write("b", "egy\nkettő\nhárom"))
    assert list(rows) == [["one", "egy"], ["", "kettő"], ["three", "három"]]
    with pytest.raises(OnevecError, match="ends before line 2"):
        list(read_aligned(write("a", "one\ntwo\n"), write("b", "egy\n")))


def test_a_lone_carriage_return_shifts_no_pair(write):
    rows = read_aligned(write("a", "one\rand a half\ntwo\r\n"), write("b", "egy\nkettő\rés fél\n"))
    assert list(rows) == [["one\rand a half", "egy"], ["two", "kettő\rés fél"]]
    assert list(read_lines(write("c", "old\rMac\r"))) == ["old", "Mac"]


def test_a_file_that_unpacks_beyond_reason_a_cut_one_and_a_pipe_are_refused(
    write, monkeypatch, tmp_path
):
    monkeypatch.setattr(readers, "MAX_UNPACKED_BYTES", 10_000)
    packed = gzip.compress(b"a\n" * 1_000_000)
    with pytest.raises(OnevecError, match="unpacks to over 100 times"):
        list(read_lines(write("a.gz", packed)))
    with pytest.raises(OnevecError, match=r"Cannot read .*b\.gz"):
        list(read_lines(write("b.gz", gzip.compress(b"a line\n" * 99)[:-9])))
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OnevecError, match="is not a file"):
        list(read_lines(tmp_path / "pipe"))


def test_scores_may_have_a_decimal_comma(write):
    path = write("a.csv", "en;hu;score\na;b;0,5\nc;d;high\n")
    rows = Source(
        format="table", path=str(path), languages=["en", "hu"], score_column="score"
    ).rows()
    assert next(rows) == Row(["a", "b"], 0.5)
    with pytest.raises(OnevecError, match="'high' is no number"):
        next(rows)


def test_opus_100_by_name_for_any_pairs(write, tmp_path, monkeypatch):
    sources = resolve(["opus-100"], ["hu", "de", "en"])
    assert [(s.path, s.config) for s in sources] == [
        (["Helsinki-NLP/opus-100"], "en-hu"),
        (["Helsinki-NLP/opus-100"], "de-en"),
    ]
    # A local data set of OPUS-100's shape goes through the same `load_dataset` call.
    card = "---\nconfigs:\n- config_name: de-en\n  data_files: de.jsonl\n---\n"
    write("hub/README.md", card)
    write("hub/de.jsonl", json.dumps({"translation": {"en": "Yes.", "de": "Ja."}}))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    local = sources[1].model_copy(update={"path": [str(tmp_path / "hub")]})
    assert list(local.rows()) == [Row(["Ja.", "Yes."])]
    with pytest.raises(OnevecError, match="has no 'fr'"):
        list(local.model_copy(update={"languages": ["fr", "en"]}).rows())
