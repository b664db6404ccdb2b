"""The benchmarks' arithmetic and shape. Speed itself is never asserted."""

import json

import pytest
from typer.testing import CliRunner

from onevec.bench import convergence, encoding, training
from onevec.bench.tuning import run_trial
from onevec.cli import app
from onevec.study import measurements


def bench(*arguments):
    done = CliRunner().invoke(
        app, ["bench", *arguments, "--json", "--params", "sample"], catch_exceptions=False
    )
    return json.loads(done.stdout)


def test_the_ratios_follow_from_their_sides(monkeypatch):
    monkeypatch.setitem(encoding.SENTENCES, "cpu", 60)
    monkeypatch.setattr(training, "matrix_peak", lambda *_: 1e15)
    report = bench("-p", "device=cpu")
    assert report["train_speedup"] == pytest.approx(
        report["train_tokens_per_second"] / report["train_plain_tokens_per_second"]
    )
    assert report["encode_speedup"] == pytest.approx(
        report["encode_sentences_per_second"] / report["encode_library_sentences_per_second"]
    )
    flops_per_token = report["train_peak_fraction"] * 1e15 / report["train_tokens_per_second"]
    assert 0.3 < flops_per_token / (6 * report["train_parameters"]) < 1
    assert report["hardware"] and report["precision"] in ("fp32", "bf16")


def test_a_side_that_never_arrives_gives_no_ratio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(convergence, "TARGET_ACCURACY", 1.1)
    report = bench("convergence", "-p", "vlaro_steps=25")
    assert report["convergence_speedup"] is None and len(report["curves"]) == 2


def test_a_synthetic_corpus_goes_through_the_real_pipeline():
    (row,) = bench("corpora", "--sentences", "2000")["corpora"]
    assert 1700 < row["kept"] <= 1800 and row["tokens"] > 9 * row["kept"]


def test_a_tuning_trial_reports_dev_figures(tmp_path):
    row = run_trial(
        {"output_dir": str(tmp_path), "laro_steps": 4}, "laro", {"laro_pooling": "mean"}
    )
    assert (
        json.loads(row["changes"]) == {"laro_pooling": "mean"} and 0 <= row["retrieval_error"] <= 1
    )


def test_the_plain_side_has_the_best_rate_on_record():
    trials = measurements.tuning("adamw")
    best = trials.loc[trials["retrieval_error"].idxmin(), "rate"]
    assert float(best) == convergence.PLAIN["vlaro_rate"]
