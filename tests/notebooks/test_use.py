"""The notebooks for the user's own files. The tests of the book run them through papermill."""

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest
import tiny
import yaml
from chapters import names_in

from onevec import OnevecError
from onevec.data import sample
from onevec.study import execution, notebooks, project, show
from onevec.tools import own_files

NOTEBOOKS = sorted(project.USES.glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
SENTENCES = sample.table("labelled")


@pytest.fixture
def page(monkeypatch):
    """The HTML that was shown."""
    shown = []
    for module in (show, own_files):
        monkeypatch.setattr(module, "display", lambda html: shown.append(html.data))
    return shown


@pytest.fixture
def use(tmp_path, monkeypatch, page):
    """Runs a notebook's cells as papermill does, with no kernel to start, and gives its CSV."""
    monkeypatch.chdir(tmp_path)

    def use(name, **given):
        use.names = names = {}
        for cell in notebooks.code_cells(project.USES / f"{name}.ipynb"):
            exec(cell.source, names)
            if "parameters" in cell.tags:
                names.update(given)
        return pd.read_csv(names["output"], keep_default_na=False, dtype=str)

    with plt.rc_context():
        yield use
    plt.close("all")


@every_notebook
def test_its_parameter_cell_is_its_manual(notebook, caplog):
    found = papermill.inspect_notebook(notebook)
    _, declared, *later = notebooks.code_cells(notebook)
    assert set(found) == names_in([declared])[1] and not caplog.records
    for parameter in found.values():
        assert parameter["help"] and f"= {parameter['default']}  #" in declared.source
    read, written = names_in(later)
    assert set(found) <= read - written
    assert not any(cell.get("outputs") for cell in nbformat.read(notebook, 4).cells)


def test_each_is_in_the_book():
    parts = yaml.safe_load((project.BOOK / "_toc.yml").read_text("utf-8"))["parts"]
    (listed,) = (part["chapters"] for part in parts if part["caption"] == "Use")
    assert {each["file"] for each in listed} >= {f"use/{path.stem}" for path in NOTEBOOKS}


@every_notebook
def test_its_defaults_run(notebook, use, page):
    assert len(use(notebook.stem)) >= 5
    assert "model-written" in page[0]
    own_files.output_path(use.names["output"])  # a second run may replace it


@every_notebook
def test_a_misspelt_parameter_stops_it_before_it_reads(notebook, use, page):
    with pytest.raises(OnevecError, match=r"no parameter 'modle'\. Did you mean 'model'"):
        use(notebook.stem, modle="bundled")
    assert not page


def test_a_kernel_sees_a_misspelt_parameter_too(tmp_path):
    with pytest.raises(OnevecError, match="Did you mean 'query'"):
        execution.execute(project.USES / "search.ipynb", {"qery": "a"}, tmp_path / "out.ipynb")


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("search", {"top": 0}, "`top` is 0"),
        ("search", {"query": " "}, "`query` is ' '. It is empty"),
        ("search", {"reading": {"heder": 1}}, "`reading.heder`"),
        ("search", {"collection": "lost.txt"}, "Cannot read .*lost.txt"),
        ("search", {"collection": "blank.txt"}, "has no sentences"),
        ("search", {"output": "out.xlsx"}, "ends in .csv"),
        ("search", {"collection": "two.csv", "output": "./two.csv"}, "which is an input"),
        ("search", {"output": "two.csv"}, "no earlier output"),
        ("search", {"query": 1.10}, "-r query TEXT"),
        ("search", {"query": 7}, "-r query TEXT"),
        ("search", {"collection": "sums.csv"}, '-y "reading: {separator: none}"'),
        ("duplicates", {"threshold": 80}, "`threshold` is 80"),
        ("mine_pairs", {"target": "two.csv"}, "Choose one with -p target_column"),
        ("mine_pairs", {"source": "old.txt"}, r"utf-16: -p source_encoding\.$"),
        ("mine_pairs", {"source": "doubt.csv"}, '-y "source_reading: {header: 1}"'),
        ("mine_pairs", {"source": "two.csv", "source_column": 2}, "more than 4 different"),
        ("label", {"examples": "two.csv"}, "-p label_column"),
        ("label", {"examples": "case.csv"}, "differ only in letter case"),
    ],
)
def test_an_error_says_what_to_mend(use, write, name, given, message):
    write("two.csv", "en,hu\nIt rains.,Esik az eső.\n")
    write("old.txt", "Esik az eső.\n".encode("cp1250"))
    write("doubt.csv", "mondat\nEsik az eső.\nSüt a nap.\n")
    write("case.csv", "text,label\nIt rains.,Wet\nIt pours.,wet\n")
    write("sums.csv", "1,000 came\n2,000 left\n")
    write("blank.txt", "\n \n")
    with pytest.raises(OnevecError, match=message):
        use(name, **given)


@pytest.mark.parametrize("name", ["mine_pairs", "duplicates"])
def test_another_model_needs_a_threshold(use, page, name, tokenizer, tmp_path):
    tiny.model(tokenizer).save(tmp_path / "other")
    with pytest.raises(OnevecError, match="other weights"):
        use(name, model="other")
    assert len(use(name, model="other", threshold=0)) > 0
    assert "No scores on public data" in "".join(page)


def test_search_gives_the_files_own_rows(use, write):
    write("my.csv", "id;mondat\n1;Esik az eső.\n;\n3;A vonat késik.\n".encode("cp1250"))
    found = use("search", collection="my.csv", column=2, encoding="cp1250", query="A vonat késik.")
    assert found[["row", "text"]].to_numpy().tolist() == [
        ["3", "A vonat késik."],
        ["1", "Esik az eső."],
    ]


