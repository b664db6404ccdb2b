"""The objective of all three recipes: reconstruction or translation, the KL, and ranking."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import Tensor
from torch.nn import functional as F

from onevec.data.batching import Batching, TokenisedCorpus, batch_rows
from onevec.data.packing import cut_by_tokens
from onevec.models.autoencoder import Autoencoder
from onevec.models.losses import free_bits, ranking_loss
from onevec.training.augmentation import Augmentation, Augmenter
from onevec.training.collation import Collator, Losses, MicroBatch
from onevec.training.loop import Objective, Share
from onevec.training.optimizer import Optimisation
from onevec.training.runtime import gather_rows
from onevec.training.schedules import KlSchedule

LOADER_WORKERS = 3
DEV_BATCH_TOKENS = 4096


@dataclass(frozen=True)
class Stage:
    """One stretch of pre-training: a phase of BiVaSE, or the whole of LARO or V-LARO."""

    optimisation: Optimisation
    batching: Batching = field(default_factory=Batching)
    losses: Losses = field(default_factory=Losses)
    kl: KlSchedule = field(default_factory=KlSchedule)
    first_batch: int = 0  # a later phase reads on where the one before it stopped
    masked: bool = False  # masked language modelling, instead of the losses above
    augmentation: Augmentation = field(default_factory=Augmentation)


class Pretraining(Objective):
    def __init__(
        self, model: Autoencoder, stage: Stage, tokens: Path, batch_parameter: str = ""
    ) -> None:
        super().__init__()
        self.model, self.stage = model, stage
        self.corpus, self.dev = TokenisedCorpus(tokens, "train"), TokenisedCorpus(tokens, "dev")
        self.batch_parameter = batch_parameter or self.batch_parameter
        self.augmenter = None
        if stage.augmentation != Augmentation():
            file, limit = tokens / "tokenizer" / "tokenizer.json", model.architecture.max_tokens
            self.augmenter = Augmenter(stage.augmentation, file, limit)

    def forward(self, batch: MicroBatch) -> dict[str, Tensor]:
        losses, schedule = self.stage.losses, self.stage.kl
        posterior = self.model(batch.encoded)
        loss, figures = posterior.mean.new_zeros(()), {}
        if (decoded := batch.decoded) is not None:
            q = posterior.rows(decoded.rows)
            z = q.sample(decoded.noise)
            nats = self.model.reconstruction(z, decoded.inputs, decoded.labels, decoded.language)
            figures["reconstruction"] = nats / decoded.total
            loss = loss + losses.reconstruction_weight * figures["reconstruction"]
            if q.log_variance is not None:
                kl = q.kl()
                figures["kl"] = kl.sum() / decoded.total
                figures["kl_clamped"] = free_bits(kl, schedule.floor).sum() / decoded.total
                beta = schedule.beta(batch.step, self.stage.optimisation.steps)
                loss = loss + beta * figures["kl_clamped"]
        if (ranked := batch.ranked) is not None:
            own = torch.stack(posterior.mean.chunk(2), 1)
            everyone = gather_rows(own, ranked.places, ranked.alike.shape[1])
            rules = ranked.places, ranked.alike, losses.ranking_scale, losses.ranking_margin
            both_ways = ranking_loss(own[:, 0], everyone[:, 1], *rules)
            both_ways = both_ways + ranking_loss(own[:, 1], everyone[:, 0], *rules)
            figures["ranking"] = both_ways / ranked.total
            loss = loss + losses.ranking_weight * figures["ranking"]
        return {"loss": loss, **figures}

    def batches(self, start: int, share: Share, device: torch.device) -> Iterator[list[MicroBatch]]:
        stage, seed = self.stage, self.stage.optimisation.seed
        rows = batch_rows(self.corpus, stage.batching, seed, share.processes * share.accumulation)
        plan = enumerate(islice(rows, stage.first_batch + start, None), start)
        collator = Collator(
            self.corpus, self.model.architecture, stage.losses, share, seed, self.augmenter
        )
        if device.type != "cuda":
            return map(collator.__getitem__, plan)
        loader = torch.utils.data.DataLoader(
            collator, batch_size=None, sampler=plan, num_workers=LOADER_WORKERS, pin_memory=True
        )
        return iter(loader)

    def dev_batches(self, device: torch.device) -> Iterator[tuple[tuple[str, str], MicroBatch]]:
        """Every dev row, with the same noise each time. Pairs come with both sides encoded."""
        losses = Losses(ranking_weight=float(self.dev.paired))
        collator = Collator(self.dev, self.model.architecture, losses, Share(), seed=0)
        for group, rows in self.dev.groups.items():
            for number, cut in enumerate(cut_by_tokens(self.dev.lengths[rows], DEV_BATCH_TOKENS)):
                yield group, send_to_device(collator[number, rows[cut]][0], device)

    def evaluate(self, step: int, device: torch.device) -> dict[str, float]:
        totals: dict[str, float] = defaultdict(float)
        vectors = defaultdict(list)
        for group, batch in self.dev_batches(device):
            posterior = self.model(batch.encoded)
            if (decoded := batch.decoded) is not None:
                q = posterior.rows(decoded.rows)
                target = decoded.inputs, decoded.labels, decoded.language
                totals["reconstruction"] += self.model.reconstruction(
                    q.sample(decoded.noise), *target
                ).item()
                if q.log_variance is not None:
                    totals["kl"] += q.kl().sum().item()
                    totals["kl_clamped"] += free_bits(q.kl(), self.stage.kl.floor).sum().item()
            if self.dev.paired:
                vectors[group].append(torch.stack(F.normalize(posterior.mean).chunk(2)))
        figures = {name: total / len(self.dev) for name, total in totals.items()}
        if vectors:
            accuracy = float(np.mean([_retrieval(*torch.cat(v, 1)) for v in vectors.values()]))
            figures |= {"retrieval_error": 1 - accuracy}
        return figures


def _retrieval(texts: Tensor, targets: Tensor) -> float:
    with torch.autocast(texts.device.type, enabled=False):
        found = (texts @ targets.T).argmax(1).cpu()
    return (found == torch.arange(len(found))).float().mean().item()
