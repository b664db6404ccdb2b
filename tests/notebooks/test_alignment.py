"""The corrections to a space, and the second attempts at LARO's alignment."""

from types import SimpleNamespace
from zlib import crc32

import numpy as np
import pytest

from onevec.data import sample
from onevec.data.corpus import open_split
from onevec.evaluation.crosslingual import csls, rows_of, similarities, whitening_matrix
from onevec.evaluation.scores import predictions


@pytest.fixture
def page(finished, excerpt):
    cells = "laro_again, ntrex, sib200 =", "def search_the_pool(", "def cross_validate_topics("
    return excerpt(finished, "11_crosslingual", "neural = [", *cells)


def stand_in(encode):
    model = SimpleNamespace(encode=encode)
    return SimpleNamespace(name="stand-in", load=lambda runtime: model)


def test_whitening_gives_every_direction_the_same_variance():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(50_000, 3)) @ np.array([[3, 1, 0], [0, 1, 1], [0, 0, 2]])
    whitened = vectors @ whitening_matrix(vectors)
    np.testing.assert_allclose(np.cov(whitened.T), np.eye(3), atol=0.01)


def test_csls_is_its_formula_and_demotes_a_hub():
    cosines = np.array([[0.9, 0.2, 0.1], [0.8, 0.7, 0.1], [0.6, 0.1, 0.5]])
    scores = csls(cosines, neighbours=2)
    assert np.isclose(scores[1, 2], 2 * 0.1 - (0.8 + 0.7) / 2 - (0.5 + 0.1) / 2)
    assert list(cosines.argmax(1)) == [0, 0, 0] and list(scores.argmax(1)) == [0, 1, 2]


def test_a_correction_is_estimated_from_the_training_text_alone():
    tested, training = np.random.default_rng(0).normal(size=(2, 2, 30, 8))
    whole, part = (similarities(rows, training) for rows in (tested, tested[:, :5]))
    for correction in ("centring", "whitening"):
        np.testing.assert_allclose(whole[correction][:5, :5], part[correction])
    shift = np.array([5, 0])[:, None, None]
    moved = similarities(tested + shift, training + shift)
    np.testing.assert_allclose(moved["centring"], whole["centring"])
    assert not np.allclose(moved["plain"], whole["plain"])


def test_each_sentence_is_tested_once_by_a_classifier_that_never_saw_it(page):
    cross_validate, seen = page.cross_validate_topics.function, []
    english = rows_of(page.sib200, "en")
    usable = english.query("split != 'test'")
    labels = dict(zip(english["text"], english["label"], strict=True))

    def fit_probe(encode, rows):
        """A probe that is right about exactly those English sentences that it never saw."""
        seen.append(rows.query("split != 'test'")["text"].tolist())
        unseen = {text: label for text, label in labels.items() if text not in seen[-1]}
        return SimpleNamespace(
            predict=lambda texts: np.array([unseen.get(t, "") for t in texts])
        ), 0

    cross_validate.__globals__["fit_probe"] = fit_probe
    correct = predictions(cross_validate(stand_in(list), 10))["correct"]["sib200"]
    assert correct["en"].tolist() == [1] * len(usable)
    assert sorted(text for texts in seen for text in texts) == sorted(9 * list(usable["text"]))


def test_the_pool_pairs_each_sentence_with_its_translation_and_centring_undoes_a_shift(page):
    sentences, training = (
        sample.table("labelled"),
        open_split(page.pairs.files, "train").to_pandas(),
    )
    spanish = training.query("language == 'es'").set_index("text")["target"].to_dict()
    spanish |= dict(zip(sentences["es"], sentences["en"], strict=True))

    def vector(text):
        meaning = np.random.default_rng(crc32(spanish.get(text, text).encode())).normal(size=64)
        return meaning + 50 * (text in spanish)

    found = page.search_the_pool.function(stand_in(lambda texts: [*map(vector, texts)]), "es")
    hits = predictions(found).xs("es", level="language")["into English"]
    # The sample's stand-ins for the two test sets overlap, and a tie goes to the first copy.
    assert len(hits["centring"]) == len(rows_of(page.ntrex, "es")) + len(sentences)
    assert hits["centring"].sum() == len(sentences) > 10 * hits["plain"].sum()
