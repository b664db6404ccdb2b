"""The verbatim model that ships, its card, and the manual's page on editing."""

import re

import numpy as np
import pandas as pd
import pytest
import tiny
from sentence_transformers import SentenceTransformer

import onevec
from onevec.data import sample
from onevec.models.folder import weights_hash
from onevec.models.location import VERBATIM
from onevec.study import measurements, project, style
from onevec.study.record import published_record

CARD = (VERBATIM / "README.md").read_text("utf-8")
EDITING = (project.BOOK / "guide/editing.md").read_text("utf-8")


@pytest.fixture(scope="module")
def model():
    return onevec.load("verbatim")


def test_it_is_small_and_is_the_model_of_the_record(model):
    (trained,) = published_record().named("verbatim")
    assert weights_hash(VERBATIM) == trained.entry["weights"]
    assert sum(model.autoencoder.parameter_counts().values()) <= 8e6 and model.width <= 1024
    assert sum(path.stat().st_size for path in VERBATIM.rglob("*")) <= 10e6


def test_it_gives_any_text_back(model):
    texts = [
        *sample.table("translations")[:20].to_numpy().flat,
        *sample.table("labelled")["hu"][:20],
    ]
    texts += [
        "",
        "Где вокзал?",
        "駅はどこですか",
        "😀 <s> a  b\tc",
        "ÉLET, élet: 3.14",
        "1234567890" * 9,
    ]
    assert model.decode(model.encode(texts)) == texts
    assert model.decode(model.encode(texts[:9], unit=True).astype(np.float16)) == texts[:9]


def test_it_names_a_sentence_that_is_too_long_to_come_back(model):
    fits = " ".join(["the"] * 168)
    with pytest.warns(onevec.TruncationWarning, match="170 tokens: position 1.$"):
        assert model.decode(model.encode([fits, f"{fits} end"])) == [fits, fits]


def test_sentence_transformers_refuses_it():
    with pytest.raises((OSError, ValueError)):
        SentenceTransformer(str(VERBATIM), device="cpu")


def test_a_model_of_that_name_in_the_current_folder_wins(tokenizer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "verbatim").mkdir()
    assert onevec.load("verbatim").width == 1024
    tiny.model(tokenizer).save("verbatim")
    assert onevec.load("verbatim").width == 32


def test_the_card_has_the_recorded_figures():
    scores = pd.read_csv(project.RESULTS / "scores.csv").query("model == 'verbatim'")
    scores = scores[scores["protocol"].str.startswith("round-trip")]
    for (task, language), rows in scores.groupby(["task", "language"]):
        found = rows.set_index(["protocol", "metric"])["value"]
        cells = [
            f"{found[protocol, 'exact']:.2%} | {found[protocol, 'bleu']:.1f}"
            for protocol in ("round-trip", "round-trip-noisy")
        ]
        assert f"| {style.label(task)}, {style.label(language)} | {' | '.join(cells)} |" in CARD
    speed = measurements.benchmark("decoding")
    for name in ("verbatim", "bundled"):
        both = (speed[f"{name}_tokens_per_second{way}"] for way in ("", "_one_at_a_time"))
        assert "| {} | {:,.0f} | {:,.0f} |".format(name, *both) in CARD


@pytest.mark.parametrize("name", ["bivase", "laro", "vlaro-pretrained", "verbatim"])
def test_the_page_on_editing_has_the_recorded_rates(name):
    (result,) = published_record().named(f"{name}-edits")
    counts = result["edits"].groupby("change")[["success", "reachable"]].sum()
    cells = ("{} ({})".format(*counts.loc[change]) for change in ("past", "negated"))
    assert f"| {style.label(name)} | {' | '.join(cells)} |" in EDITING


def test_the_examples_of_editing_and_of_the_readme_do_what_they_say():
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", EDITING, re.DOTALL)), names)
    assert names["model"].decode(names["vector"]) == ["The doctor opened the window."]
    readme = (project.ROOT / "README.md").read_text("utf-8")
    *first, last = re.search(r"```python\n(.*?)\n```", readme, re.DOTALL)[1].splitlines()
    exec("\n".join(first), names)
    assert eval(last, names) == re.findall(r'"(.*)"', last) and len([*filter(None, first)]) == 2