def test_planted_translations_are_mined(use, write, tmp_path):
    rows = SENTENCES.sample(120, random_state=1)
    spanish = ["", *rows["es"][:80], rows["es"].iloc[50].upper()]
    write("es.txt", "\n".join(spanish))
    rows[40:].to_parquet(tmp_path / "en.parquet")
    pairs = use("mine_pairs", source="es.txt", target="en.parquet", target_column="en")
    right = len(pairs.merge(rows, left_on=["source", "target"], right_on=["es", "en"]))
    assert right >= 20 and right >= 0.6 * len(pairs)  # of 40; chance would find none
    assert [spanish[int(row) - 1] for row in pairs["source_row"]] == list(pairs["source"])
    assert len(use.names["sides"]["source"]) == 80


def test_no_pair_passing_gives_an_empty_table(use):
    assert use("mine_pairs", threshold=100).shape == (0, 6)


def test_labels_cross_languages_and_every_row_is_written(use, write, tmp_path):
    rows = SENTENCES.query("topic in ('food', 'politics')")
    rows[::2][["en", "topic"]].to_excel(tmp_path / "en.xlsx", index=False)
    write("hu.txt", "\n".join(["", *rows["hu"][1::2]]))
    found = use(
        "label", examples="en.xlsx", examples_column="en", label_column="topic", sentences="hu.txt"
    )
    assert list(found["text"]) == ["", *rows["hu"][1::2]] and found["predicted"][0] == ""
    assert np.mean(found["predicted"][1:] == list(rows["topic"][1::2])) > 0.65


def test_the_sentences_own_labels_are_never_trained_on(use, tmp_path):
    rows = pd.read_csv(own_files.EXAMPLES / "spanish.csv")
    rows.assign(label="food").to_csv(tmp_path / "wrong.csv", index=False)
    assert use("label", sentences="wrong.csv")["probability"].equals(use("label")["probability"])


def test_planted_duplicates_are_found(use, write):
    texts = list(SENTENCES["en"][::20])
    write("my.txt", "\n".join([*texts, "", texts[2], texts[0].replace("party.", "party!")]))
    found = use("duplicates", collection="my.txt")
    assert list(found["status"]) == ["kept"] * len(texts) + ["blank", "duplicate", "duplicate"]
    assert list(found["duplicate_of"][-3:]) == ["", "3", "1"]

    vectors = use.names["vectors"]
    whole = np.where(np.tri(len(vectors), k=-1), vectors @ vectors.T, -np.inf)
    cosines, places = use.names["nearest_earlier"](vectors, block=3)
    assert list(places) == list(whole.argmax(1))
    np.testing.assert_allclose(cosines, whole.max(1), atol=1e-4)


def test_a_file_of_copies_keeps_its_first_row(use, write):
    write("my.txt", "It rains.\nIt rains.\n")
    found = use("duplicates", collection="my.txt", threshold=1)
    assert list(found["status"]) == ["kept", "duplicate"]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("search", {"collection": "my.jsonl", "query": "=<img src=x>", "top": 9}),
        ("mine_pairs", {"source": "my.jsonl", "target": "my.jsonl", "threshold": 0}),
        ("label", {"examples": "my.jsonl", "sentences": "my.jsonl"}),
        ("duplicates", {"collection": "my.jsonl", "threshold": -1}),
    ],
)
def test_the_users_text_stays_text(use, page, tmp_path, name, given):
    texts = ["=1+1 <img src=x>", "@SUM(A1)", "+ $\\frac$", "-2 **b**", "one\r=2+2", "NA", ""]
    labels = ["=<img src=x>", "@b"] * 3 + [""]
    rows = pd.DataFrame({"text": texts, "label": labels})
    rows.to_json(tmp_path / "my.jsonl", orient="records", lines=True)
    written = list(use(name, **given).to_numpy().flat)
    assert {"'=1+1 <img src=x>", "one\n=2+2", "NA"} <= set(written)
    assert not any(cell.startswith(("=", "@", "+", "-2 ")) for cell in written)
    assert "&lt;img" in "".join(page) and "<img" not in "".join(page)


def test_checked_rows_that_are_examples_are_left_out_and_counted(use, page, tmp_path):
    rows = pd.DataFrame({"text": SENTENCES["en"][:60], "label": [0, 1] * 30})
    rows[:40].to_csv(tmp_path / "examples.csv", index=False)
    checked = rows[30:].assign(text=rows["text"].str.upper(), label=rows["label"] * 1.0)
    checked.to_csv(tmp_path / "checked.csv", index=False)
    use("label", examples="examples.csv", sentences="checked.csv")
    assert use.names["scores"][-1]["n"] == 20 and use.names["strange"] == []
    assert "10 that are among the examples" in "".join(page)


@pytest.mark.filterwarnings("ignore::onevec.AlphabetWarning")
def test_rows_that_the_model_cannot_read_match_only_their_copies(use, write):
    odd = ["今天下雨。", "火车晚点。", "👍", "👎", "Я люблю чай.", "Поезд ушёл."]
    write("my.txt", "\n".join([*odd, "It rains.", "火车晚点"]))
    found = use("duplicates", collection="my.txt")
    assert list(found["duplicate_of"]) == [""] * 7 + ["2"]
    for side in ("es", "en"):
        write(f"{side}.txt", "\n".join([*odd, *SENTENCES[side][:9]]))
    assert not set(odd) & set(use("mine_pairs", source="es.txt", target="en.txt")["source"])
