from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch
import worker
from scipy import sparse
from transformers import AutoModel

from onevec.evaluation.encoders import PretrainedEncoder, language_model, trainable_copy
from onevec.evaluation.probes import split_of
from onevec.evaluation.vectors import StoredVectors, load_vectors, pooled_vectors, save_vectors
from onevec.training.finetuning import Classification, FineTuning, buffered_order, fit_classifier
from onevec.training.loop import Share, Stepper
from onevec.training.masking import MaskedLanguage

WORDS = tiny.task([f"{w} {n}" for n in range(30) for w in ("good", "bad")], ["yes", "no"] * 30)


def stored(task, width=4):
    matrix = np.random.default_rng(0).normal(size=(len(task), width)).astype(np.float32)
    return StoredVectors(list(task["text"]), matrix)


def test_rate_and_momentum_follow_torchs_one_cycle():
    settings = FineTuning(rate=1e-2, start_rate=1e-3, warmup=0.3, steps=200)
    objective = Classification(stored(WORDS), WORDS, settings)
    stepper = Stepper(objective, settings.optimisation(20), worker.RUNTIME)
    reference = torch.optim.AdamW([torch.zeros(1, requires_grad=True)])
    cycle = torch.optim.lr_scheduler.OneCycleLR(
        reference, 1e-2, 200, pct_start=0.3, anneal_strategy="linear", div_factor=10
    )
    batches = objective.batches(0, Share(), stepper.device)
    for step in range(200):
        stepper(step, next(batches))
        ours, theirs = stepper.optimizer.param_groups[0], reference.param_groups[0]
        # Ours is read at the middle of each step, and torch's at its end.
        assert ours["lr"] == pytest.approx(theirs["lr"], abs=1e-4)
        assert ours["betas"][0] == pytest.approx(theirs["betas"][0], abs=1e-3)
        reference.step()
        cycle.step()


def test_two_classes_have_one_neuron_and_the_binary_cross_entropy():
    objective = Classification(stored(WORDS), WORDS, FineTuning())
    ((vectors, labels, total),) = next(objective.batches(0, Share(), torch.device("cpu")))
    expected = torch.nn.functional.binary_cross_entropy_with_logits(
        objective.head(vectors).squeeze(1), labels.float()
    )
    torch.testing.assert_close(objective((vectors, labels, total))["loss"], expected)


def test_the_best_dev_checkpoint_is_kept_and_no_test_split_is_needed():
    task = tiny.task([str(n) for n in range(600)], "").query("split != 'test'")
    vectors = stored(task, 16)
    # The dev labels are the training rule's opposite, so that learning lowers the dev score.
    task = task.assign(label=((vectors.matrix[:, 0] > 0) ^ (task["split"] == "dev")).astype(str))
    head, curve = fit_classifier(vectors, task, FineTuning(0.02, evaluations=8), worker.RUNTIME)
    assert curve["dev_mcc"].iloc[-1] < curve["dev_mcc"].max()
    assert head.evaluate(1, None)["mcc"] == pytest.approx(curve["dev_mcc"].max())  # logs are fp32


@pytest.mark.parametrize("kind", ["ours", "sentence-transformers", "transformers", "baseline"])
def test_any_encoder_can_be_fine_tuned_on_a_copy(tokenizer, tmp_path, kind):
    encoder, folder = tiny.model(tokenizer, "vlaro"), tmp_path / "model"
    encoder.save(folder)
    if kind == "transformers":
        (folder / "modules.json").unlink()
    if kind != "ours":
        encoder = (language_model if kind == "baseline" else PretrainedEncoder)(str(folder))
    before, copy = encoder.encode(["good 1"]), trainable_copy(encoder, list(WORDS["text"]))
    np.testing.assert_allclose(copy.encode(["good 1"]), before, atol=1e-6)
    settings = FineTuning(rate=3e-3, batch_size=5, epochs=10)
    classifier, _ = fit_classifier(copy, WORDS, settings, worker.RUNTIME)
    text, labels = split_of(WORDS, "test")
    assert list(classifier.predict(text)) == list(labels)
    np.testing.assert_array_equal(encoder.encode(["good 1"]), before)
    assert not np.allclose(copy.encode(["good 1"]), before)


def test_a_baselines_poolings_are_those_of_transformers(tokenizer, tmp_path):
    tiny.lively(tiny.model(tokenizer)).save(tmp_path / "model")
    found = pooled_vectors(language_model(str(tmp_path / "model")), tiny.SENTENCES)
    reference = AutoModel.from_pretrained(tmp_path / "model")
    for row, sentence in enumerate(tiny.SENTENCES):
        states = reference(**tokenizer(sentence, return_tensors="pt"))[0][0].detach()
        np.testing.assert_allclose(found["encoder"][row], states.mean(0), atol=1e-5)
        np.testing.assert_allclose(found["first"][row], states[0], atol=1e-5)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix])
def test_stored_vectors_come_back_by_their_sentence(tmp_path, kind):
    save_vectors(tmp_path / "vectors.npz", {"encoder": kind(np.eye(3, dtype=np.float32))})
    vectors = StoredVectors([*"abc"], load_vectors(tmp_path / "vectors.npz"))
    assert vectors.encode(["c", "a"]).tolist() == [[0, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize("size", [1, 7, 100, 500])
def test_a_buffer_gives_each_row_once_and_none_before_it_arrives(size):
    order = buffered_order(100, size, np.random.default_rng(size))
    assert sorted(order) == list(range(100))
    assert (order < np.arange(100) + size).all()
    assert (list(order) == sorted(order)) == (size == 1)


def test_masking_has_berts_shares_and_spares_the_ends(tokenizer, sentences):
    stage = worker.objective(tokenizer, sentences, "bivase").stage
    objective = MaskedLanguage(tiny.model(tokenizer), stage.batching, sentences, seed=0)
    rng, sentence = np.random.default_rng(0), np.arange(100, 112)
    shown, chosen = map(
        np.stack, zip(*(objective.corrupt(sentence, rng) for _ in range(4000)), strict=True)
    )
    assert not chosen[:, [0, -1]].any() and (shown == sentence)[~chosen].all()
    assert chosen[:, 1:-1].mean() == pytest.approx(0.15, abs=0.005)
    assert (shown == tokenizer.mask_token_id)[chosen].mean() == pytest.approx(0.8, abs=0.02)
    assert (shown == sentence)[chosen].mean() == pytest.approx(0.1, abs=0.02)


def test_the_masked_loss_starts_at_chance_and_accumulates(tokenizer, sentences):
    stage = worker.objective(tokenizer, sentences, "bivase").stage
    objective = MaskedLanguage(tiny.model(tokenizer), stage.batching, sentences, seed=0)
    losses = []
    for parts in (1, 3):
        runtime = replace(worker.RUNTIME, accumulation=parts)
        stepper = Stepper(objective, stage.optimisation, runtime)
        batch = next(objective.batches(0, stepper.share, stepper.device))
        losses.append(stepper.backward(0, batch)["loss"].item())
    assert losses[0] == pytest.approx(losses[1], rel=1e-5)
    assert losses[0] == pytest.approx(np.log(len(tokenizer)), rel=0.03)
