"""An autoencoder, a loss and a tokenised corpus, as something that the loop can train."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device
from torch import Tensor
from torch.nn import functional as F

from onevec.data.batching import Batching, TokenisedCorpus, batch_rows, batches_per_epoch
from onevec.data.packing import cut_by_tokens
from onevec.models.autoencoder import Autoencoder
from onevec.models.cost import training_flops
from onevec.models.sentence_model import SentenceModel
from onevec.training.augmentation import Augmenter
from onevec.training.collation import Collator, MicroBatch
from onevec.training.loop import Objective, Share
from onevec.training.losses import Encoded, Loss
from onevec.training.optimizer import Optimisation
from onevec.training.runtime import Runtime

LOADER_WORKERS = 3
DEV_BATCH_TOKENS = 4096


@dataclass(frozen=True)
class Stage:
    """One stretch of pre-training."""

    loss: Loss
    batching: Batching
    optimisation: Optimisation


def dev_batches(dev: TokenisedCorpus, model: Autoencoder) -> Iterator[tuple[Any, MicroBatch]]:
    """Every dev row, with the same noise each time. Pairs come with both sides encoded."""
    collator = Collator(dev, model.architecture, Batching(), dev.paired, Share(), seed=0)
    for group, rows in dev.groups.items():
        for number, cut in enumerate(cut_by_tokens(dev.lengths[rows], DEV_BATCH_TOKENS)):
            yield group, send_to_device(collator[number, rows[cut]][0], model.table.weight.device)


def _leave_process_group(worker: int) -> None:
    """An interrupt goes to the whole group, and training needs batches until it has saved."""
    if hasattr(os, "setpgrp"):
        os.setpgrp()


class Pretraining(Objective):
    def __init__(self, model: Autoencoder, stage: Stage, tokens: Path) -> None:
        super().__init__()
        self.model, self.stage = model, stage
        self.corpus, self.dev = TokenisedCorpus(tokens, "train"), TokenisedCorpus(tokens, "dev")
        self.augmenter = None
        batching = stage.batching
        if batching.joined_share or batching.named_share or batching.scrambled_share:
            file, limit = tokens / "tokenizer" / "tokenizer.json", model.architecture.max_tokens
            self.augmenter = Augmenter(batching, file, limit)

    def forward(self, batch: MicroBatch) -> dict[str, Tensor]:
        return self.stage.loss(Encoded(self.model, batch, self.stage.optimisation.steps))

    def batches(self, start: int, share: Share, device: torch.device) -> Iterator[list[MicroBatch]]:
        batching, seed = self.stage.batching, self.stage.optimisation.seed
        rows = batch_rows(self.corpus, batching, seed, share.processes * share.accumulation)
        plan = enumerate(islice(rows, batching.first_batch + start, None), start)
        both_sides = self.stage.loss.both_sides and self.corpus.paired
        collator = Collator(
            self.corpus, self.model.architecture, batching, both_sides, share, seed, self.augmenter
        )
        if device.type != "cuda":
            return map(collator.__getitem__, plan)
        loader = torch.utils.data.DataLoader(
            collator,
            batch_size=None,
            sampler=plan,
            num_workers=LOADER_WORKERS,
            pin_memory=True,
            worker_init_fn=_leave_process_group,
        )
        return iter(loader)

    def evaluate(self, step: int, device: torch.device) -> dict[str, float]:
        means: dict[str, float] = defaultdict(float)
        vectors = defaultdict(list)
        for group, batch in dev_batches(self.dev, self.model):
            encoded = Encoded(self.model, batch, self.stage.optimisation.steps)
            share = batch.total / (1 + self.dev.paired) / len(self.dev)
            for name, value in self.stage.loss(encoded).items():
                means[name] += value.item() * share
            if self.dev.paired:
                vectors[group].append(torch.stack(F.normalize(encoded.posterior.mean).chunk(2)))
        del means["loss"]  # its weights may change with the step
        if vectors:
            accuracy = float(np.mean([_retrieval(*torch.cat(v, 1)) for v in vectors.values()]))
            means["retrieval_error"] = 1 - accuracy
        return dict(means)

    def flops_per_step(self) -> float:
        """Expected useful arithmetic in one batch."""
        corpus, batching = self.corpus, self.stage.batching
        texts, targets = (int(s.lengths.sum(dtype=int)) for s in (corpus.texts, corpus.targets))
        encoded = decoded = float(texts)
        if corpus.paired:
            one_side = batching.decoded_share * (texts + batching.copy_share * (targets - texts))
            encoded = texts + targets if self.stage.loss.both_sides else one_side
            decoded = batching.decoded_share * (targets - len(corpus))
        return training_flops(self.model, encoded, decoded) / batches_per_epoch(corpus, batching)

    def summary(self, history: pd.DataFrame) -> dict[str, Any]:
        """How much the training read. The plateau rule may have ended it early."""
        steps, batching = int(history["step"].max()), self.stage.batching
        epochs = steps / batches_per_epoch(self.corpus, batching)
        return {
            "seed": self.stage.optimisation.seed,
            "steps": steps,
            "batches": batching.first_batch + steps,
            "epochs": epochs,
            "tokens": round(epochs * int(self.corpus.lengths.sum(dtype=int))),
        }


def save_model(
    model: SentenceModel, folder: Path, runtime: Runtime, half: bool = False
) -> dict[str, Any]:
    """Save it, from the first of several processes, and return its sizes."""
    if runtime.accelerator().is_main_process:
        model.save(folder, half)
    sizes = {"parameters": model.autoencoder.parameter_counts(), "width": model.width}
    return sizes | {"pretrained": bool(model.architecture.start)}


def _retrieval(texts: Tensor, targets: Tensor) -> float:
    with torch.autocast(texts.device.type, enabled=False):
        found = (texts @ targets.T).argmax(1).cpu()
    return (found == torch.arange(len(found))).float().mean().item()
