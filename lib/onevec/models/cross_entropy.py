"""The output layer and its cross-entropy in one step, so that no batch of logits is kept."""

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


def _scaled(values: Tensor, size: Tensor | None) -> Tensor:
    return values if size is None else values.float() * size


class _SummedCrossEntropy(torch.autograd.Function):
    """The gradient is softmax minus one-hot, so each chunk's logits are used at once and freed."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, labels: Tensor) -> Tensor:
        device = hidden.device.type
        dtype = (
            torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
        )
        # Near a probability of 1, half precision has no digits left for the gradient.
        exact = torch.promote_types(dtype, torch.float32)
        grads = [torch.empty_like(hidden), torch.zeros_like(weight), torch.zeros_like(bias)]
        total = bias.new_zeros(())
        with torch.autocast(device, enabled=False):
            hidden, weight, bias = hidden.to(dtype), weight.to(dtype), bias.to(dtype)
            chunks = _chunks(hidden, len(weight))
            # One buffer for all chunks: fresh memory of this size costs more than the softmax.
            buffer = hidden.new_empty(len(hidden[chunks[0]]), len(weight))
            exact_buffer = buffer if dtype == exact else torch.empty_like(buffer, dtype=exact)
            for rows in chunks:
                chunk, wanted = hidden[rows], labels[rows, None]
                logits = torch.addmm(bias, chunk, weight.T, out=buffer[: len(chunk)])
                softmax = exact_buffer[: len(chunk)].copy_(logits)
                right = torch.softmax(softmax, -1, out=softmax).gather(1, wanted)
                total -= right.to(total.dtype).clamp_min(torch.finfo(total.dtype).tiny).log().sum()
                softmax.scatter_(1, wanted, right - 1)
                # Small errors would vanish in fp16, so the largest is scaled up to 1.
                size = (1 - right).max().clamp_min(1e-6) if dtype == torch.float16 else None
                error = logits.copy_(softmax if size is None else softmax.div_(size))
                grads[0][rows] = _scaled(error @ weight, size)
                if dtype == grads[1].dtype:
                    grads[1].addmm_(error.T, chunk)
                else:
                    grads[1] += _scaled(error.T @ chunk, size)
                grads[2] += _scaled(error.sum(0), size)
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
