"""Choosing a device that this build of torch can really run on."""

import warnings
from functools import cache

import torch

from onevec.errors import OnevecError


@cache
def _fault(device: torch.device) -> str:
    """A GPU that torch lists may still be too old or too new for its kernels."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        return str(error).strip().partition("\n")[0][:200]
    return ""


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """`auto` takes CUDA, then MPS, then the CPU."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if name == "auto":
        devices = (torch.device(kind) for kind, there in present.items() if there)
        return next(device for device in devices if not _fault(device))
    kind, _, number = str(name).partition(":")
    if kind not in present or not (number.isdecimal() or kind == str(name)):
        raise OnevecError(f"The device {name!r} is not auto, cpu, cuda, cuda:N or mps.")
    if fault := _fault(torch.device(name)) if present[kind] else "it finds no such device":
        raise OnevecError(f"torch cannot run on {name}: {fault}. Use auto or cpu.")
    return torch.device(name)
