"""The bundled model, its record and its card."""

import re

import numpy as np
import pandas as pd
import pytest
from chapters import edit
from sentence_transformers import SentenceTransformer
from sklearn.metrics.pairwise import cosine_similarity

import onevec
from onevec.data import sample
from onevec.models.location import BUNDLED
from onevec.study import chapter, params, project, record
from onevec_book import bundle


@pytest.fixture(scope="module")
def model():
    return onevec.load()


def test_it_is_small_and_opens_in_sentence_transformers(model):
    assert model.autoencoder.parameter_counts()["encoder"] <= 12_000_000
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) <= 40_000_000
    texts = [*sample.table("labelled")["hu"][:20], "", "“Quoted” – Ünnep"]
    theirs = SentenceTransformer(str(BUNDLED), device="cpu").encode(texts)
    np.testing.assert_allclose(theirs, model.encode(texts), atol=1e-5)


@pytest.mark.parametrize("language", ["hu", "es"])
def test_it_finds_most_of_the_samples_translations(model, language):
    rows = sample.table("labelled")
    found = cosine_similarity(model.encode(rows[language]), model.encode(rows["en"])).argmax(1)
    assert np.mean(found == np.arange(len(rows))) > 0.85  # chance is 1 in 360


def test_it_writes_capitals_and_punctuation(model):
    (decoded,) = model.decode(model.encode(["¿Dónde está Tom?"]), beams=4)
    assert re.fullmatch(r"Where.* Tom\b.*\?", decoded)


def laptop_vlaro(**changes):
    """Under `published`, whatever would be trained is an error that names it."""
    chapter.open_run(params.resolve({"profile": "laptop", "published": True, **changes}))
    return chapter.result("vlaro").result


def test_the_laptop_profile_is_its_recipe_and_does_not_train_it_again():
    assert laptop_vlaro().model == laptop_vlaro(device="cpu", laro_steps=9).model == BUNDLED


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"vlaro_decoded_share": 0.5}, {"vlaro_bundled": False}, {"pair_languages": "hu"}],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_parameter_trains(change):
    with pytest.raises(onevec.OnevecError, match=r"record lacks (vlaro|pairs) \("):
        laptop_vlaro(**change)


def test_an_edited_cell_trains(own_notebooks):
    edit("10_vlaro", "4.0 * Ranking", "2.0 * Ranking")
    with pytest.raises(onevec.OnevecError, match=r"record lacks vlaro \("):
        laptop_vlaro()


def test_shipping_keeps_the_card_and_records_the_training(run, tmp_path, monkeypatch):
    for module in (bundle, record):
        monkeypatch.setattr(module, "BUNDLED", tmp_path / "shipped")
    monkeypatch.setattr(record, "BUNDLED_TRAINING", tmp_path / "shipped/training")
    run()
    bundle.ship(trained := chapter.result("vlaro").result)
    run(vlaro_bundled=True, output_dir=str(tmp_path / "another"))
    shipped = chapter.result("vlaro").result
    assert shipped.origin == "bundled" and shipped["history"].equals(trained["history"])
    assert onevec.load(shipped.model).width == 16 and (shipped.model / "README.md").exists()


def test_the_card_has_the_recorded_scores():
    scores = pd.read_csv(project.RESULTS / "scores.csv").query("model == 'vlaro'")
    scores = scores.query("task in ('tatoeba', 'ntrex')").set_index(["task", "language", "metric"])
    scores = scores.loc[:, params.read_params("laptop")["pair_languages"], :]
    card = bundle.CARD.read_text("utf-8")
    for (task, language, metric), value in scores["value"].items():
        if metric in ("accuracy", "bleu"):
            (row,) = (
                line.strip("| ").split(" | ")
                for line in card.lower().splitlines()
                if line.startswith(f"| {task}, {language} |")
            )
            assert (f"{value:.3f}" if metric == "accuracy" else f"{value:.1f}") in row
