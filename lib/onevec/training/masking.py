"""BERT's masked language modelling, as a control for the autoencoders' objective."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import Tensor, nn

from onevec.data.batching import Batching, TokenisedCorpus, batch_rows
from onevec.data.packing import Packed, cut_by_tokens, pack
from onevec.models.cross_entropy import summed_cross_entropy
from onevec.models.encoder import token_states
from onevec.models.sentence_model import SentenceModel
from onevec.training.loop import Objective, Share
from onevec.training.pretraining import DEV_BATCH_TOKENS

MASKED_SHARE = 0.15
AS_MASK, AS_RANDOM = 0.8, 0.1  # of the chosen tokens; the rest stay as they are


class Masked(NamedTuple):
    tokens: Packed
    places: Tensor
    labels: Tensor
    total: int  # chosen tokens in the whole batch


class MaskedLanguage(Objective):
    """The head is dropped after training, as BERT's is."""

    def __init__(self, model: SentenceModel, batching: Batching, tokens: Path, seed: int) -> None:
        super().__init__()
        self.model, self.batching, self.seed = model.autoencoder, batching, seed
        self.corpus, self.dev = TokenisedCorpus(tokens, "train"), TokenisedCorpus(tokens, "dev")
        self.mask_id = model.tokenizer.mask_token_id
        self.first_word = max(model.tokenizer.all_special_ids) + 1
        vocabulary, embedding = self.model.table.weight.shape
        self.head = nn.Sequential(
            nn.Linear(model.width, embedding), nn.GELU(), nn.LayerNorm(embedding)
        )
        self.bias = nn.Parameter(torch.zeros(vocabulary))

    def corrupt(self, sentence: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """The sentence as the encoder sees it, and which of its tokens are asked for."""
        inner = len(sentence) - 2
        number = min(inner, max(1, int(inner * MASKED_SHARE + rng.random())))
        chosen = np.zeros(len(sentence), bool)
        chosen[1 + rng.permutation(inner)[:number]] = True
        fate = np.where(chosen, rng.random(len(sentence)), 1)
        others = rng.integers(self.first_word, len(self.bias), len(sentence))
        shown = np.select(
            [fate < AS_MASK, fate < AS_MASK + AS_RANDOM], [self.mask_id, others], sentence
        )
        return shown, chosen

    def collate(self, sentences: list[np.ndarray], seed: list[int], share: Share) -> list[Masked]:
        rng = np.random.default_rng(seed)
        rows = [(sentence, *self.corrupt(sentence, rng)) for sentence in sentences]
        total, parts = sum(int(chosen.sum()) for *_, chosen in rows), []
        for part in range(share.accumulation):
            local = rows[part :: share.accumulation][share.rank :: share.processes]
            originals, shown, chosen = zip(*local, strict=True)
            places = np.flatnonzero(np.concatenate(chosen))
            labels = np.concatenate(originals)[places].astype(np.int64)
            parts.append(Masked(pack(shown), torch.tensor(places), torch.tensor(labels), total))
        return parts

    def forward(self, batch: Masked) -> dict[str, Tensor]:
        states = token_states(self.model.encoder, batch.tokens, self.model.recompute)
        hidden = self.head(states.index_select(0, batch.places))
        nats = summed_cross_entropy(hidden, self.model.table.weight, self.bias, batch.labels)
        return {"loss": nats / batch.total}

    def batches(self, start: int, share: Share, device: torch.device) -> Iterator[list[Masked]]:
        seed, parts = self.seed, share.processes * share.accumulation
        plan = batch_rows(self.corpus, self.batching, seed, parts)
        for step, rows in enumerate(islice(plan, start, None), start):
            yield self.collate(self.corpus.texts.take(rows), [seed, step, 2], share)

    def evaluate(self, step: int, device: torch.device) -> dict[str, float]:
        nats, total = 0.0, 0
        for number, rows in enumerate(cut_by_tokens(self.dev.lengths, DEV_BATCH_TOKENS)):
            (batch,) = self.collate(self.dev.texts.take(rows), [number], Share())
            nats += self(send_to_device(batch, device))["loss"].item() * batch.total
            total += batch.total
        return {"loss": nats / total}
