"""Weights in 8 bits, with a scale for each block of 64. They are opened as fp32."""

import shutil
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

BLOCK = 64
SUFFIX = ".int8.safetensors"  # so that no other library takes the integers for the weights
SCALES = ".scales"


def _rounded(name: str, weight: Tensor) -> dict[str, Tensor]:
    if weight.ndim < 2 or weight.numel() % BLOCK or weight.numel() < BLOCK**2:
        return {name: weight}  # too small to matter
    blocks = weight.float().view(-1, BLOCK)
    scales = (blocks.abs().amax(1, keepdim=True) / 127).half().clamp_min(2**-24)
    whole = (blocks / scales).round().clamp(-127, 127).to(torch.int8)
    return {name: whole.view(weight.shape), name + SCALES: scales}


def round_to_8_bits(folder: Path) -> None:
    """Replace the weight files of a model that has just been saved."""
    for path in [path for path in folder.rglob("*.safetensors") if not path.name.endswith(SUFFIX)]:
        parts = (_rounded(name, weight) for name, weight in load_file(path).items())
        save_file({k: v for part in parts for k, v in part.items()}, path.with_suffix(SUFFIX))
        shutil.copymode(path, path.with_suffix(SUFFIX))
        path.unlink()


def has_8_bits(path: Path) -> bool:
    return path.with_suffix(SUFFIX).exists()


def read_weights(path: Path) -> dict[str, Tensor]:
    """Those of this file, or of the 8-bit one that stands in its place."""
    if not has_8_bits(path):
        return load_file(path)
    weights = load_file(path.with_suffix(SUFFIX))
    for name in [name for name in weights if name + SCALES in weights]:
        blocks = weights[name].view(-1, BLOCK) * weights.pop(name + SCALES).float()
        weights[name] = blocks.view(weights[name].shape)
    return weights
