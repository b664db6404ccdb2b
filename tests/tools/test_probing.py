import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, matthews_corrcoef

import onevec
from onevec.tools import labelled as reading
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
    assert code == 0 and "3 classes. Rows: 90, each tested once in 5 folds." in out
    lines = {line.split()[0]: line.split() for line in out.splitlines()[2:5]}
    assert list(lines) == ["tiny", "tfidf", "untrained"]
    assert lines["tfidf"][2:] == ["1.000", "[1.000,", "1.000]", "1.000"]
    assert float(lines["tiny"][5]) == pytest.approx(float(lines["tiny"][1]) - 1, abs=2e-3)
    assert [line.split()[:2] for line in out.splitlines()[-3:]] == [
        [y, "30"] for y in sorted(WORDS)
    ]

    saved = rows.set_axis(["Sentence", "CLASS"], axis=1).to_csv(sep=";", lineterminator="\r\n")
    other = write("b.csv", f"\ufeffTopics\r\n{saved};;\r\n")
    assert command("probe", other, "--model", "tiny")[1] == out


class Noise:
    """Wide enough for a probe to learn any labels by heart."""

    def encode(self, texts):
        return np.random.default_rng(0).normal(size=(len(texts), 100))


def saved(name):
    return pd.read_csv(f"out/{name}.csv", keep_default_na=False, dtype={"label": str})


def test_a_test_file_is_the_test_set_and_never_trains(command, model, write):
    train, test = labelled(60), labelled(12, seed=1)
    paths = write("a.csv", pd.concat([train, test[:3]]).to_csv()), write("b.csv", test.to_csv())
    command("probe", paths[0], "--test", paths[1], "--model", "tiny", "--output", "out")
    rows = saved("predictions")
    assert set(rows["use"][:60]) == {"train", "dev"} and set(rows["by tiny"][:60]) == {""}
    assert list(rows["use"][60:]) == ["repeat"] * 3 + ["test"] * 12
    assert list(rows["row"]) == [*range(1, 64), *range(1, 13)]


def test_a_large_file_has_one_split_as_has_one_fold(monkeypatch):
    rows = labelled(90)
    asked = onevec.probe(rows["text"], rows["label"], Noise(), folds=1)
    monkeypatch.setattr(reading, "MAX_FOLDED", 89)
    assert "63 train, 9 dev, 18 test" in asked.summary
    assert str(onevec.probe(rows["text"], rows["label"], Noise())) == str(asked)


def test_a_split_column_is_obeyed(command, model, write):
    path = write("a.csv", labelled(40).assign(split=["TR"] * 30 + ["te"] * 10).to_csv())
    assert "10 test" in command("probe", path, "--model", "tiny")[1]
    assert "Folds cannot" in command("probe", path, "--folds", 3)[2]


def test_no_fold_sees_its_own_labels(monkeypatch):
    rows, tuned_on, fit = labelled(90), [], probing.fit_probe

    def watched(encode, task, refit):
        tuned_on.append(set(task.loc[task["split"] != "test", "text"]))
        return fit(encode, task, refit)

    monkeypatch.setattr(probing, "fit_probe", watched)
    found = onevec.probe(rows["text"], rows["label"], {"noise": Noise()}, folds=3)
    assert abs(found.scores["mcc"][0]) < 0.3 and found.scores["lead_high"][0] < 0
    for texts, (_, fold) in zip(tuned_on[::2], found.predictions.groupby("use"), strict=True):
        assert texts == set(rows["text"]) - set(fold["text"])
        assert list(fold["label"].value_counts()) == [10, 10, 10]


def test_the_output_has_every_row_as_text_and_agrees_with_python(command, model, write):
    rows = labelled(30)
    rows.loc[0, "text"] = "=cmd() snow"
    extra = pd.DataFrame({"text": ["", rows["text"][1].upper()], "label": ["", "NA"]})
    rows = pd.concat([rows, extra])
    command("probe", write("a.csv", rows.to_csv(index=False)), "--model", "tiny", "--output", "out")
    predictions, scores, classes = map(saved, ("predictions", "scores", "classes"))
    assert list(predictions["use"][30:]) == ["empty", "repeat"]
    assert predictions["text"][0] == "'=cmd() snow" and predictions["label"][2] == "'=1+1"
    assert predictions["by tfidf (floor)"][2] == "'=1+1"
    true, chosen = predictions["label"][:30], predictions["by tiny"][:30]
    assert scores["mcc"][0] == pytest.approx(matthews_corrcoef(true, chosen), abs=1e-5)
    f1 = f1_score(true, chosen, labels=classes["label"][:3], average=None)
    np.testing.assert_allclose(classes["f1"][:3], f1, atol=1e-5)
    found = onevec.probe(rows["text"], rows["label"], model)
    np.testing.assert_allclose(found.scores["mcc"], scores["mcc"], atol=1e-5)
    assert list(found.predictions["row"]) == list(range(32))


