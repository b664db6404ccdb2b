"""The models that are measured. Each has a name for the tables, and loads only when needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from onevec.data.corpus import open_split
from onevec.evaluation.encoders import (
    CharacterTfidf,
    ConstantEncoder,
    PretrainedEncoder,
    language_model,
)
from onevec.models.sentence_model import SentenceModel
from onevec.training.runtime import Runtime

TFIDF_ROWS = 20_000


@dataclass(frozen=True)
class Model:
    name: str

    @property
    def seed(self) -> int | None:
        """Of its training, if we trained it."""
        return None

    @property
    def pretrained(self) -> bool:
        return True

    def load(self, runtime: Runtime, training_text: Sequence[str] = ()) -> Any:
        """Its encoder. `training_text` is a task's, for a model that has to be fitted."""
        raise NotImplementedError


@dataclass(frozen=True)
class Trained(Model):
    result: Any  # the stored result of its training

    @property
    def seed(self) -> int:
        return int(self.result["seed"])

    @property
    def pretrained(self) -> bool:
        return bool(self.result["pretrained"])

    def load(self, runtime: Runtime, training_text: Sequence[str] = ()) -> SentenceModel:
        return SentenceModel.load(self.result.model, runtime.torch_device())


@dataclass(frozen=True)
class Peer(Model):
    """A sentence-transformers model."""

    checkpoint: str

    def load(self, runtime: Runtime, training_text: Sequence[str] = ()) -> PretrainedEncoder:
        return PretrainedEncoder(self.checkpoint, str(runtime.torch_device()))


@dataclass(frozen=True)
class Baseline(Model):
    """A BERT or RoBERTa language model, with mean pooling."""

    checkpoint: str

    def load(self, runtime: Runtime, training_text: Sequence[str] = ()) -> SentenceModel:
        return language_model(self.checkpoint).to(runtime.torch_device())


@dataclass(frozen=True)
class Tfidf(Model):
    """Its n-gram frequencies come from training text, so that no test text shapes it."""

    corpus: Any = None  # a stored corpus; without one, it learns from each task

    def load(self, runtime: Runtime, training_text: Sequence[str] = ()) -> CharacterTfidf:
        if self.corpus is None:
            return CharacterTfidf(training_text)
        corpus = open_split(self.corpus.files, "train")
        rows = corpus[:: -(-len(corpus) // TFIDF_ROWS)]
        return CharacterTfidf(rows["text"] + rows["target"])


@dataclass(frozen=True)
class Constant(Model):
    def load(self, runtime: Runtime, training_text: Sequence[str] = ()) -> ConstantEncoder:
        return ConstantEncoder()
