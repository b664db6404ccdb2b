"""AdamW, alone or with Muon for the hidden matrices."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal

import torch
from torch import Tensor, nn

from onevec.errors import check_choices
from onevec.training.schedules import RateSchedule

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_STEPS = 5
MUON_MOMENTUM = 0.95


@dataclass(frozen=True)
class Optimisation:
    steps: int
    rate: float
    schedule: RateSchedule = field(default_factory=RateSchedule)
    optimizer: Literal["adamw", "amsgrad", "muon"] = "adamw"
    embedding_rate_factor: float = 1.0
    momentum: tuple[float, float] | None = None  # at a cycle's two ends, and at its peak
    weight_decay: float = 1e-6
    max_gradient_norm: float = 1.0
    evaluations: int = 10
    plateau_patience: int = 0
    plateau_tolerance: float = 0.01
    seed: int = 0
    head_rate_factor: float = 1.0  # for all but the encoder, which may be pretrained

    def __post_init__(self) -> None:
        check_choices(self)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push the singular values of each wide matrix in a stack towards 1."""
    a, b, c = NEWTON_SCHULZ
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp_min(1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class MuonAdamW(torch.optim.AdamW):
    """Muon for groups marked `muon`, and AdamW for the rest.

    It takes the steps of `torch.optim.Muon` with `match_rms_adamw`. That class always iterates in
    bf16, which most CPUs emulate very slowly, and on one matrix at a time.
    """

    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            if group.get("muon"):
                self._muon_step(group)
        return super().step(closure)

    @torch.no_grad()
    def _muon_step(self, group: dict[str, Any]) -> None:
        def wide(matrix: Tensor) -> Tensor:
            return matrix.T if len(matrix) > matrix.shape[1] else matrix

        by_shape = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is None:
                continue
            state = self.state[weight]
            if not state:
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
            state["momentum"].lerp_(weight.grad, 1 - MUON_MOMENTUM)
            direction = weight.grad.lerp_(state["momentum"], MUON_MOMENTUM)
            by_shape[wide(weight).shape].append((wide(weight), wide(direction)))
            weight.grad = None  # so that AdamW passes over it
        for shape, pairs in by_shape.items():
            updates = orthogonalise(torch.stack([d for _, d in pairs]).to(group["muon"]))
            for (weight, _), update in zip(pairs, updates, strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update, alpha=-group["lr"] * 0.2 * max(shape) ** 0.5)


def build_optimizer(model: nn.Module, settings: Optimisation, precision: str) -> torch.optim.AdamW:
    """Each group's `peak` is the rate that the schedule scales."""
    tables = {id(m.weight) for m in model.modules() if isinstance(m, nn.Embedding)}
    muon_dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    groups: dict[tuple[bool, str], dict[str, Any]] = {}
    for is_head, factor in [(False, 1.0), (True, settings.head_rate_factor)]:
        peak = settings.rate * factor
        table_peak = peak if is_head else peak * settings.embedding_rate_factor
        groups[is_head, "rest"] = {"params": [], "peak": peak}
        groups[is_head, "table"] = {"params": [], "peak": table_peak}
        groups[is_head, "hidden"] = {"params": [], "peak": peak, "muon": muon_dtype}
    for name, weight in model.named_parameters():
        is_head = settings.head_rate_factor != 1 and "encoder" not in name.split(".")
        hidden = weight.ndim == 2 and not name.endswith("decoder.output.weight")
        kind = "hidden" if hidden and settings.optimizer == "muon" else "rest"
        if weight.requires_grad:
            groups[is_head, "table" if id(weight) in tables else kind]["params"].append(weight)
    return MuonAdamW(
        [group for group in groups.values() if group["params"]],
        lr=settings.rate,
        weight_decay=settings.weight_decay,
        amsgrad=settings.optimizer == "amsgrad",
        fused=precision != "fp16",  # a fused step would hide fp16 overflows from Muon
        foreach=precision == "fp16" or None,  # which `fused=False` alone turns off too
    )
