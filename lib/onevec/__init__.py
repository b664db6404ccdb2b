"""Models that squeeze a sentence into one vector."""

from pathlib import Path
from typing import TYPE_CHECKING

from onevec.errors import OnevecError

if TYPE_CHECKING:
    from onevec.models.sentence_model import SentenceModel

__all__ = ["OnevecError", "load"]


def load(folder: str | Path) -> "SentenceModel":
    """Open a saved model, on the CPU."""
    from onevec.models.sentence_model import SentenceModel

    return SentenceModel.load(folder)
