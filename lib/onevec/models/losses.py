"""Reconstruction, free bits and translation ranking."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

# Logits held at once: on a CPU about what its cache holds, on a GPU enough to fill it.
CHUNK_LOGITS = {"cpu": 2**22}
DEFAULT_CHUNK_LOGITS = 2**29


def _chunks(hidden: Tensor, vocabulary: int) -> list[slice]:
    rows = max(256, CHUNK_LOGITS.get(hidden.device.type, DEFAULT_CHUNK_LOGITS) // vocabulary)
    return [slice(start, start + rows) for start in range(0, len(hidden), rows)]


class _SummedCrossEntropy(torch.autograd.Function):
    """The gradient is softmax minus one-hot, so each chunk's logits are used at once and freed."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, labels: Tensor) -> Tensor:
        device = hidden.device.type
        dtype = (
            torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
        )
        # fp16 has too little range for small probabilities.
        softmax_dtype = torch.float32 if dtype == torch.float16 else dtype
        grads = [torch.empty_like(hidden), torch.zeros_like(weight), torch.zeros_like(bias)]
        total = bias.new_zeros(())
        with torch.autocast(device, enabled=False):
            hidden, weight, bias = hidden.to(dtype), weight.to(dtype), bias.to(dtype)
            chunks = _chunks(hidden, len(weight))
            # One buffer for all chunks: fresh memory of this size costs more than the softmax.
            buffer = hidden.new_empty(len(hidden[chunks[0]]), len(weight))
            for rows in chunks:
                chunk, wanted = hidden[rows], labels[rows, None]
                logits = torch.addmm(bias, chunk, weight.T, out=buffer[: len(chunk)])
                logits = logits.to(softmax_dtype)
                softmax = torch.softmax(logits, -1, out=logits)
                right = softmax.gather(1, wanted)
                total -= right.to(total.dtype).clamp_min(torch.finfo(total.dtype).tiny).log().sum()
                error = softmax.scatter_(1, wanted, right - 1).to(dtype)
                grads[0][rows] = error @ weight
                if dtype == grads[1].dtype:
                    grads[1].addmm_(error.T, chunk)
                else:
                    grads[1] += error.T @ chunk
                grads[2] += error.sum(0)
        ctx.save_for_backward(*grads)
        return total

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return *(grad * outer[0] for grad in ctx.saved_tensors), None


def summed_cross_entropy(hidden: Tensor, weight: Tensor, bias: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy of `hidden @ weight.T + bias`, summed over tokens."""
    if torch.is_grad_enabled():
        return _SummedCrossEntropy.apply(hidden, weight, bias, labels)
    losses = (
        F.cross_entropy(F.linear(hidden[rows], weight, bias).float(), labels[rows], reduction="sum")
        for rows in _chunks(hidden, len(weight))
    )
    return torch.stack(list(losses)).sum()


def free_bits(kl: Tensor, floor: float) -> Tensor:
    """Σ_d max(λ, KL_d) for each sentence: below its floor, a dimension costs nothing more."""
    return kl.clamp_min(floor).sum(-1)


def ranking_loss(
    queries: Tensor, candidates: Tensor, places: Tensor, alike: Tensor, scale: float, margin: float
) -> Tensor:
    """Each query must find its translation, `candidates[places]`, by cosine and with a margin.

    `alike` marks further correct answers for each query, which must not count as negatives.
    """
    with torch.autocast(queries.device.type, enabled=False):
        cosines = F.normalize(queries, dim=-1) @ F.normalize(candidates, dim=-1).T
    right = places[:, None] == torch.arange(len(candidates), device=places.device)
    logits = (scale * (cosines - margin * right)).masked_fill(alike & ~right, -torch.inf)
    return F.cross_entropy(logits, places, reduction="sum")
