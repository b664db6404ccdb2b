"""The bundled model, its record and its card."""

import re

import numpy as np
import pandas as pd
import pytest
from sentence_transformers import SentenceTransformer
from sklearn.metrics.pairwise import cosine_similarity
from typer.testing import CliRunner

import onevec
from onevec.cli import app
from onevec.data import sample
from onevec.evaluation.crosslingual import paired_cosines, paraphrase_hits
from onevec.models.location import BUNDLED
from onevec.study import project, record
from onevec.study import run as study_run
from onevec_book import bundle

ACCENT = "[\u0300-\u036f]"
CARD_ROWS = {
    "STS-B en, Spearman": ("stsb", "en", "spearman"),
    "STS-B en–es, Spearman": ("stsb", "en-es", "spearman"),
    "XQuAD en, MRR": ("xquad", "en", "mrr"),
    "XQuAD es → en, MRR": ("xquad", "es", "mrr"),
    **{f"SIB-200 {name}, accuracy": ("sib200", name, "accuracy") for name in ("en", "hu")},
    **{f"Tatoeba {name}": ("tatoeba", name, "accuracy") for name in ("hu", "es")},
    "SemAntoNeg": ("semantoneg", "en", "accuracy"),
    "Tatoeba, mean of seven": ("tatoeba", "seen", "accuracy"),
    **{f"NTREX {name}": ("ntrex", name, "accuracy") for name in ("hu", "es")},
    **{f"Tatoeba {name}, BLEU": ("tatoeba", name, "bleu") for name in ("hu", "es")},
    "NTREX es, BLEU": ("ntrex", "es", "bleu"),
    **{
        f"{label} {name}, MCC": (label.lower(), name, "mcc")
        for label in ("Tense", "SOMO", "Acceptability", "Sentiment")
        for name in ("en", "hu")
    },
}


@pytest.fixture(scope="module")
def model():
    return onevec.load()


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*"))


def test_it_is_small_and_a_saved_copy_opens_in_sentence_transformers(model, tmp_path):
    assert model.autoencoder.parameter_counts()["encoder"] <= 118_000_000 / 4  # of MiniLM's
    assert size(BUNDLED) <= 41 * 2**20
    assert model.width not in (320, 384)  # of earlier models, whose vectors users may have stored
    texts = [*sample.table("labelled")["hu"][:20], "", "“Quoted” – Ünnep"]
    model.save(tmp_path)
    theirs = SentenceTransformer(str(tmp_path), device="cpu").encode(texts)
    np.testing.assert_allclose(theirs, model.encode(texts), atol=1e-5)


def test_bf16_gives_nearly_the_same_vectors(model):
    texts = sample.table("labelled")["es"][:30]
    exact, fast = model.encode(texts), onevec.load(precision="bf16").encode(texts)
    assert fast.dtype == np.float32 and np.abs(fast - exact).max() > 1e-4
    assert paired_cosines(exact, fast).min() >= 0.9999


def test_it_is_no_bag_of_words(model):
    """Which would always choose a sentence that shares the adjective, and so score 0."""
    assert paraphrase_hits(model, sample.opposites()).mean() > 0.25


@pytest.mark.parametrize("language", ["hu", "es"])
def test_it_finds_most_of_the_samples_translations(model, language):
    rows = sample.table("labelled")
    found = cosine_similarity(model.encode(rows[language]), model.encode(rows["en"])).argmax(1)
    assert np.mean(found == np.arange(len(rows))) > 0.85  # chance is 1 in 360


def test_it_writes_capitals_and_punctuation(model):
    (decoded,) = model.decode(model.encode(["¿Dónde está Tom?"]), beams=4)
    assert re.fullmatch(r"Where.* Tom\b.*\?", decoded)


@pytest.mark.parametrize("language", ["hu", "es"])
def test_capitals_and_accents_change_no_vector(model, language):
    clean = sample.table("labelled")[language][:40]
    decomposed = clean.str.normalize("NFD")
    for careless in (clean.str.upper(), decomposed, decomposed.str.replace(ACCENT, "", regex=True)):
        np.testing.assert_allclose(model.encode(careless), model.encode(clean), atol=1e-5)


