"""The benchmarks' arithmetic and shape. Speed itself is never asserted."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from typer.testing import CliRunner

import onevec
from onevec.cli import app
from onevec.data.corpus import open_split
from onevec.places import MEASUREMENTS
from onevec.study import params
from onevec_bench import convergence, encoding, training
from onevec_bench.profiling import time_shares
from onevec_bench.recipes import recipe_of
from onevec_bench.tuning import run_trial


def bench(*arguments):
    done = CliRunner().invoke(
        app, ["bench", *arguments, "--json", "--params", "sample"], catch_exceptions=False
    )
    return json.loads(done.stdout)


def test_the_speeds_are_the_work_done_over_the_time_that_it_took(monkeypatch):
    """The clock charges each side a set price for the tokens or sentences that it really reads."""
    read = []

    def count(module, arguments):
        if isinstance(module, torch.nn.Embedding) and module.num_embeddings == 1024:
            read.append(arguments[0])

    def training_clock(work, device):
        read.clear()
        with torch.nn.modules.module.register_module_forward_pre_hook(count):
            work()
        encoded = read[::2]  # the decoder reads the same table
        padded = encoded[0].ndim == 2
        return sum(int(ids.count_nonzero()) for ids in encoded) / (500 if padded else 2000)

    def encoding_clock(work, device):
        batch_size = work.keywords.get("batch_size")
        if work.func is encoding._in_given_order:
            return len(work()) / 600
        if getattr(work.func.__self__, "bf16", False):
            return len(work()) / 1800
        return len(work()) / {None: 900, 64: 300}.get(batch_size, 100)

    monkeypatch.setitem(encoding.SENTENCES, "cpu", 60)
    monkeypatch.setattr(encoding, "has_fast_bf16", lambda _: True)
    monkeypatch.setattr(training, "matrix_peak", lambda *_: 1e12)
    monkeypatch.setattr(training, "seconds", training_clock)
    monkeypatch.setattr(encoding, "seconds", encoding_clock)
    report = bench("-p", "device=cpu")
    expected = {
        "train_tokens_per_second": 2000,
        "train_plain_tokens_per_second": 500,
        "train_speedup": 4,
        "encode_sentences_per_second": 900,
        "encode_library_sentences_per_second": 300,
        "encode_speedup": 3,
        "encode_bf16_speedup": 2,
        "encode_sorting_speedup": 1.5,
        "encode_sorting_least_cosine": 1,
    }
    assert {name: report[name] for name in expected} == pytest.approx(expected)
    # Weights a token passes: two layers of width 64, and the bridge, two GRUs and the output.
    encoder, decoder = 2 * (4 * 64 * 64 + 2 * 64 * 128), 13 * 64 * 64 + 64 * 1024
    flops = report["train_peak_fraction"] * 1e12 / 2000
    assert 6 * (encoder + 0.9 * decoder) < flops < 6 * (encoder + decoder)


def test_a_product_inside_the_optimizer_counts_as_the_optimizers():
    weight = torch.nn.Parameter(torch.eye(8))
    weight.grad = torch.eye(8)
    optimizer = torch.optim.Muon([weight])
    inside, outside = time_shares(optimizer.step), time_shares(lambda: weight @ weight)
    assert "optimizer" in inside and "matrix products" not in inside
    assert "matrix products" in outside and "optimizer" not in outside
    assert sum(outside.values()) == pytest.approx(1)


def test_a_side_that_never_arrives_gives_no_ratio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(convergence, "TARGET_ACCURACY", 1.1)
    report = bench("convergence", "-p", "vlaro_steps=25")
    assert report["convergence_speedup"] is None and len(report["curves"]) == 2


def test_a_synthetic_corpus_goes_through_the_real_pipeline():
    (row,) = bench("corpora", "--sentences", "2000")["corpora"]
    assert 1700 < row["kept"] <= 1800 and row["tokens"] > 9 * row["kept"]


def test_a_models_size_is_measured_on_the_recipe_of_its_chapter():
    (row,) = bench("models", "--model", "laro-mean", "-p", "laro_batch_tokens=300")["models"]
    assert (row["model"], row["batch_tokens"]) == ("laro-mean", 300)


@pytest.mark.parametrize(
    ("name", "stem"), [("bivase", "03_phase_1"), ("laro", "09_laro"), ("vlaro", "10_vlaro")]
)
def test_the_benchmarks_recipes_are_those_of_the_cells(executed, finished, name, stem):
    cells = executed(stem, until=f'Recipe("{name}"')
    theirs, ours = cells.recipe, recipe_of(name, params.values_of(finished))
    if name == "bivase":  # its cell has the first phase's steps, and its recipe holds no loss
        whole = replace(theirs.optimisation, steps=cells.plan.steps)
        theirs = replace(theirs, optimisation=whole, loss=cells.stage.loss)
    for part in ("name", "architecture", "batching", "optimisation", "loss"):
        assert getattr(ours, part) == getattr(theirs, part), part
    for part in ("name", "corpora", "selection", "rules", "token_limit", "vocabulary", "lowercase"):
        assert getattr(ours.text, part) == getattr(theirs.text, part), part


def test_a_tuning_trial_trains_its_changes_and_reports_that_models_dev_scores(tmp_path):
    base = {"output_dir": str(tmp_path), "vlaro_steps": 30, "pair_languages": ["es"]}
    row = run_trial(base, "vlaro", {"vlaro_width": 32})
    (folder,) = tmp_path.glob("steps/vlaro/*/files/model")
    (pairs,) = tmp_path.glob("steps/pairs/*/files")
    model, dev = onevec.load(folder), open_split(pairs, "dev")
    assert json.loads(row["changes"]) == {"vlaro_width": 32} and model.width == 32
    texts, targets = (model.encode(dev[side]) for side in ("text", "target"))
    cosines = texts @ (targets / np.linalg.norm(targets, axis=1, keepdims=True)).T
    accuracy = np.mean(cosines.argmax(1) == np.arange(len(dev)))
    assert accuracy > 2 / len(dev)
    assert row["retrieval_error"] == pytest.approx(1 - accuracy, abs=1.1 / len(dev))


def test_the_plain_side_has_the_best_rate_on_record():
    trials = pd.read_csv(MEASUREMENTS / "tuning-adamw.csv")
    best = json.loads(trials.loc[trials["retrieval_error"].idxmin(), "changes"])
    assert best["vlaro_rate"] == convergence.PLAIN["vlaro_rate"]
