from dataclasses import asdict, replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import tiny
import torch
from chapters import functions
from sklearn.metrics import roc_auc_score

from onevec.evaluation.models import Model
from onevec.evaluation.vectors import save_vectors

NAMES = "sorted_by_label decoder_leak auc_within shuffled_words word_pairs attested distances"
audit = functions("16_audit", *NAMES.split(), "StoredDraws", "TunedDraws")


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


def test_each_fault_changes_one_setting_and_applies_only_where_it_can(finished, excerpt):
    cells = "baseline_tasks = ", "def doubted(", "def pipelines("
    page = excerpt(finished, "16_audit", "def finetune_in_order(", *cells, order_buffer=512)
    sound = asdict(page.with_faults([], 1e-2, 7))
    assert (sound["rate"], sound["shuffle_buffer"], sound["seed"]) == (1e-2, 0, 7)
    changes = {"low-rate": {"rate": 1e-5}, "sorted": {"shuffle_buffer": 512}, "sampled": {}}
    for fault, change in changes.items():
        assert asdict(page.with_faults([fault], 1e-2, 7)) == sound | change
    alone = {fault: [fault] for fault in changes}
    assert page.pipelines(page.bivase, page.sst2) == {"no-fault": [], **alone, "all": [*changes]}
    assert page.pipelines(page.vlaro, page.tasks[0]) == {"no-fault": [], "all": ["low-rate"]}


def test_a_sampling_head_reads_new_draws_of_the_posterior(tokenizer, tmp_path):
    model, (sentence, *_) = tiny.lively(tiny.model(tokenizer)), tiny.SENTENCES
    mean, sigma = model.posterior([sentence])
    audit.save_vectors(tmp_path / "vectors.npz", {"encoder": mean, "sigma": sigma})
    frozen = audit.StoredDraws({"text": [sentence]}, SimpleNamespace(files=tmp_path), 0)
    tuned, many = audit.TunedDraws(model, [sentence]), [sentence] * 500
    torch.manual_seed(0)
    for encoder in (frozen, tuned):
        in_training = encoder(encoder.features(many)).detach().numpy()
        for draws in (in_training, encoder.encode(many)):
            noise = (draws - mean) / sigma
            assert np.abs(noise.mean(0)).max() < 0.2 and np.abs(noise.std(0) - 1).max() < 0.2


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


@pytest.mark.parametrize("faults", [[], ["sampled"]])
def test_a_pipeline_gives_each_row_of_the_sorted_file_its_own_vector(
    finished, excerpt, tmp_path, faults
):
    later = "class StoredDraws(", "def run_pipeline("
    page = excerpt(finished, "16_audit", "shuffled = FineTuning(", *later)
    labels = page.sst2.rows()["label"]
    telling = np.where(labels == labels.max(), 10, -10).astype(np.float32)[:, None]
    save_vectors(tmp_path / "vectors.npz", {"encoder": telling, "sigma": np.ones_like(telling)})
    setting, vectors = replace(page.shuffled, rate=1.0), SimpleNamespace(files=tmp_path)
    found = page.run_pipeline.function(Model("telling"), page.sst2, vectors, faults, setting)
    assert found["scores"].query("metric == 'mcc'")["value"].item() == 1
