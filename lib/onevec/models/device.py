"""Choosing a device that this build of torch can really run on."""

import os
import warnings
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch

from onevec.errors import OnevecError, check_choice


@cache
def _fault(device: torch.device) -> str:
    """A GPU that torch lists may still be too old or too new for its kernels."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        return str(error).strip().partition("\n")[0][:200]
    return ""


@cache
def _pass_over(device: torch.device, fault: str) -> None:
    warnings.warn(f"torch cannot run on {device}, so it is not used: {fault}", stacklevel=1)


def is_distributed() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def _own(name: str | torch.device) -> torch.device:
    """Of several processes, each touches only its own GPU, as accelerate numbers them."""
    if str(name) == "cuda" and is_distributed():
        rank = int(os.environ.get("LOCAL_RANK", 0))
        return torch.device("cuda", rank % torch.cuda.device_count())
    return torch.device(name)


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """`auto` takes CUDA, then MPS, then the CPU. Processes must agree, so they take no second."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if name == "auto":
        for name in filter(present.get, present):
            if is_distributed() or not (fault := _fault(_own(name))):
                break
            _pass_over(_own(name), fault)
    kind, _, number = str(name).partition(":")
    if kind not in present or not (number.isdecimal() or kind == str(name)):
        raise OnevecError(f"The device {name!r} is not auto, cpu, cuda, cuda:N or mps.")
    if fault := _fault(_own(name)) if present[kind] else "it finds no such device":
        raise OnevecError(f"torch cannot run on {name}: {fault}. Use cpu.")
    return _own(name)


def has_fast_bf16(device: torch.device) -> bool:
    """Without hardware for it, bf16 is emulated and far slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8  # Ampere and later
    abilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


@cache
def prefers_one_dnn() -> bool:
    """torch multiplies fp32 matrices with MKL, which leaves AVX-512 unused on AMD's processors."""
    abilities = torch.cpu.get_capabilities()
    amd = "AMD" in abilities.get("cpu_name", "")
    return amd and bool(abilities.get("avx512_f")) and torch.backends.mkldnn.is_available()


def encodes_in_bf16(precision: str, device: torch.device) -> bool:
    check_choice("precision", precision, ["fp32", "bf16", "auto"])
    return precision == "bf16" or (precision == "auto" and has_fast_bf16(device))


def products_in_bf16(wanted: bool, device: torch.device) -> AbstractContextManager[Any]:
    """Sums and norms stay in fp32. Unless it is wanted, a training's own precision holds."""
    return torch.autocast(device.type, torch.bfloat16) if wanted else nullcontext()
