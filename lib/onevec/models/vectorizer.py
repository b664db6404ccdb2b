"""An encoder as a step of a scikit-learn `Pipeline`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from onevec.errors import OnevecError
from onevec.models.location import find_folder
from onevec.models.sentence_model import SentenceModel


class Vectorizer(TransformerMixin, BaseEstimator):
    """Turns sentences into vectors. `model` is what `onevec.load` takes, or what it gave.

    Fitting opens the model, and learns nothing.
    """

    def __init__(self, model: str | Path | SentenceModel = "bundled") -> None:
        self.model = model

    def fit(self, X: Any = None, y: Any = None) -> Self:
        opened = isinstance(self.model, SentenceModel)
        self.model_: Any = (
            self.model if opened else SentenceModel.load(find_folder(str(self.model)))
        )
        return self

    def transform(self, X: Iterable[str]) -> np.ndarray:
        check_is_fitted(self)
        if isinstance(X, str):
            raise OnevecError("Give a list of sentences, and not one string.")
        shape = getattr(X, "shape", ())
        return self.model_.encode(np.asarray(X)[:, 0] if shape[1:] == (1,) else X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"onevec{n}" for n in range(self.model_.width)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
