"""Models that squeeze a sentence into one vector."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from onevec.errors import OnevecError, TruncationWarning

if TYPE_CHECKING:
    from onevec.models.sentence_model import SentenceModel
    from onevec.models.vectorizer import Vectorizer

__all__ = ["OnevecError", "TruncationWarning", "Vectorizer", "load"]


def load(model: str | Path = "bundled", device: str = "cpu") -> "SentenceModel":
    """Open the bundled model, a model's folder, or a model on the Hub. `device` may be `auto`."""
    from onevec.models.device import choose_device
    from onevec.models.location import find_folder
    from onevec.models.sentence_model import SentenceModel

    return SentenceModel.load(find_folder(model), choose_device(device))


def __getattr__(name: str) -> Any:
    if name == "Vectorizer":  # on demand, since scikit-learn and torch take seconds to load
        from onevec.models.vectorizer import Vectorizer

        return Vectorizer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
