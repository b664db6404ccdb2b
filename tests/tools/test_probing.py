import numpy as np
import pandas as pd
import pytest

from onevec.data.tables import Reading
from onevec.tools import probing

WORDS = {"NA": "snow winter ice", "1.0": "soup bread cheese", "=1+1": "train bus road"}


def labelled(rows, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.resize(list(WORDS), rows)
    texts = [f"{rng.choice(WORDS[y].split())} {seed}{n}" for n, y in enumerate(labels)]
    return pd.DataFrame({"text": texts, "label": labels})


def test_three_classes_beside_the_floors_however_the_table_is_saved(command, model, write):
    rows = labelled(90)
    code, out, _ = command("probe", write("a.csv", rows.to_csv()), "--model", "tiny")
    assert code == 0 and "3 classes. Rows: 63 train, 9 dev, 18 test." in out
    lines = {line.split()[0]: line.split() for line in out.splitlines()[2:]}
    assert list(lines) == ["tiny", "tfidf", "untrained"]
    assert lines["tfidf"][2:] == ["1.000", "[1.000,", "1.000]", "1.000"]
    assert float(lines["tiny"][5]) == pytest.approx(float(lines["tiny"][1]) - 1, abs=2e-3)

    saved = rows.set_axis(["Sentence", "CLASS"], axis=1).to_csv(sep=";", lineterminator="\r\n")
    other = write("b.csv", f"\ufeffTopics\r\n{saved};;\r\n")
    assert command("probe", other, "--model", "tiny")[1] == out


def test_a_test_file_is_the_test_set_and_never_trains(write):
    train, test = labelled(60), labelled(12, seed=1)
    paths = write("a.csv", pd.concat([train, test[:3]]).to_csv()), write("b.csv", test.to_csv())
    task = probing.read_task(*paths, None, None, Reading(), 0).groupby("split")["text"].agg(set)
    assert task["test"] == set(test["text"]) and task["train"] | task["dev"] == set(train["text"])


@pytest.mark.parametrize(
    ("table", "test", "cause"),
    [
        (labelled(30).assign(label="a"), None, "needs two classes"),
        (labelled(30)[["text"]], None, "--label-column"),
        (labelled(4), None, "at least three"),
        (labelled(150).assign(label=range(150)), None, "limit is 100"),
        (labelled(30), labelled(6, 1).assign(label="new"), "the label 'new'"),
        (labelled(30), labelled(30), "every training sentence is also a test"),
        (labelled(30).replace("NA", ""), None, "empty field"),
    ],
)
def test_a_table_that_is_no_task(command, write, table, test, cause):
    options = [] if test is None else ["--test", write("b.csv", test.to_csv())]
    code, _, message = command("probe", write("a.csv", table.to_csv()), *options)
    assert code == 1 and cause in message and message.count("\n") == 1


def test_repeats_are_one_sentence_and_every_row_is_accounted_for(command, model, write):
    once = labelled(100).assign(label=np.random.default_rng(0).choice(["a", "b"], 100))
    shouted = once.assign(text=once["text"].str.upper() + "!")
    disputed = once[:7].replace({"label": {"a": "b", "b": "a"}})
    repeated = pd.concat([once, once, shouted, once, disputed]).to_csv(index=False) + "\n,\n"
    _, expected, quiet = command("probe", write("a.csv", once.to_csv()), "--model", "tiny")
    _, out, messages = command("probe", write("b.csv", repeated), "--model", "tiny")
    assert out == expected and "Dropped" not in quiet
    assert (
        "of 409 rows, 100 are used. Dropped: 2 empty, 300 repeated, 7 repeated with another label."
    ) in messages


def test_texts_without_words_are_not_one_sentence(write):
    rows = pd.DataFrame({"text": [chr(0x1F600 + n) for n in range(40)], "label": ["a", "b"] * 20})
    assert (
        len(probing.read_task(write("a.csv", rows.to_csv()), None, None, None, Reading(), 0)) == 40
    )
