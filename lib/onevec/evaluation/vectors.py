"""Frozen vectors: computed once, and then served as if by their encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor, nn

from onevec.errors import check_choice
from onevec.files import replacing
from onevec.models.encoder import pool, token_states
from onevec.models.sentence_model import SentenceModel


class StoredVectors(nn.Module):
    """It has no weights, so a classifier on it trains its head alone."""

    def __init__(self, sentences: Sequence[str], matrix: Any) -> None:
        super().__init__()
        self.rows = {sentence: row for row, sentence in enumerate(sentences)}
        self.matrix, self.width = matrix, matrix.shape[1]

    def lookup(self, sentences: Sequence[str]) -> Any:
        """Sparse, if the matrix is."""
        return self.matrix[[self.rows[sentence] for sentence in sentences]]

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        vectors = self.lookup(sentences)
        return vectors.toarray() if sparse.issparse(vectors) else vectors

    def features(self, sentences: Sequence[str]) -> Tensor:
        return torch.from_numpy(self.encode(sentences))

    def forward(self, features: Tensor) -> Tensor:
        return features


@torch.no_grad()
def pooled_vectors(encoder: Any, sentences: list[str]) -> dict[str, Any]:
    """The `encoder`'s vectors and, from the same pass if it allows, its `first` token's."""
    if not isinstance(encoder, SentenceModel):
        return {"encoder": encoder.encode(sentences)}
    model = encoder.autoencoder
    widths = encoder.width, model.architecture.width
    pooled, first = (np.empty((len(sentences), width), np.float32) for width in widths)
    for rows, tokens in encoder.batches(sentences):
        states = token_states(model.encoder, tokens)
        pooled[rows] = model.latent(model.pooled(states, tokens)).mean.cpu()
        first[rows] = pool(states, tokens, "first").cpu()
    return {"encoder": pooled, "first": first}


def save_vectors(path: Path, vectors: dict[str, Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        if sparse.issparse(vectors["encoder"]):
            sparse.save_npz(file, vectors["encoder"], compressed=False)
        else:
            np.savez(file, **vectors)


def load_vectors(path: Path, pooling: str = "encoder") -> Any:
    with np.load(path) as stored:
        check_choice("pooling", pooling, list(stored) if "encoder" in stored else ["encoder"])
        return stored[pooling] if "encoder" in stored else sparse.load_npz(path)


def task_vectors(rows: pd.DataFrame, vectors: Any, pooling: str = "encoder") -> StoredVectors:
    """From the stored result that holds the vectors of these rows."""
    return StoredVectors(list(rows["text"]), load_vectors(vectors.files / "vectors.npz", pooling))
