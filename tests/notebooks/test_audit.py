from dataclasses import asdict
from itertools import product

import numpy as np
import pytest
import tiny
from chapters import functions
from sklearn.metrics import roc_auc_score

NAMES = "sorted_by_label decoder_leak auc_within shuffled_words word_pairs attested distances"
audit = functions("16_audit", *NAMES.split())


def test_a_sorted_file_has_the_asked_shares_and_all_its_rows():
    labels = np.where(np.random.default_rng(0).random(6000) < 0.52, "1", "0")
    task = tiny.task(range(6000), labels)
    ordered = audit.sorted_by_label(task, 0.93, 0.11, 0)
    positive = ordered.query("split == 'train'")["label"] == "1"
    assert positive[:900].mean() == pytest.approx(0.93, abs=0.015)
    assert positive[-900:].mean() == pytest.approx(0.11, abs=0.015)
    assert ordered.sort_index().equals(task)


def test_the_two_orders_differ_in_the_shuffle_alone(finished, excerpt):
    orders = excerpt(finished, "16_audit", "def finetune_in_order(", order_buffer=512).orders
    sorted_file, shuffled = (asdict(orders[name]) for name in ("sorted", "shuffled"))
    assert sorted_file == shuffled | {"shuffle_buffer": 512} != shuffled


def test_only_the_papers_wiring_reads_ahead(tokenizer):
    leaky, causal = (
        audit.decoder_leak(tiny.lively(tiny.model(tokenizer, kind)), tiny.SENTENCES)
        for kind in ("bivase", "bivase-causal")
    )
    assert (leaky["moved"] > 1e-3).all()
    assert not np.allclose(leaky["as_trained"], leaky["from_the_prefix"], rtol=1e-4)
    np.testing.assert_allclose(causal["moved"], 0, atol=1e-6)
    np.testing.assert_allclose(causal["as_trained"], causal["from_the_prefix"], rtol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_auc_counts_the_pairs_within_each_stratum(seed):
    rng = np.random.default_rng(seed)
    odd, values, strata = rng.random(60) < 0.4, rng.integers(9, size=60), rng.integers(5, size=60)
    wins = [
        (np.sign(values[a] - values[b]) + 1) / 2
        for a, b in product(np.flatnonzero(odd), np.flatnonzero(~odd))
        if strata[a] == strata[b]
    ]
    assert audit.auc_within(odd, values, strata) == pytest.approx(np.mean(wins))
    assert audit.auc_within(odd, values, 0 * strata) == pytest.approx(roc_auc_score(odd, values))
    assert audit.auc_within(odd, strata, strata) == 0.5


def test_shuffling_moves_inner_words_alone():
    rng = np.random.default_rng(0)
    assert {audit.shuffled_words("We saw her today.", rng) for _ in range(9)} == {
        "We her saw today."
    }
    assert audit.shuffled_words("It had had enough.", rng) is None
    assert audit.shuffled_words("", rng) is None


def test_attested_words_and_neighbours():
    table = audit.attested(["the CAT sat", "Cat the dog.", "?"], ["The cat sat."])
    np.testing.assert_allclose(table, [[3, 1, 1], [3, 2 / 3, 0], [0, 0, 0]])


def test_distances_keep_the_sentences_order(tokenizer):
    model = tiny.lively(tiny.model(tokenizer))
    table = audit.distances(model, tiny.SENTENCES)
    expected = np.linalg.norm(model.encode(tiny.SENTENCES), axis=1)
    np.testing.assert_allclose(table["norm"], expected, rtol=1e-5)
    assert list(table["tokens"]) == [len(ids) for ids in model.token_ids(tiny.SENTENCES)]
