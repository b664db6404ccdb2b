"""The second attempts at the objectives and at LARO."""

from types import SimpleNamespace
from zlib import crc32

import numpy as np
from chapters import cells_through

from onevec.data import sample
from onevec.data.corpus import open_split
from onevec.evaluation.crosslingual import rows_of
from onevec.evaluation.scores import predictions
from onevec.study.chapter import result

CHAPTER = "15d_replication"


def stand_in(encode):
    model = SimpleNamespace(encode=encode)
    return SimpleNamespace(name="stand-in", load=lambda runtime: model)


def test_the_second_laro_differs_from_the_first_in_its_seed_alone(run):
    again = cells_through(CHAPTER, "laro_again = Trained(", run()).laro_again
    first, second = (model.result.entry["inputs"] for model in (result("laro"), again))
    assert second["stage"]["optimisation"].pop("seed") == 100
    first["stage"]["optimisation"].pop("seed", None)
    assert second | {"name": "laro"} == first


def test_the_objectives_are_repeated_under_twice_as_many_seeds_that_are_all_new(run):
    cell = cells_through(CHAPTER, "decoder_leads = {}", run(vlaro_ablation_steps=4))
    first, second = (lead.by_seed for lead in cell.decoder_leads.values())
    assert (len(first), len(second)) == (1, 2) and len({*first, *second}) == 3
    assert cell.listed("lead", cell.decoder_leads)["seeds"].tolist() == [1, 2]


def test_each_sentence_is_tested_once_by_a_classifier_that_never_saw_it(run):
    cell = cells_through(CHAPTER, "def cross_validate_topics", run())
    cross_validate, seen = cell.cross_validate_topics.function, []
    english = rows_of(cell.sib200, "en")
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


def test_the_pool_pairs_each_sentence_with_its_translation_and_centring_undoes_a_shift(run):
    cell = cells_through(CHAPTER, "def search_the_pool", run())
    sentences, training = (
        sample.table("labelled"),
        open_split(cell.pairs.files, "train").to_pandas(),
    )
    spanish = training.query("language == 'es'").set_index("text")["target"].to_dict()
    spanish |= dict(zip(sentences["es"], sentences["en"], strict=True))

    def vector(text):
        meaning = np.random.default_rng(crc32(spanish.get(text, text).encode())).normal(size=64)
        return meaning + 50 * (text in spanish)

    found = cell.search_the_pool.function(stand_in(lambda texts: [*map(vector, texts)]), "es")
    hits = predictions(found).xs("es", level="language")["into English"]
    # The sample's stand-ins for the two test sets overlap, and a tie goes to the first copy.
    assert len(hits["centring"]) == len(rows_of(cell.ntrex, "es")) + len(sentences)
    assert hits["centring"].sum() == len(sentences) > 10 * hits["plain"].sum()
