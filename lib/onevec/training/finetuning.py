"""A linear head on any encoder, and the one-cycle schedule that trains them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import matthews_corrcoef
from torch import Tensor, nn
from torch.nn import functional as F

from onevec.training.loop import Objective, Share, train
from onevec.training.optimizer import Optimisation
from onevec.training.runtime import Runtime
from onevec.training.schedules import RateSchedule

HEAD_STD = 0.02  # as BERT starts its layers
PREDICTED_ROWS = 512


@dataclass(frozen=True)
class FineTuning:
    """AdamW under one cycle: the rate rises from `start_rate` and falls; momentum mirrors it."""

    rate: float = 3e-4
    start_rate: float = 1e-5
    warmup: float = 0.3
    momentum_high: float = 0.95
    momentum_low: float = 0.85
    weight_decay: float = 0.01
    batch_size: int = 32
    epochs: int = 2
    steps: int = 0  # above 0, it replaces `epochs`
    evaluations: int = 4
    shuffle_buffer: int = 0  # above 0, rows stream in their order through a buffer of this size
    seed: int = 0

    def optimisation(self, rows: int) -> Optimisation:
        start = min(1.0, self.start_rate / self.rate)
        return Optimisation(
            self.steps or self.epochs * math.ceil(rows / self.batch_size),
            self.rate,
            RateSchedule("one-cycle", warmup=self.warmup, start=start),
            momentum=(self.momentum_high, self.momentum_low),
            weight_decay=self.weight_decay,
            evaluations=self.evaluations,
            seed=self.seed,
        )


def buffered_order(rows: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """A streaming shuffle: each row is drawn from a buffer, which the next row then refills."""
    buffer, order = list(range(min(size, rows))), []
    for arriving in range(size, rows):
        place = int(rng.integers(size))
        order.append(buffer[place])
        buffer[place] = arriving
    return np.array([*order, *rng.permutation(buffer)])


class Classification(Objective):
    """`encoder` turns its `features(sentences)` into vectors of its `width`."""

    batch_parameter = "finetune_batch_size"

    def __init__(self, encoder: Any, task: pd.DataFrame, settings: FineTuning) -> None:
        super().__init__()
        self.encoder, self.settings = encoder, settings
        self.train_rows, self.dev_rows = (
            task[task["split"] == split] for split in ("train", "dev")
        )
        self.classes = np.unique(task["label"].to_numpy(str))
        self.head = nn.Linear(encoder.width, 1 if len(self.classes) == 2 else len(self.classes))
        generator = torch.Generator().manual_seed(settings.seed)
        nn.init.normal_(self.head.weight, std=HEAD_STD, generator=generator)
        nn.init.zeros_(self.head.bias)

    def logits(self, vectors: Tensor) -> Tensor:
        """Two classes share one neuron: a softmax over (0, x) is the sigmoid of x."""
        return F.pad(self.head(vectors), (len(self.classes) - self.head.out_features, 0))

    def forward(self, batch: tuple[Any, Tensor, int]) -> dict[str, Tensor]:
        features, labels, total = batch
        nats = F.cross_entropy(self.logits(self.encoder(features)), labels, reduction="sum")
        return {"loss": nats / total}

    def _rows(self) -> Iterator[np.ndarray]:
        rows, buffer = len(self.train_rows), self.settings.shuffle_buffer
        for epoch in count():
            rng = np.random.default_rng([self.settings.seed, epoch])
            order = buffered_order(rows, buffer, rng) if buffer else rng.permutation(rows)
            yield from np.array_split(order, -(-rows // self.settings.batch_size))

    def batches(self, start: int, share: Share, device: torch.device) -> Iterator[list[Any]]:
        texts = self.train_rows["text"].to_numpy()
        labels = np.searchsorted(self.classes, self.train_rows["label"].to_numpy(str))
        for rows in islice(self._rows(), start, None):
            parts = np.array_split(rows[share.rank :: share.processes], share.accumulation)
            yield [
                (
                    self.encoder.features(list(texts[part])),
                    torch.from_numpy(labels[part]),
                    len(rows),
                )
                for part in parts
                if len(part)
            ]

    @torch.no_grad()
    def predict(self, sentences: list[str]) -> np.ndarray:
        chosen = []
        for start in range(0, len(sentences), PREDICTED_ROWS):
            vectors = self.encoder.encode(sentences[start : start + PREDICTED_ROWS])
            logits = self.logits(torch.as_tensor(vectors, device=self.head.weight.device))
            chosen.append(logits.argmax(1).cpu())
        return self.classes[torch.cat(chosen).numpy()]

    def evaluate(self, step: int, device: torch.device) -> dict[str, float]:
        if not step:
            return {}  # a random head's score is not worth a pass over the dev set
        predicted = self.predict(list(self.dev_rows["text"]))
        return {"mcc": float(matthews_corrcoef(self.dev_rows["label"].to_numpy(str), predicted))}


def fit_classifier(
    encoder: Any,
    task: pd.DataFrame,
    settings: FineTuning,
    runtime: Runtime,
    report: Callable[[float], None] = lambda score: None,
) -> tuple[Classification, pd.DataFrame]:
    """Train the head and, in place, the encoder's weights if it has any. There is no KL term.

    Returns the checkpoint with the best dev MCC, and that score by step. `report` hears each score,
    and may end the training by raising.
    """
    classifier = Classification(encoder, task, settings)
    curve: dict[int, float] = {}
    best: dict[str, Tensor] = {}

    def keep_best(step: int, figures: dict[str, float]) -> None:
        if figures["mcc"] >= max(curve.values(), default=-1):
            best.update({k: v.to("cpu", copy=True) for k, v in classifier.state_dict().items()})
        curve[step] = figures["mcc"]
        report(figures["mcc"])

    train(classifier, settings.optimisation(len(classifier.train_rows)), runtime, None, keep_best)
    classifier.load_state_dict(best)
    return classifier, pd.DataFrame({"step": list(curve), "dev_mcc": list(curve.values())})
