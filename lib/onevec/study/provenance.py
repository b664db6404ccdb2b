"""What a result records about the code and the machine that made it."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version
from typing import Any

import torch

from onevec.study.project import ROOT
from onevec.version import __version__

LIBRARIES = (
    "torch",
    "transformers",
    "tokenizers",
    "datasets",
    "accelerate",
    "scikit-learn",
    "numpy",
)


@cache
def commit() -> str:
    if not (ROOT / ".git").exists():
        return ""
    try:
        command = ["git", "describe", "--always", "--dirty", "--abbrev=10"]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""


def hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    if device.type == "mps":
        return f"{name} (MPS)"
    return f"{name}, {torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()}"


@cache
def versions() -> dict[str, str]:
    own = {"python": platform.python_version(), "onevec": __version__}
    return own | {name: version(name) for name in LIBRARIES}


def provenance(device: torch.device) -> dict[str, Any]:
    return {"commit": commit(), "hardware": hardware(device), "versions": versions()}
