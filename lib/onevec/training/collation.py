"""From a batch's row numbers to the tensors of this process's micro-batches."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from onevec.data.batching import Batching, TokenisedCorpus
from onevec.data.packing import Packed, pack, pack_shifted
from onevec.models.architecture import Architecture
from onevec.training.augmentation import Augmenter
from onevec.training.loop import Share


class Decoded(NamedTuple):
    rows: Tensor  # which of the encoded sentences' vectors are decoded
    noise: Tensor
    inputs: Packed
    labels: Tensor
    language: int
    total: int  # decoded rows in the whole batch


class Ranked(NamedTuple):
    places: Tensor  # this process's pairs among all that are ranked together
    alike: Tensor  # (these pairs, all pairs): true where two pairs share a sentence
    total: int  # pairs in the whole batch


class MicroBatch(NamedTuple):
    step: int
    encoded: Packed  # the texts and then, if they are ranked, their targets
    decoded: Decoded | None
    ranked: Ranked | None
    total: int  # encoded sentences in the whole batch


def _same(sentences: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
    seen: dict[bytes, int] = {}
    numbers = np.array([seen.setdefault(sentence.tobytes(), len(seen)) for sentence in sentences])
    return numbers[rows, None] == numbers


@dataclass
class Collator(torch.utils.data.Dataset[list[MicroBatch]]):
    """All chance is drawn for the whole batch, so it is the same however the batch is shared."""

    corpus: TokenisedCorpus
    architecture: Architecture
    batching: Batching
    both_sides: bool  # whether the targets are encoded too
    share: Share
    seed: int
    augmenter: Augmenter | None = None

    def __getitem__(self, index: tuple[int, np.ndarray]) -> list[MicroBatch]:
        step, rows = index
        rank, processes, accumulation = self.share
        rng = np.random.default_rng([self.seed, step, 1])
        texts = self.corpus.texts.take(rows)
        targets = self.corpus.targets.take(rows) if self.corpus.paired else texts
        if self.augmenter and self.batching.scrambled_share and not self.corpus.paired:
            texts = targets = self.augmenter.scrambled(texts, processes * accumulation, rng)
        if self.augmenter:
            texts, targets = self.augmenter.joined(texts, targets, processes * accumulation, rng)
        total = len(texts)
        copied = rng.random(total) < self.batching.copy_share
        decoded_rows = max(processes * accumulation, math.ceil(total * self.batching.decoded_share))
        read_texts, read_targets = texts, targets
        if self.augmenter:
            read_texts, read_targets = self.augmenter.named(texts, targets, decoded_rows, rng)
        noise = rng.standard_normal((decoded_rows, self.architecture.vector_width), np.float32)
        languages = self.architecture.target_languages
        language = languages.index(self.corpus.target_language(rows[0])) if languages else 0

        sentences, micro_batches = 2 * total if self.both_sides else decoded_rows, []
        for part in range(accumulation):
            micro_batch = np.arange(part, total, accumulation)
            places = np.arange(rank, len(micro_batch), processes)
            local = micro_batch[places]
            chosen = local[local < decoded_rows]
            vectors, ranked, decoded = np.arange(len(chosen)), None, None
            if self.both_sides:
                encoded = [read_texts[row] for row in local] + [read_targets[row] for row in local]
                vectors += len(local) * copied[chosen]
                sides = (
                    _same([side[row] for row in micro_batch], places) for side in (texts, targets)
                )
                ranked = Ranked(
                    torch.from_numpy(places), torch.from_numpy(np.logical_or(*sides)), total
                )
            else:
                encoded = [(read_targets if copied[row] else read_texts)[row] for row in chosen]
            if self.architecture.decoder != "none":
                shifted = pack_shifted([targets[row] for row in chosen])
                tensors = torch.from_numpy(vectors), torch.from_numpy(noise[chosen])
                decoded = Decoded(*tensors, *shifted, language, decoded_rows)
            micro_batches.append(MicroBatch(step, pack(encoded), decoded, ranked, sentences))
        return micro_batches
