"""The one interface that every measurement uses, and the encoders that are not ours."""

import copy
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoTokenizer

from onevec.errors import CannotLoad, OnevecError
from onevec.models.architecture import Architecture
from onevec.models.autoencoder import build_autoencoder
from onevec.models.device import encodes_in_bf16, products_in_bf16
from onevec.models.encoder import BERT_FAMILY, first_position, in_memory, load_pretrained
from onevec.models.hub import REVISIONS
from onevec.models.sentence_model import SentenceModel


class Encoder(Protocol):
    width: int

    def encode(self, sentences: Sequence[str]) -> Any:
        """An (n, width) array, dense or sparse."""


class PretrainedEncoder(nn.Module):
    """A sentence-transformers model, or any `transformers` encoder with mean pooling."""

    def __init__(self, name: str, device: str = "cpu", precision: str = "fp32") -> None:
        from sentence_transformers import SentenceTransformer

        super().__init__()
        try:
            self.model = in_memory(
                SentenceTransformer(name, device=device, revision=REVISIONS.get(name))
            )
        except (OSError, ValueError) as error:
            raise CannotLoad(f"Cannot load {name!r}: {str(error).splitlines()[0]}") from error
        self.bf16 = encodes_in_bf16(precision, self.model.device)
        self.width: int = self.encode(["."]).shape[1]

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        with products_in_bf16(self.bf16, self.model.device):
            return np.asarray(self.model.encode(list(sentences), show_progress_bar=False))

    def features(self, sentences: Sequence[str]) -> Any:
        return self.model.preprocess(list(sentences))

    def forward(self, features: Any) -> Tensor:
        return self.model(features)["sentence_embedding"]


def language_model(checkpoint: str) -> SentenceModel:
    """A BERT or RoBERTa checkpoint with mean pooling, on our packed path."""
    tokenizer = load_pretrained(AutoTokenizer, checkpoint)
    config = load_pretrained(AutoConfig, checkpoint)
    if config.model_type not in BERT_FAMILY:
        raise OnevecError(f"A baseline must be one of {BERT_FAMILY}, and not {config.model_type}.")
    limit = min(Architecture.max_tokens, config.max_position_embeddings - first_position(config))
    architecture = Architecture(start=checkpoint, max_tokens=limit, latent="point", decoder="none")
    return SentenceModel(build_autoencoder(architecture, tokenizer), tokenizer)


class TaskEncoder(SentenceModel):
    """A copy to fine-tune, with no decoder and with embeddings for a task's tokens alone.

    Other rows would get no gradient, and in XLM-R updating them takes longer than the whole step.
    """

    def __init__(self, model: SentenceModel, sentences: Sequence[str]) -> None:
        used = np.unique(np.concatenate(model.token_ids(sentences)))
        whole = model.autoencoder
        table = nn.Embedding.from_pretrained(whole.table.weight.detach()[used], freeze=False)
        replaced = {id(whole.table): table, id(whole.decoder): None}
        super().__init__(copy.deepcopy(whole, replaced), model.tokenizer)
        self.numbers = {token: number for number, token in enumerate(used.tolist())}

    def token_ids(self, sentences: Sequence[str]) -> list[list[int]]:
        return [[self.numbers[token] for token in ids] for ids in super().token_ids(sentences)]


def trainable_copy(encoder: Any, sentences: Sequence[str]) -> Any:
    """`sentences` are all that the copy will ever be given."""
    if isinstance(encoder, SentenceModel):
        return TaskEncoder(encoder, sentences)
    return copy.deepcopy(encoder)


def encoder_size(encoder: Any) -> int:
    """The number of weights that turn tokens into states."""
    if isinstance(encoder, SentenceModel):
        return encoder.autoencoder.parameter_counts()["encoder"]
    return sum(p.numel() for p in encoder.parameters()) if isinstance(encoder, nn.Module) else 0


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
