"""The pieces of a Transformer layer, on packed tokens. Encoder and decoder share them."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from onevec.data.packing import Packed
from onevec.models.device import prefers_one_dnn

# Not cuDNN's, which plans anew for each shape: batches under a token budget all differ in shape.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
ONE_DNN_PRODUCTS = 2**24  # multiplications; fewer do not repay its set-up
_LEVELS = 2**16


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """On a CPU torch spends longer drawing the mask than on the layer, so draw it in bulk."""
    if not (training and rate):
        return values
    if values.device.type != "cpu":
        return F.dropout(values, rate)
    seed = int(torch.randint(2**62, ()))  # from torch, so that its seed still governs everything
    words = np.random.SFC64(seed).random_raw(-(-values.numel() // 4))
    dropped = min(round(rate * _LEVELS), _LEVELS - 1)
    keep = words.view(np.uint16)[: values.numel()] >= dropped
    scale = np.multiply(keep, np.float32(_LEVELS / (_LEVELS - dropped)), dtype=np.float32)
    return values * torch.from_numpy(scale).view(values.shape).to(values.dtype)


def linear(hidden: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`F.linear`, through oneDNN for a large product in fp32 that needs no gradient."""
    plain = hidden.is_cpu and hidden.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    large = hidden.numel() * len(weight) >= ONE_DNN_PRODUCTS
    if plain and large and not torch.is_grad_enabled() and prefers_one_dnn():
        return F.linear(hidden.to_mkldnn(), weight, bias).to_dense()
    return F.linear(hidden, weight, bias)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def project(hidden: Tensor, *parts: nn.Linear) -> Tensor:
    """Linear layers of a stock model, as one matrix product."""
    if len(parts) == 1:
        return linear(hidden, parts[0].weight, parts[0].bias)
    return linear(hidden, torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts]))


def split_heads(qkv: Tensor, heads: int) -> tuple[Tensor, ...]:
    """(B, L, 3·width) to query, key and value, each (B, heads, L, width / heads)."""
    return tuple(part.transpose(1, 2) for part in qkv.unflatten(-1, (3, heads, -1)).unbind(2))


def _attend_by_products(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, rate: float, causal: bool
) -> Tensor:
    """Attention as two batched products: on a CPU the fused kernel's bf16 gradient is slow."""
    scores = query @ key.mT * query.shape[-1] ** -0.5
    if causal:
        mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
    if mask is not None:
        scores = scores + torch.where(mask, 0, -torch.inf).to(scores.dtype)
    return dropout(scores.softmax(-1), rate, True) @ value


def attend(qkv: Tensor, tokens: Packed, heads: int, rate: float, causal: bool = False) -> Tensor:
    """Self-attention within each sentence: the only step that sees a padded grid."""
    query, key, value = split_heads(tokens.pad(qkv), heads)
    # Padding follows the sentence, so a causal mask already hides it.
    mask = tokens.mask[:, None, None] if tokens.ragged and not causal else None
    if qkv.device.type == "cpu" and qkv.dtype == torch.bfloat16:
        mixed = _attend_by_products(query, key, value, mask, rate, causal)
    else:
        with sdpa_kernel(ATTENTION_KERNELS):
            mixed = F.scaled_dot_product_attention(query, key, value, mask, rate, is_causal=causal)
    return tokens.unpad(mixed.transpose(1, 2)).flatten(1)


def run_layer(layer: Callable[..., Tensor], recompute: bool, *inputs: object) -> Tensor:
    """With `recompute`, activations are made again in the backward pass instead of being kept."""
    if recompute and torch.is_grad_enabled():
        return torch.utils.checkpoint.checkpoint(layer, *inputs, use_reentrant=False)
    return layer(*inputs)