def test_it_names_the_sentences_that_it_cannot_spell(model):
    texts = ["Zażółć gęślą jaźń.", "Где вокзал?", "Größe", "駅はどこですか", "Πού είναι;", "5 €"]
    with pytest.warns(onevec.AlphabetWarning) as caught:
        model.encode(texts)
    assert [each.message.rows for each in caught] == [[1, 3, 4]]


def test_it_interpolates_between_sentences_or_vectors(model):
    ends = "I like cats.", "The train is late."
    raw, unit = model.encode(ends), model.encode(ends, unit=True)
    np.testing.assert_allclose(unit * np.linalg.norm(raw, axis=1)[:, None], raw, atol=1e-5)
    path = model.interpolate(*ends, steps=3, beams=2)
    assert path == model.decode(np.linspace(*raw, 3), beams=2) == model.interpolate(*raw, 3, 2)
    assert model.interpolate(ends[0], unit[1], 2, 2) == path[::2]
    with pytest.raises(onevec.OnevecError, match="one vector, and not 2"):
        model.interpolate(raw, ends[0])


def test_training_goes_on_from_it_into_another_language(model, write, tmp_path):
    rows = sample.table("training")[:60]
    files = [write(f"a.{n}", "\n".join(rows[side])) for n, side in enumerate(["en", "hu"])]
    options = ["--recipe", "vlaro", "--from", "bundled", "--steps", "4", "--output"]
    done = CliRunner().invoke(app, ["train", *map(str, files), *options, str(tmp_path / "new")])
    assert done.exit_code == 0, done.output
    assert re.findall(r"^  (..): \d\.\d+ to ", done.output, re.MULTILINE) == [
        "de",
        "fr",
        "fi",
        "pl",
        "nl",
        "hu",
        "es",
    ]
    assert "Caution" in done.output
    new = onevec.load(tmp_path / "new")
    texts = list(rows["es"][:10])
    assert paired_cosines(new.encode(texts), model.encode(texts)).min() > 0.9
    assert np.isfinite(new.log_likelihood(new.encode(rows["en"]), rows["hu"])).mean() > 0.9
    assert new.width == model.width and size(tmp_path / "new") < 2.1 * size(BUNDLED)
    assert "és" in new.tokenizer.init_kwargs["capitalised_words"].split()


def test_shipping_keeps_the_card_and_records_the_training(executed, tmp_path, monkeypatch):
    for module in (bundle, record):
        monkeypatch.setattr(module, "BUNDLED", tmp_path / "shipped")
    monkeypatch.setattr(record, "BUNDLED_TRAINING", tmp_path / "shipped/training")
    bundle.ship(trained := study_run.load("vlaro_pretrained").result)
    start = trained.entry["inputs"]["start"]  # a path, which in a copy of the run would differ
    shipped = executed(
        "12_pretrained",
        ("pretrained_start: str = None", f"pretrained_start: str = {start!r}"),
        ("pretrained_bundled: bool = None", "pretrained_bundled: bool = True"),
        until="train_model.bundled",
    ).model.result
    assert shipped.origin == "bundled" and shipped["history"].equals(trained["history"])
    assert onevec.load(shipped.model).width == 48 and (shipped.model / "README.md").exists()


def test_the_card_has_the_recorded_scores():
    scores = pd.read_csv(project.RESULTS / "scores.csv").query("protocol != 'finetuned'")
    scores = scores.query("protocol != 'frozen-paper'")
    values = scores.set_index(["model", "task", "language", "metric"])["value"].sort_index()
    card = bundle.CARD.read_text("utf-8")
    for name, test in CARD_ROWS.items():
        digits = 1 if test[-1] == "bleu" else 3
        cells = [
            f"{values[model, *test].item():.{digits}f}" if (model, *test) in values.index else "–"
            for model in ("vlaro-pretrained", "vlaro", "tfidf", "minilm", "labse")
        ]
        assert f"| {' | '.join([name, *cells])} |\n" in card
    assert len(re.findall(r"^\| .* \| \d+\.\d+ \|", card, re.MULTILINE)) == len(CARD_ROWS)
