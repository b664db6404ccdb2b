import csv
import io
import json
import tracemalloc

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

import onevec
from onevec.data.tables import Reading, read_sentences
from onevec.tools import encoding

ROWS = [
    '"Well," she said; "no."',
    "NA",
    "null",
    "1.0",
    "",
    "one\u2028two\x85three\x0cfour",
    "<script>$x$ =1+1",
    "Ma esik az eső, és fúj a szél.",
]
LINES = "\n".join(ROWS)


def table(header, separator, **options):
    text = io.StringIO()
    rows = [[n if row else "", row][-len(header) :] for n, row in enumerate(ROWS)]
    csv.writer(text, delimiter=separator, **options).writerows([header, *rows])
    return text.getvalue()


FILES = {
    "plain.txt": LINES + "\n",
    "no final newline.txt": LINES,
    "árvíz tűrő/BOM and CRLF.TXT": "\ufeff" + LINES.replace("\n", "\r\n") + "\r\n",
    "commas.csv": table(["id", "text"], ","),
    "semicolons.CSV": "\ufeffMy corpus\r\n\r\n" + table(["ID", "Sentence"], ";"),
    "quoted.csv": table(["id", "text"], ",", quoting=csv.QUOTE_ALL),
    "one column.csv": table(["text"], ","),
    "one column, semicolon locale.csv": table(["TEXT"], ";"),
    "raw.tsv": "id\ttext\n" + "".join(f"7\t{row}\n" for row in ROWS),
    "from a spreadsheet.txt": table(["id", "Text"], "\t"),
    "lines.jsonl": "".join(json.dumps({"Text": row}, ensure_ascii=False) + "\n" for row in ROWS),
    "gaps.jsonl": "".join(json.dumps({"text": row}) * bool(row) + "\n" for row in ROWS),
}


@pytest.mark.parametrize("name", FILES)
def test_row_i_of_the_output_is_row_i_of_the_input(command, model, write, monkeypatch, name):
    monkeypatch.setattr(encoding, "CHUNK_CHARACTERS", 100)
    path = write(name, FILES[name])
    assert list(read_sentences(path, None, Reading())) == ROWS
    code, out, _ = command("encode", path, "--output", "é é/out.npy", "--model", "tiny")
    assert code == 0 and "(8, 32)" in out and "vector: 1." in out
    vectors = np.load("é é/out.npy")
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, model.encode(ROWS), atol=1e-5)


@pytest.mark.parametrize(("name", "separator"), [("a.tsv", "\t"), ("a.csv", ";"), ("a.txt", "\t")])
def test_a_column_by_its_number(write, name, separator):
    path = write(name, f"1{separator}Yes, now.\n2{separator}No.\n3{separator}Never.")
    assert list(read_sentences(path, "2", Reading())) == ["Yes, now.", "No.", "Never."]


def test_an_empty_file_gives_no_rows(command, model, write):
    assert command("encode", write("a.txt", ""), "--output", "a.npy", "--model", "tiny")[0] == 0
    assert np.load("a.npy").shape == (0, 32)


