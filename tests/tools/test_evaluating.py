"""`onevec evaluate`, and the light install that it and the other commands need."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest
import sacrebleu
import tiny
from chapters import python
from sklearn.metrics.pairwise import cosine_similarity

import onevec
from onevec.data import sample
from onevec.evaluation.crosslingual import paraphrase_hits
from onevec.evaluation.roundtrip import by_length, rebuilt
from onevec.places import RESULTS, ROOT
from onevec.tools.evaluation_report import TEST, Evaluation

PAIRS = sample.table("labelled")[["es", "en"]][:20]


def test_it_gives_a_model_the_scores_that_the_chapters_gave_it(finished, sample_run):
    found = onevec.evaluate({"vlaro": sample_run / "models/vlaro"}, test_sets="sample").scores
    theirs = pd.read_csv(sample_run / "scores.csv").query("model == 'vlaro'")
    both = found.query("metric != 'bleu' and protocol != 'round-trip'").merge(theirs, on=TEST)
    assert len(set(both["task"])) == 9 and len(both) == 39
    for column in ("value", "ci_low", "n"):
        np.testing.assert_allclose(both[f"{column}_x"], both[f"{column}_y"], atol=1e-5)
    assert set(found.query("protocol == 'round-trip'")["language"]) == {"en"}


def test_own_pairs_are_scored_once_each(command, model, write, tmp_path):
    rows = pd.concat([PAIRS, PAIRS[:3]])[["en", "es"]]
    code, out, _ = command("evaluate", "tiny", "--pairs", write("a.csv", rows.to_csv(index=False)))
    assert code == 0 and "20 pairs. Left out as blank or repeated: 3." in out
    found = pd.read_csv(tmp_path / "evaluation.csv").set_index("metric")["value"]
    cosines = cosine_similarity(model.encode(PAIRS["es"]), model.encode(PAIRS["en"]))
    assert found["accuracy"] == pytest.approx(np.mean(cosines.argmax(1) == np.arange(20)))
    assert found["accuracy-back"] == pytest.approx(np.mean(cosines.argmax(0) == np.arange(20)))
    decoded = model.decode(model.encode(PAIRS["es"]), beams=4)
    chrf = sacrebleu.corpus_chrf(decoded, [list(PAIRS["en"])]).score
    assert found["chrf"] == pytest.approx(chrf, rel=1e-4)


def test_a_warning_names_the_pair_as_it_was_given(model):
    pairs = ["", "uno", "dos"], ["", "one", "long " * 99]
    with pytest.warns(onevec.TruncationWarning, match="tokens: the target of pair 3.$"):
        assert "name the targets' language" in onevec.evaluate(model, pairs=pairs).summary


def test_the_round_trip_asks_a_translator_for_the_sentences_language(tokenizer):
    model = tiny.lively(tiny.model(tokenizer, "vlaro", target_languages=("es", "en")))
    vectors = model.encode(tiny.SENTENCES)
    wanted = {name: model.decode(vectors, language=name) for name in ("en", "es")}
    assert wanted["en"] != wanted["es"]
    assert {name: rebuilt(model, tiny.SENTENCES, language=name) for name in wanted} == wanted


def test_a_decoder_is_not_scored_on_a_language_that_it_never_writes(model):
    found = onevec.evaluate(model, pairs=(PAIRS["en"], PAIRS["es"]), language="es")
    assert set(found.scores["metric"]) == {"accuracy", "accuracy-back"}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"pairs": (["a", "b"], ["c"])}, "2 sources and 1 targets"),
        ({"pairs": (["a", "A."], ["c", "d"])}, "at least 2 different"),
        ({"pairs": ("a", "b")}, "two lists"),
        ({"pairs": (["a"] * 20_001,) * 2}, "over 20,000"),
        ({"test_sets": "pubic"}, "one of: public, sample"),
    ],
)
def test_unfit_input_is_refused_before_a_model_opens(given, cause):
    with pytest.raises(onevec.OnevecError, match=cause):
        onevec.evaluate("no such model", **given)


def test_only_an_earlier_evaluation_is_replaced(command, write):
    mine = write("evaluation.csv", "my,own\n")
    assert "no earlier output" in command("evaluate")[2] and mine.read_text() == "my,own\n"


def test_published_rows_stand_beside_a_model_of_the_same_name():
    published = pd.read_csv(RESULTS / "scores.csv").query("model in ['minilm', 'bivase']")
    own = published.query("model == 'minilm' and task == 'stsb'").assign(value=0.5)
    row = Evaluation("", own, published).table().loc["STS-B en, Spearman"]
    assert list(row.index) == ["minilm", "bivase*", "minilm*"]
    assert row["minilm"].startswith("0.500 [") and row["minilm*"] == "0.844"


def test_a_tie_between_a_paraphrase_and_a_negation_is_a_miss():
    class ByLength:
        def encode(self, texts):
            return np.array([[1.0, len(text)] for text in texts])

    choices = [["bb", "cccc", "ddddd"], ["bb", "cc", "ddddd"], ["bb", "cccc", "d"]]
    rows = pd.DataFrame({"text": "aa", "choices": choices, "label": [0, 0, 1]})
    assert paraphrase_hits(ByLength(), rows).tolist() == [True, False, False]


def test_the_round_trip_is_grouped_by_words():
    texts = ["a b c d e", " a b c d ", "a b c d e f"]
    found = by_length(texts, ["a b c d e", "a b c d", "A b c d e f"])
    assert found[["words", "n", "exact"]].to_numpy().tolist() == [[4.5, 2, 1], [6, 1, 0]]
    assert found["bleu"][0] == pytest.approx(100) and found["bleu"][1] < 80


def test_the_commands_for_own_files_need_none_of_the_studys_packages(model, write, tmp_path):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert len(declared["dependencies"]) <= 25
    absent = ["IPython", "ipykernel", "ipywidgets", "jupyter_book", "matplotlib", "nbformat"]
    absent += ["optuna", "papermill", "seaborn", "tensorboard", "umap"]
    write("a.csv", sample.table("labelled")[:60].rename(columns={"tense": "label"}).to_csv())
    script = f"""
import contextlib, sys
sys.modules.update(dict.fromkeys({absent}))
from onevec.cli import main
pair = "--column es --column en"
for words in [
    "--version",
    "encode a.csv --column en --model tiny --output a.npy",
    "search soup a.csv --column en --model tiny",
    "probe a.csv --column en --model tiny --folds 1",
    f"evaluate tiny --pairs a.csv {{pair}}",
    f"train a.csv --recipe vlaro --steps 4 --output out {{pair}}",
    "run sample",
]:
    sys.argv = ["onevec", *words.split()]
    try:
        main()
    except SystemExit as ended:
        print("ended with", ended.code)
"""
    done = python("-c", script, cwd=tmp_path)
    assert re.findall(r"ended with (\d)", done.stdout) == [*"0000001"], done.stderr
    assert done.stdout.startswith("onevec ") and 'pip install "onevec[study]"' in done.stderr
