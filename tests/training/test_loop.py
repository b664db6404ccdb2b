import signal
from dataclasses import replace
from itertools import islice
from resource import RLIMIT_FSIZE, getrlimit, setrlimit

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tiny
import torch
import worker
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from onevec import OnevecError
from onevec.data.batching import Batching, TokenisedCorpus
from onevec.data.corpus import write_arrow
from onevec.data.tokenizer import SCHEMA
from onevec.models.cost import training_flops
from onevec.training import loop
from onevec.training.collation import Collator
from onevec.training.loop import Share, train
from onevec.training.losses import Reconstruction
from onevec.training.optimizer import Optimisation
from onevec.training.pretraining import Pretraining, Stage
from onevec.training.runtime import Runtime, choose_precision

QUIET = Runtime("cpu", "fp32", progress=False)


def run(objective, folder, runtime=QUIET):
    return train(objective, objective.stage.optimisation, runtime, folder)


@pytest.mark.parametrize("kind", ["bivase", "bivase-causal", "laro"])
def test_a_tiny_model_memorises_sentences_from_z_alone(tokenizer, tmp_path, kind):
    texts = ["The soup was cold.", "The soup was good.", "The dog ran home.", "Ma esik az eső."]
    model = tiny.model(tokenizer, kind)
    table = pa.table([model.token_ids(texts), [[]] * 4, ["xx"] * 4, ["en"] * 4], schema=SCHEMA)
    for split in ("train", "dev"):
        write_arrow(tmp_path / f"{split}.arrow", SCHEMA, [table])
    stage = Stage(Reconstruction(), Batching(), Optimisation(250, 5e-3, optimizer="muon"))
    run(Pretraining(model.autoencoder, stage, tmp_path), tmp_path)
    assert model.decode(model.encode(texts)) == model.decode(model.encode(texts), beams=3) == texts


@pytest.mark.parametrize("kind", ["bivase", "laro"])
def test_accumulation_gives_the_whole_batchs_gradients(tokenizer, pairs, kind):
    whole, split = (
        worker.first_gradients(
            worker.objective(tokenizer, pairs, kind), replace(QUIET, accumulation=n)
        )
        for n in (1, 3)
    )
    torch.testing.assert_close(split, whole, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", ["vlaro", "albert"])
def test_gradient_checkpointing_changes_nothing_even_with_dropout(tokenizer, pairs, kind):
    kept, recomputed = (worker.objective(tokenizer, pairs, kind, dropout=0.1) for _ in range(2))
    found = worker.first_gradients(recomputed, replace(QUIET, gradient_checkpointing=True))
    assert recomputed.model.recompute and recomputed.model.decoder.recompute
    torch.testing.assert_close(found, worker.first_gradients(kept))


def test_bf16_stays_near_fp32(tokenizer, pairs):
    exact, rounded = (
        worker.first_gradients(
            worker.objective(tokenizer, pairs, "vlaro"), Runtime("cpu", precision)
        )[0]
        for precision in ("fp32", "bf16")
    )
    assert rounded == pytest.approx(exact, rel=0.02) and rounded != exact


@pytest.mark.parametrize(
    ("abilities", "precision"), [({"avx2": True}, "fp32"), ({"amx_bf16": True}, "bf16")]
)
def test_bf16_is_chosen_only_with_hardware_for_it(monkeypatch, abilities, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: abilities)
    assert choose_precision("auto", torch.device("cpu")) == precision


def test_a_non_finite_loss_stops_and_keeps_the_last_good_checkpoint(tokenizer, sentences, tmp_path):
    objective = worker.objective(tokenizer, sentences, "bivase")
    objective.register_forward_hook(
        lambda _, batch, out: {k: v * np.nan for k, v in out.items()} if batch[0].step == 5 else out
    )
    with pytest.raises(OnevecError, match=r"finite by step 6.*last good checkpoint"):
        run(objective, tmp_path, worker.RUNTIME)
    state = torch.load(tmp_path / "checkpoint.pt")
    assert state["step"] == 5 and all(weight.isfinite().all() for weight in state["model"].values())


def test_a_full_disk_leaves_the_last_good_checkpoint(tokenizer, sentences, tmp_path):
    objective, limits = worker.objective(tokenizer, sentences, "bivase"), getrlimit(RLIMIT_FSIZE)
    objective.register_forward_hook(
        lambda _, b, __: setrlimit(RLIMIT_FSIZE, (100_000, limits[1])) if b[0].step == 5 else None
    )
    try:
        with pytest.raises(OnevecError, match="Is the disk full"):
            run(objective, tmp_path, worker.RUNTIME)
    finally:
        setrlimit(RLIMIT_FSIZE, limits)
    assert torch.load(tmp_path / "checkpoint.pt")["step"] == 5
    assert {path.name for path in tmp_path.iterdir()} == {"checkpoint.pt", "tensorboard"}


def test_running_out_of_memory_names_the_parameter(tokenizer, sentences, tmp_path):
    objective = worker.objective(tokenizer, sentences, "bivase")
    objective.register_forward_hook(lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(OnevecError, match="Lower `batch_tokens`"):
        run(objective, tmp_path)


def test_the_plateau_rule_ends_a_run_and_tensorboard_has_its_history(
    tokenizer, sentences, tmp_path
):
    objective = worker.objective(
        tokenizer, sentences, "bivase", rate=1e-9, evaluations=6, plateau_patience=2
    )
    history = run(objective, tmp_path)
    assert history["step"].max() == 4
    logged = pd.DataFrame(
        EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("dev/kl")
    )
    assert list(logged["value"]) == pytest.approx(list(history.query("split == 'dev'")["kl"]))


def test_copies_and_duplicates_in_a_batch(tokenizer, pairs):
    corpus, architecture = (
        TokenisedCorpus(pairs, "train"),
        tiny.model(tokenizer, "vlaro").architecture,
    )
    english = [ids.tolist() for ids in corpus.targets.take(np.arange(len(corpus)))]
    rows = np.array([0, 1, english.index(english[0], 1)])

    def batch(both_sides=False, **shares):
        return Collator(corpus, architecture, Batching(**shares), both_sides, Share(), 0)[0, rows][
            0
        ]

    assert batch(copy_share=1).encoded.ids.tolist() == [
        token for row in rows for token in english[row]
    ]
    assert batch().encoded.ids.tolist() == np.concatenate(corpus.texts.take(rows)).tolist()
    ranked = batch(both_sides=True, copy_share=1, decoded_share=0.5)
    assert ranked.ranked.alike.int().tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 1]]
    assert ranked.decoded.rows.tolist() == [3, 4]


