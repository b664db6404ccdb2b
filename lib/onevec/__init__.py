"""Models that squeeze a sentence into one vector."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onevec.errors import AlphabetWarning, OnevecError, TruncationWarning

if TYPE_CHECKING:
    from onevec.models.sentence_model import SentenceModel
    from onevec.models.vectorizer import Vectorizer
    from onevec.tools.evaluating import evaluate
    from onevec.tools.index import Index
    from onevec.tools.probing import probe

__all__ = [
    "AlphabetWarning",
    "Index",
    "OnevecError",
    "TruncationWarning",
    "Vectorizer",
    "evaluate",
    "load",
    "probe",
]
_MODULES = {
    "Index": "tools.index",
    "Vectorizer": "models.vectorizer",
    "evaluate": "tools.evaluating",
    "probe": "tools.probing",
}


def load(
    model: str | Path = "bundled", device: str = "cpu", precision: str = "fp32"
) -> "SentenceModel":
    """Open `bundled`, `verbatim`, a model's folder, or a Hub name.

    `device` may be `auto`. `precision` is that of encoding: `fp32`, `bf16`, or `auto`, which takes
    bf16 where the hardware has it.
    """
    from onevec.models.device import choose_device
    from onevec.models.location import find_folder
    from onevec.models.sentence_model import SentenceModel

    return SentenceModel.load(find_folder(model), choose_device(device), precision)


def __getattr__(name: str) -> Any:
    # On demand, since scikit-learn and torch take seconds to load.
    if name in _MODULES:
        return getattr(import_module(f"onevec.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
