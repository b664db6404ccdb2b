"""The one interface that every measurement uses, and the encoders that are not ours."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from torch import Tensor, nn

from onevec.errors import OnevecError


class Encoder(Protocol):
    width: int

    def encode(self, sentences: Sequence[str]) -> Any:
        """An (n, width) array, dense or sparse."""


class PretrainedEncoder(nn.Module):
    """A sentence-transformers model, or any `transformers` encoder with mean pooling."""

    def __init__(self, name: str, device: str = "cpu") -> None:
        from sentence_transformers import SentenceTransformer

        super().__init__()
        try:
            self.model = SentenceTransformer(name, device=device)
        except (OSError, ValueError) as error:
            raise OnevecError(f"Cannot load {name!r}: {str(error).splitlines()[0]}") from error
        self.width: int = self.encode(["."]).shape[1]

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        return np.asarray(self.model.encode(list(sentences), show_progress_bar=False))

    def features(self, sentences: Sequence[str]) -> Any:
        return self.model.preprocess(list(sentences))

    def forward(self, features: Any) -> Tensor:
        return self.model(features)["sentence_embedding"]


class CharacterTfidf:
    """The floor: character 1- to 4-grams, with frequencies from training text."""

    def __init__(self, training_text: Sequence[str]) -> None:
        self.vectorizer = TfidfVectorizer(
            analyzer="char_wb", ngram_range=(1, 4), min_df=2, sublinear_tf=True, dtype=np.float32
        ).fit(training_text)
        self.width = len(self.vectorizer.vocabulary_)

    def encode(self, sentences: Sequence[str]) -> Any:
        return self.vectorizer.transform(sentences)


class ConstantEncoder:
    """Gives every sentence the same vector. A test that it passes measures nothing."""

    width = 1

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        return np.ones((len(sentences), 1), np.float32)