@pytest.mark.parametrize("output", [".", "predictions.csv", "link"])
def test_the_output_may_not_be_an_input(command, write, tmp_path, output):
    path = write("predictions.csv", labelled(30).to_csv())
    (tmp_path / "link").symlink_to(tmp_path)
    code, _, message = command("probe", path, "--output", output)
    assert code == 1 and "which is an input" in message


def test_each_sentence_is_encoded_once_and_one_warning_names_rows(command, model, write, encoded):
    rows = labelled(30)
    rows.loc[[4, 20], "text"] = "雨"
    with pytest.warns(onevec.AlphabetWarning, match=r"of row 5, row 21 of \S*a.csv,") as caught:
        command("probe", write("a.csv", rows.to_csv()), "--model", "tiny")
    assert [each.message.rows for each in caught] == [[4, 20]]
    assert len(encoded) == 2 * 29  # by the model, and by the untrained one


def test_the_smallest_classes_can_be_folded():
    found = onevec.probe(list("abcdefg"), [0, 0, 0, 1, 1, 1, 2], Noise())
    assert list(found.classes["n"][:3]) == [3, 3, 1]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"labels": ["a", "b"]}, "30 texts and 2 labels"),
        ({"labels": "label"}, "list or column of labels"),
        ({"labels": [None, *"ab" * 14, "a"]}, "row 0"),
        ({"folds": 0}, "at least 1"),
        ({"folds": 29}, "too few"),
        ({"test": "b.csv"}, "as a pair"),
        ({"model": []}, "at least one model"),
    ],
)
def test_bad_arguments_from_python(changes, cause):
    rows = labelled(30)
    with pytest.raises(onevec.OnevecError, match=cause):
        onevec.probe(**{"texts": rows["text"], "labels": rows["label"]} | changes)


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
    *read, error = message.splitlines()
    assert code == 1 and cause in error and all(line.startswith("Read ") for line in read)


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


def test_texts_without_words_are_not_one_sentence():
    texts = [chr(0x1F600 + n) for n in range(40)]
    assert len(reading.from_lists(texts, ["a", "b"] * 20, None, None, 0).task) == 40


def test_symbols_tell_sentences_apart_and_a_number_is_one_class():
    texts = [f"Item {n} {sign}" for n in range(10) for sign in ("👍", "👎", ":)", ":(")]
    task = reading.from_lists(texts, [1, 0, 1.0, 0.0] * 10, (["a", "b"], [1.0, 0]), None, 0).task
    assert task["label"].value_counts().to_dict() == {"1": 21, "0": 21}


@pytest.mark.parametrize("mine", ["predictions.csv", "scores.csv", "notes.txt"])
def test_a_folder_of_the_users_is_refused(command, write, mine):
    kept = write(f"out/{mine}", "id,guess\n1,a\n")
    code, _, message = command("probe", write("a.csv", labelled(30).to_csv()), "--output", "out")
    assert code == 1 and mine in message
    assert list(kept.parent.iterdir()) == [kept] and kept.read_text() == "id,guess\n1,a\n"


def test_earlier_scores_are_replaced_beside_the_users_notes(write, tmp_path):
    for rows in map(labelled, (30, 33)):
        onevec.probe(rows["text"], rows["label"], Noise()).save(tmp_path / "out")
        write("out/notes.txt", "mine")
    assert len(pd.read_csv(tmp_path / "out/predictions.csv")) == 33


def test_models_are_compared_with_each_other_on_the_same_rows(tmp_path):
    class Knowing:
        def encode(self, texts):
            return np.array([[int(text.split()[1]) % 2, len(text)] for text in texts], float)

    texts, labels = [f"row {n}" for n in range(60)], [n % 2 for n in range(60)]
    found = onevec.probe(texts, labels, {"noise": Noise(), "knowing": Knowing()})
    (row,), mcc = found.comparisons.itertuples(), found.scores.set_index("model")["mcc"]
    assert (row.model, row.other) == ("knowing", "noise") and 0 < row.lead_low < row.lead
    assert row.lead == pytest.approx(mcc["knowing"] - mcc["noise"])
    assert f"knowing leads noise by {row.lead:+.3f}" in str(found)
    found.save(tmp_path / "out")
    assert len(pd.read_csv(tmp_path / "out/comparisons.csv")) == 1
