"""Sentences laid end to end, so that no padding passes through a matrix product."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedTokenizerFast

Ids = Sequence[int] | np.ndarray


class Packed(NamedTuple):
    """T tokens of B sentences, and the way to and from a padded (B, L) grid.

    The indices are made with the batch, on the host, so that a step never waits for the device.
    """

    ids: Tensor  # (T,)
    positions: Tensor  # (T,) each token's place in its sentence
    rows: Tensor  # (T,) each token's sentence
    lengths: Tensor  # (B,)
    mask: Tensor  # (B, L) true at real tokens
    slots: Tensor  # (T,) each token's place in the flattened grid

    @property
    def ragged(self) -> bool:
        return len(self.ids) != self.mask.numel()

    def to(self, device: torch.device, non_blocking: bool = False) -> "Packed":
        return Packed(*(tensor.to(device, non_blocking=non_blocking) for tensor in self))

    def pad(self, values: Tensor, fill: float = 0) -> Tensor:
        """(T, ...) to (B, L, ...)."""
        if self.ragged:
            grid = values.new_full((self.mask.numel(), *values.shape[1:]), fill)
            values = grid.index_put_((self.slots,), values)
        return values.unflatten(0, self.mask.shape)

    def unpad(self, grid: Tensor) -> Tensor:
        """(B, L, ...) to (T, ...)."""
        flat = grid.flatten(0, 1)
        return flat.index_select(0, self.slots) if self.ragged else flat


def pack(sentences: Sequence[Ids]) -> Packed:
    lengths = np.array([len(sentence) for sentence in sentences])
    mask = np.arange(lengths.max()) < lengths[:, None]
    rows, positions = np.nonzero(mask)
    ids = np.concatenate(sentences).astype(np.int64)
    arrays = ids, positions, rows, lengths, mask, np.flatnonzero(mask)
    return Packed(*(torch.from_numpy(np.ascontiguousarray(array)) for array in arrays))


def pack_shifted(sentences: Sequence[Ids]) -> tuple[Packed, Tensor]:
    """Teacher forcing: the decoder reads all but the last token, and predicts all but the first."""
    labels = np.concatenate([sentence[1:] for sentence in sentences]).astype(np.int64)
    return pack([sentence[:-1] for sentence in sentences]), torch.from_numpy(labels)


def token_ids(
    tokenizer: PreTrainedTokenizerFast, sentences: list[str], max_tokens: int
) -> list[list[int]]:
    """Each sentence's tokens, between its start and end marks, cut to `max_tokens` in all."""
    backend = tokenizer.backend_tokenizer
    backend.encode_special_tokens = True  # "</s>" in a sentence is text; a copy forgets this
    backend.no_padding()
    backend.enable_truncation(max_tokens)
    return [encoding.ids for encoding in backend.encode_batch_fast(sentences)]


def cut_by_tokens(lengths: np.ndarray, tokens: int, min_rows: int = 1) -> list[np.ndarray]:
    """Positions in `lengths`, in order of length, cut into batches of about `tokens`."""
    order = np.argsort(lengths, kind="stable")
    ends = np.cumsum(lengths[order], dtype=np.int64)
    pieces = -(-int(ends[-1]) // tokens)
    cuts = [0]
    for cut in np.searchsorted(ends, ends[-1] * np.arange(1, pieces) / pieces, side="right"):
        if cut - cuts[-1] >= min_rows and len(order) - cut >= min_rows:
            cuts.append(int(cut))
    return np.split(order, cuts[1:])
