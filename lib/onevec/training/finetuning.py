"""A linear head on any encoder, trained together with it."""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import matthews_corrcoef
from torch import Tensor, nn
from torch.nn import functional as F

from onevec.training.loop import Objective, Share


class Classification(Objective):
    """`encoder` turns its `features(sentences)` into vectors of its `width`."""

    batch_parameter = "finetune_batch_size"

    def __init__(self, encoder: Any, task: pd.DataFrame, batch_size: int, seed: int) -> None:
        super().__init__()
        self.encoder, self.batch_size, self.seed = encoder, batch_size, seed
        self.train_rows, self.dev_rows = (
            task[task["split"] == split] for split in ("train", "dev")
        )
        self.classes = np.unique(self.train_rows["label"].to_numpy(str))
        self.head = nn.Linear(encoder.width, len(self.classes))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, batch: tuple[Any, Tensor, int]) -> dict[str, Tensor]:
        features, labels, total = batch
        return {
            "loss": F.cross_entropy(self.head(self.encoder(features)), labels, reduction="sum")
            / total
        }

    def _rows(self) -> Iterator[np.ndarray]:
        for epoch in count():
            order = np.random.default_rng([self.seed, epoch]).permutation(len(self.train_rows))
            yield from np.array_split(order, -(-len(order) // self.batch_size))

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
        vectors = torch.as_tensor(self.encoder.encode(sentences), device=self.head.weight.device)
        return self.classes[self.head(vectors).argmax(1).cpu().numpy()]

    def evaluate(self, step: int, device: torch.device) -> dict[str, float]:
        labels, predicted = (
            self.dev_rows["label"].to_numpy(str),
            self.predict(list(self.dev_rows["text"])),
        )
        return {
            "error": float(np.mean(labels != predicted)),
            "mcc": float(matthews_corrcoef(labels, predicted)),
        }
