"""Real processes, really killed."""

import os
import subprocess
import sys

import pytest
import torch
import worker

TORCHRUN = [
    "-m",
    "torch.distributed.run",
    "--standalone",
    "--local-addr=127.0.0.1",
    "--nproc-per-node=2",
]


@pytest.mark.parametrize(
    ("kind", "launcher"), [("bivase", []), ("vlaro", TORCHRUN)], ids=["one", "two"]
)
def test_a_killed_run_resumes_bit_for_bit(tokenizer, sentences, pairs, tmp_path, kind, launcher):
    tokens = pairs if kind == "vlaro" else sentences
    tokenizer.save_pretrained(tokens / "tokenizer")

    def run(name, fate):
        (tmp_path / name).mkdir(exist_ok=True)
        command = [
            sys.executable,
            *launcher,
            worker.__file__,
            "train",
            tokens,
            tmp_path / name,
            kind,
            fate,
        ]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert (done.returncode == 0) == (fate == "finish"), done.stderr
        return torch.load(tmp_path / name / "checkpoint.pt")["step"]

    run("whole", "finish")
    assert run("killed", "save:4") == 3
    assert run("killed", "step:8") in (7, 8)  # its partner's death may stop a process in mid-save
    assert run("killed", "term:9") == 10
    run("killed", "finish")
    whole, resumed = (tmp_path / name for name in ("whole", "killed"))
    torch.testing.assert_close(
        torch.load(resumed / "weights.pt"), torch.load(whole / "weights.pt"), atol=0, rtol=0
    )
    assert (resumed / "history.csv").read_text() == (whole / "history.csv").read_text()

    # Two processes, with negatives gathered across them, equal one on the same global batch.
    alone = worker.first_gradients(worker.objective(tokenizer, tokens, kind))
    torch.testing.assert_close(torch.load(whole / "gradients.pt"), alone, atol=1e-4, rtol=1e-4)


def test_a_hundred_kills_at_random_moments_all_lead_to_the_same_weights(tokenizer, pairs, tmp_path):
    tokenizer.save_pretrained(pairs / "tokenizer")
    command = [sys.executable, worker.__file__, "kill", pairs, tmp_path, "100"]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}  # OpenMP's threads do not survive a fork
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, env=one_thread)
    assert done.returncode == 0, done.stderr[-3000:]
    hashes = [path.read_text() for path in tmp_path.glob("*/hash")]
    assert len(hashes) > 1 and len(set(hashes)) == 1
