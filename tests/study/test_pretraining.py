"""Training with no kernel: in several processes, after a kill, and from prepared data."""

import shutil
import subprocess
import sys
import time

import matplotlib.pyplot as plt
import pandas as pd
import pytest
import torch
from chapters import computed, path, python

import onevec
from onevec import OnevecError
from onevec.files import read_json
from onevec.study import params
from onevec.study.execution import execute_here
from onevec_book import pretraining
from onevec_book.comparison import compare


def test_a_notebook_reads_back_what_two_processes_trained(tmp_path, monkeypatch):
    launcher = "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"
    command = "-m", "onevec", "pretrain", "sample", "--model", "bivase", "-p", "bivase_steps=16"
    done = python(*launcher, "--nproc-per-node=2", *command, cwd=tmp_path)
    assert done.returncode == 0, done.stderr[-3000:]
    for name in ("sentences", "bivase-phase-4"):
        assert done.stderr.count(f"{name}: computing") == 1
    assert onevec.load(tmp_path / done.stdout.split(" is at ")[1].strip()).width == 64
    monkeypatch.chdir(tmp_path)
    execute_here(path("06_phase_4"), params.resolve({"bivase_steps": 16}))
    assert computed() == []


def test_a_killed_training_resumes_bit_for_bit(sample_run, tmp_path, monkeypatch, capsys):
    command = [sys.executable, "-m", "onevec", "pretrain", "sample", "--model", "bivase"]
    checkpoints = "runs/sample/steps/bivase-phase-1/*/files/training/checkpoint.pt"
    with subprocess.Popen([*command, "-p", "checkpoint_seconds=0"], cwd=tmp_path) as process:
        while not list(tmp_path.glob(checkpoints)):
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    (checkpoint,) = tmp_path.glob(checkpoints)
    stopped = torch.load(checkpoint)["step"]
    monkeypatch.chdir(tmp_path)
    resumed = execute_here(path("03_phase_1"), params.resolve({}))["trained"]
    assert 0 < stopped < resumed["steps"] and f"after step {stopped} of" in capsys.readouterr().err
    whole = read_json(sample_run / "steps/bivase-phase-1" / resumed.key / "step.json")
    assert resumed.entry["weights"] == whole["weights"]


def test_prepared_data_is_enough_to_train_and_probe_and_two_runs_compare(
    tmp_path, monkeypatch, write
):
    monkeypatch.chdir(tmp_path)
    write("text.txt", "".join(f"Sentence number {n}.\n" for n in range(40)))
    corpora = ["sample", {"format": "text", "path": "text.txt", "languages": "en"}]
    given = {"corpora": corpora, "bivase_steps": 16, "languages": ["en"], "diagnosed_task": ""}
    pretraining.prepare(params.resolve(given | {"output_dir": "first"}), tmp_path / "packed")
    with pytest.raises(OnevecError, match="Choose a new folder"):
        pretraining.prepare(params.resolve(given), tmp_path / "packed")
    pretraining.pretrain(params.resolve(given | {"output_dir": "first"}), ["bivase"], probe=True)

    for reader in ("build_corpus", "BENCHMARKS"):
        monkeypatch.setattr(f"onevec.steps.text.{reader}", None)
    shutil.move("packed", "carried")
    for name, rate in {"second": 0.005, "third": 0.001}.items():
        elsewhere = {"output_dir": name, "prepared": "carried", "bivase_rate": rate}
        pretraining.pretrain(params.resolve(given | elsewhere), ["bivase"], probe=True)
    assert not list(tmp_path.glob("second/steps/sentences*"))

    found = compare("first", "second", "third")
    pd.testing.assert_series_equal(found.scores["first"], found.scores["second"], check_names=False)
    assert not found.scores["first"].equals(found.scores["third"])
    assert found.parameters.T.to_dict("list") == {"bivase_rate": ["0.005", "0.005", "0.001"]}
    drawn = [axis for axis in found.curves.axes if axis.lines]
    assert [axis.get_title("left") or axis.get_title() for axis in drawn] == [
        f"bivase-phase-{n}" for n in "1234"
    ]
    found.save(tmp_path / "compared")
    assert (tmp_path / "compared/figures/curves.png").exists()
    plt.close("all")
