"""The bundled model, its record and its card."""

import re

import numpy as np
import pandas as pd
import pytest
from sentence_transformers import SentenceTransformer
from sklearn.metrics.pairwise import cosine_similarity

import onevec
from onevec.data import sample
from onevec.models.location import BUNDLED
from onevec.study import bundle, recipes
from onevec.study.params import load_params
from onevec.study.results import describe
from onevec.study.steps import training
from onevec.study.store import Study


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


def test_the_laptop_profile_is_its_recipe_and_does_not_train_it_again(tmp_path):
    study = Study(load_params({"profile": "laptop", "output_dir": str(tmp_path)}))
    trained = training.translator(study, "vlaro")
    assert trained.model == BUNDLED and not list(tmp_path.iterdir())
    architecture, stage = recipes.vlaro(study.params)
    recipe = describe({"architecture": architecture, "stage": stage})
    assert recipe == {name: trained.record["inputs"][name] for name in recipe}


def test_the_card_has_the_recorded_scores():
    scores = pd.read_csv(bundle.STEP / "scores.csv").set_index(["task", "language", "metric"])
    card = bundle.CARD.read_text("utf-8")
    for (task, language, metric), value in scores["value"].items():
        if metric in ("accuracy", "bleu"):
            (row,) = (
                line.strip("| ").split(" | ")
                for line in card.lower().splitlines()
                if line.startswith(f"| {task}, {language} |")
            )
            assert (f"{value:.3f}" if metric == "accuracy" else f"{value:.1f}") in row