def test_the_papers_buckets_train_too(tokenizer, sentences, tmp_path):
    optimisation = Optimisation(6, 1e-2, optimizer="amsgrad", evaluations=1)
    stage = Stage(Reconstruction(), Batching(0), optimisation)
    dev = run(Pretraining(tiny.model(tokenizer).autoencoder, stage, sentences), tmp_path).query(
        "split == 'dev'"
    )
    assert dev["reconstruction"].iloc[-1] < dev["reconstruction"].iloc[0]


@pytest.mark.parametrize("batch_tokens", [0, 700], ids=["the paper's buckets", "a budget"])
def test_the_reported_epochs_and_arithmetic_are_those_of_the_batches(
    tokenizer, sentences, batch_tokens
):
    stage = Stage(Reconstruction(), Batching(batch_tokens), Optimisation(400, 1e-3))
    objective = Pretraining(tiny.model(tokenizer).autoencoder, stage, sentences)
    batches = islice(objective.batches(0, Share(), torch.device("cpu")), 400)
    read = sum(len(batch.encoded.ids) for (batch,) in batches)
    summary = objective.summary(pd.DataFrame({"step": [400]}))
    assert summary["tokens"] == pytest.approx(read, rel=0.03)
    assert summary["epochs"] == pytest.approx(read / objective.corpus.lengths.sum(), rel=0.03)
    flops = training_flops(objective.model, read, read)
    assert 400 * objective.flops_per_step() == pytest.approx(flops, rel=0.03)


@pytest.mark.parametrize("cause", ["interrupt", "time"])
def test_a_checkpoint_between_two_logs_resumes_exactly(
    tokenizer, pairs, tmp_path, monkeypatch, cause
):
    monkeypatch.setattr(loop, "LOG_POINTS", 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    whole, stopped, resumed = (worker.objective(tokenizer, pairs, "vlaro", 0.1) for _ in range(3))
    expected = run(whole, tmp_path / "whole")

    def stop(_, batch, __):
        if cause == "interrupt" and batch[0].step == 7:
            signal.raise_signal(signal.SIGINT)
        elif batch[0].step == 8:
            raise KeyboardInterrupt

    stopped.register_forward_hook(stop)
    with pytest.raises(KeyboardInterrupt):
        run(stopped, tmp_path, QUIET if cause == "interrupt" else worker.RUNTIME)
    assert torch.load(tmp_path / "checkpoint.pt")["step"] == 8
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    found = run(resumed, tmp_path)
    pd.testing.assert_frame_equal(
        *(t.drop(columns="seconds") for t in (found, expected)), check_exact=True
    )
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)
