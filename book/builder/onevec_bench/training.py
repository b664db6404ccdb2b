"""Training speed, against the plain model and against the machine's matrix peak."""

import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from onevec.data.batching import PAPER_BUCKETS, Batching, TokenisedCorpus
from onevec.models.autoencoder import Autoencoder, build_autoencoder
from onevec.models.cost import training_flops
from onevec.training.loop import Stepper
from onevec.training.losses import KL, Reconstruction
from onevec.training.pretraining import Pretraining, Stage
from onevec.training.runtime import DTYPES, Runtime
from onevec_bench import synthetic
from onevec_bench.plain import plain_loss
from onevec_bench.profiling import time_shares
from onevec_bench.recipes import recipe_of
from onevec_bench.timing import matrix_peak, seconds

PAPER_DROPOUT = 0.1


class FastSide:
    """The real training step on real batches, with a count of the work that it has done."""

    def __init__(self, objective: Pretraining, runtime: Runtime) -> None:
        self.stepper = Stepper(objective, objective.stage.optimisation, runtime)
        self.model, self.device = objective.model, self.stepper.device
        self.batches = objective.batches(0, self.stepper.share, self.device)
        self.steps = 0
        self.forget()

    def forget(self) -> None:
        self.tokens, self.sentences, self.flops, self.seconds = 0, 0, 0.0, 0.0

    def _step(self) -> None:
        micro_batches = next(self.batches)
        self.stepper(self.steps, micro_batches)
        self.steps += 1
        for batch in micro_batches:
            encoded, decoded = (
                len(batch.encoded.ids),
                len(batch.decoded.labels) if batch.decoded else 0,
            )
            self.tokens += encoded
            self.sentences += len(batch.encoded.lengths)
            self.flops += training_flops(self.model, encoded, decoded)

    def run(self, steps: int) -> None:
        def work() -> None:
            for _ in range(steps):
                self._step()

        self.seconds += seconds(work, self.device)

    def time_shares(self, steps: int = 5) -> dict[str, float]:
        """Takes further steps, so read the counts first. A GPU's work is not seen."""
        return time_shares(partial(self.run, steps)) if self.device.type == "cpu" else {}


class PlainSide:
    """fp32, the paper's three buckets, and torch's optimizer as it comes."""

    def __init__(self, model: Autoencoder, corpus: TokenisedCorpus, device: torch.device) -> None:
        self.model, self.corpus, self.device = model.to(device).train(), corpus, device
        self.optimizer = torch.optim.AdamW(model.parameters(), 1e-4, amsgrad=True)
        self.bucket = np.searchsorted([longest for longest, _ in PAPER_BUCKETS], corpus.lengths)
        self.tokens, self.seconds = np.zeros(len(PAPER_BUCKETS)), np.zeros(len(PAPER_BUCKETS))
        self.rng = np.random.default_rng(0)

    def step(self, rows: np.ndarray) -> None:
        noise = torch.randn(len(rows), self.model.architecture.width, device=self.device)
        plain_loss(self.model, self.corpus.texts.take(rows), noise, 0.26, 0.2).backward()
        self.optimizer.step()
        self.optimizer.zero_grad()

    def run(self, bucket: int) -> None:
        rows = self.rng.choice(np.flatnonzero(self.bucket == bucket), PAPER_BUCKETS[bucket][1])
        self.seconds[bucket] += seconds(partial(self.step, rows), self.device)
        self.tokens[bucket] += self.corpus.lengths[rows].sum()

    def tokens_per_second(self) -> float:
        """Over the corpus: each bucket's speed counts by its share of the tokens."""
        totals = np.bincount(self.bucket, self.corpus.lengths)
        return float(
            totals.sum() / (totals * self.seconds[: len(totals)] / self.tokens[: len(totals)]).sum()
        )


def measure_training(
    values: dict[str, Any], runtime: Runtime, rounds: int, scratch: Path
) -> dict[str, Any]:
    """Both sides have the paper's dropout and optimizer, whatever the profile says."""
    device = runtime.torch_device()
    first, vocabulary = recipe_of("bivase", values), values["vocabulary"]
    architecture = replace(first.architecture, dropout=PAPER_DROPOUT)
    synthetic.write_tokens(scratch, 100_000, vocabulary, architecture.max_tokens)
    stage = Stage(
        Reconstruction() + 0.26 * KL(floor=0.2),
        Batching(first.batching.tokens or 8192),
        replace(first.optimisation, optimizer="amsgrad", rate=1e-4, steps=10**6),
    )
    torch.manual_seed(0)
    model = build_autoencoder(architecture, synthetic.numbered_tokenizer(vocabulary))
    plain = PlainSide(copy.deepcopy(model), TokenisedCorpus(scratch, "train"), device)
    fast = FastSide(Pretraining(model, stage, scratch), runtime)
    steps = 5 if device.type == "cpu" else 20
    plain.step(np.arange(8))
    fast.run(steps // 2)
    fast.forget()
    peak = 0.0
    for _ in range(rounds):
        for bucket in np.unique(plain.bucket):
            plain.run(bucket)
            fast.run(steps)
            peak = max(peak, matrix_peak(device, DTYPES[runtime.chosen_precision()]))
    return {
        "train_speedup": fast.tokens / fast.seconds / plain.tokens_per_second(),
        "train_peak_fraction": fast.flops / fast.seconds / peak,
        "train_tokens_per_second": fast.tokens / fast.seconds,
        "train_plain_tokens_per_second": plain.tokens_per_second(),
        "matrix_peak_gflops": peak / 1e9,
        "train_parameters": sum(model.parameter_counts().values()),
        "train_time_shares": fast.time_shares(),
    }
