import pytest
import torch

from onevec.data.packing import pack
from onevec.models.layers import attend


@pytest.mark.parametrize("causal", [False, True])
def test_bf16_attention_gives_the_fused_kernels_values_and_gradients(causal):
    torch.manual_seed(0)
    tokens = pack([[1] * length for length in (7, 2, 5)])
    qkv, upstream = torch.randn(14, 48).bfloat16(), torch.randn(14, 16)
    found = []
    for dtype in (torch.bfloat16, torch.float32):
        given = qkv.to(dtype, copy=True).requires_grad_()
        mixed = attend(given, tokens, 2, 0.0, causal).float()
        mixed.backward(upstream)
        found.append((mixed, given.grad.float()))
    torch.testing.assert_close(*found, atol=0.03, rtol=0.02)
