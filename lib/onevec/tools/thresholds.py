"""The recorded thresholds for mining and for near-duplicates, which hold for one model only."""

import hashlib
from typing import Any

import pandas as pd
from torch import nn

from onevec import markup, places
from onevec.errors import OnevecError
from onevec.files import read_json
from onevec.tools.own_files import note, preview, say

RECORD = places.MEASUREMENTS / "thresholds.json"


def parameters_hash(encoder: nn.Module) -> str:
    """Of the numbers and not of their files or names, so that a saved copy has the same."""
    arrays = (weight.detach().float().cpu().contiguous().numpy() for weight in encoder.parameters())
    digests = sorted(hashlib.sha256(array.data).digest() for array in arrays)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def recorded(task: str, encoder: nn.Module) -> dict[str, Any] | None:
    """The `threshold` and `scores` of `mining` or `duplicates`, if they are this model's."""
    record = read_json(RECORD)
    return record[task] if record["weights"] == parameters_hash(encoder) else None


def choose(given: float | None, public: dict[str, Any] | None) -> float:
    if given is not None:
        say(f"The threshold is {given:g}, as given.")
        return given
    if public is None:
        raise OnevecError(
            "The recorded threshold was measured on other weights than this model's. Give one "
            "with -p threshold. `python -m onevec.tools.calibration --model MODEL` measures it."
        )
    say(f"The threshold is {public['threshold']:g}, as recorded for this model's weights.")
    return public["threshold"]


def show_scores(public: dict[str, Any] | None) -> None:
    if public is None:
        say("No scores on public data are recorded for this model.")
        return
    rows = pd.DataFrame(public["scores"])
    for name in ("precision", "recall"):
        scores = pd.DataFrame(list(rows[name]), columns=["value", "ci_low", "ci_high"])
        rows[name] = markup.with_intervals(scores)
    preview(rows, len(rows))
    note(
        f"Recorded for this model's weights, at a threshold of {public['threshold']:g}, "
        "with 95% Wilson intervals."
    )