def test_one_warning_names_the_cut_sentences_of_all_chunks(model, monkeypatch, tmp_path):
    monkeypatch.setattr(encoding, "CHUNK_CHARACTERS", 100)
    with pytest.warns(onevec.TruncationWarning, match="^3 .*: row 1, row 3, row 5") as caught:
        encoding.encode_to_file(model, ["long " * 99, "short"] * 3, tmp_path / "a.npy")
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.txt", b"fine\n" * 5000 + "esős".encode("cp1250"), [], "--encoding"),
        ("a.txt", "fine".encode("utf-16-le"), [], "--encoding"),
        ("a.txt", "fine", ["--encoding", "klingon"], "unknown encoding"),
        ("a.txt", "fine\n" + "x" * 100_001, [], "line 2: longer than 100,000"),
        ("a.csv", "id,words,more\n1,fine,too", [], "--column"),
        (
            "a.csv",
            "id,text\n1,fine",
            ["--column", "words"],
            "no column words. Its columns are id, text",
        ),
        ("a.csv", "id,text\n1,fine\n2,one,two", [], "line 3"),
        ("a.jsonl", '{"text": "fine"}\n{"text": ["a"]}', [], "line 2"),
        ("a.txt", "fine", ["--model", "tiny/missing"], "no model folder"),
        ("a.txt", "fine", ["--device", "gpu"], "not auto, cpu, cuda"),
        ("a.txt", "fine", ["--output", "a.txt"], ".npy"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_failure_names_its_cause_and_leaves_the_old_output(
    command, model, write, tmp_path, name, content, options, cause
):
    np.save(old := tmp_path / "out.npy", np.ones((2, 3), np.float32))
    path = write(name, content)
    code, _, message = command("encode", path, "--output", old, "--model", "tiny", *options)
    assert code == 1 and cause in message and message.count("\n") == 1
    assert np.load(old).sum() == 6
    assert {file.name for file in tmp_path.iterdir()} == {"out.npy", name, "tiny"}


def test_another_encoding_gives_the_same_vectors(command, model, write):
    path = write("a.txt", "esős".encode("cp1250"))
    command("encode", path, "--output", "a.npy", "--model", "tiny", "--encoding", "cp1250")
    np.testing.assert_allclose(np.load("a.npy"), model.encode(["esős"]), atol=1e-5)


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
def test_a_huge_line_is_refused_without_being_read(write, name):
    path = write(name, b"x" * 30_000_000)
    tracemalloc.start()
    with pytest.raises(onevec.OnevecError, match="longer than"):
        list(read_sentences(path, None, Reading()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


def test_search_without_spelling_ranks_by_cosine_across_chunks(command, model, write, monkeypatch):
    monkeypatch.setattr(encoding, "CHUNK_CHARACTERS", 100)
    _, out, _ = command(
        "search", "NA", write("a.txt", LINES), "--model", "tiny", "--top", 20, "--no-spelling"
    )
    cosines = cosine_similarity(model.encode(["NA"]), model.encode(ROWS))[0]
    expected = [n + 1 for n in np.argsort(-cosines) if ROWS[n]]
    assert [int(line.split("\t")[1]) for line in out.splitlines()] == expected
    assert out.startswith("1.000\t2\tNA\n") and "<script>$x$ =1+1" in out


def test_a_model_that_only_sentence_transformers_knows(command, model, write, tmp_path):
    arguments = "search", "NA", write("a.txt", LINES), "--model", "tiny"
    ours = command(*arguments)[1]
    (tmp_path / "tiny/onevec.json").unlink()
    assert command(*arguments)[1] == ours


def test_the_output_may_not_be_the_input(command, write, tmp_path):
    path = write("a.npy", "A sentence.")
    (tmp_path / "link.npy").symlink_to(path)
    for output in (path, "link.npy"):
        assert "which is the input" in command("encode", path, "--output", output)[2]
    assert path.read_text() == "A sentence."


def test_unit_vectors_keep_their_directions(command, model, write):
    command("encode", write("a.txt", LINES), "--output", "a.npy", "--model", "tiny", "--unit")
    vectors = model.encode(ROWS)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    np.testing.assert_allclose(np.load("a.npy"), vectors / lengths, atol=1e-5)


def test_one_warning_names_the_rows_in_unknown_letters(command, model, write, encoded, monkeypatch):
    monkeypatch.setattr(encoding, "CHUNK_CHARACTERS", 100)
    path = write("a.txt", "rain\n雨\n" * 12)
    with pytest.warns(onevec.AlphabetWarning, match="row 2, row 4, .* row 20 and 2 more") as caught:
        command("encode", path, "--output", "a.npy", "--model", "tiny")
    assert len(caught) == 1 and caught[0].message.rows == list(range(1, 24, 2))


def test_only_an_array_of_vectors_is_replaced(command, model, write, tmp_path):
    arguments = "encode", write("a.txt", "One."), "--output", "a.npy", "--model", "tiny"
    np.save(tmp_path / "a.npy", np.arange(3))
    assert "no earlier output" in command(*arguments)[2] and np.load("a.npy").sum() == 3
    (tmp_path / "a.npy").unlink()
    assert command(*arguments)[0] == command(*arguments)[0] == 0
