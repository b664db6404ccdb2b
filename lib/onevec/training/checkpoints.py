"""The state that a killed run goes on from."""

import pickle
from pathlib import Path
from typing import Any

import torch

from onevec.errors import OnevecError
from onevec.files import replacing

FORMAT_VERSION = 1


Rows = list[dict[str, Any]]


def save_checkpoint(
    path: Path, parts: dict[str, Any], step: int, history: Rows, unlogged: Rows
) -> None:
    """`unlogged` are the figures of each step since the history's last row."""
    state = {name: part.state_dict() for name, part in parts.items()}
    state |= {
        "format_version": FORMAT_VERSION,
        "step": step,
        "history": history,
        "unlogged": unlogged,
    }
    try:
        with replacing(path) as scratch:
            torch.save(state, scratch)
    except (OSError, RuntimeError) as error:  # torch reports a full disk as the second
        raise OnevecError(
            f"Cannot write {path} ({str(error).splitlines()[0]}). Is the disk full? Any earlier "
            "checkpoint is whole, and the same command goes on from it."
        ) from error


def load_checkpoint(path: Path, parts: dict[str, Any]) -> tuple[int, Rows, Rows]:
    """Restore `parts`, and return the steps done and their figures: none without a checkpoint."""
    if not path.exists():
        return 0, [], []
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise OnevecError(f"{path} is damaged. Delete it to start this stage again.") from error
    if state["format_version"] > FORMAT_VERSION:
        raise OnevecError(f"{path} comes from a newer onevec. Upgrade onevec.")
    for name, part in parts.items():
        if state[name]:  # the fp16 scaler has no state under another precision
            part.load_state_dict(state[name])
    return state["step"], state["history"], state.get("unlogged", [])
