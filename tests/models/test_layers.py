import pytest
import torch

from onevec.data.packing import pack
from onevec.models import layers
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


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN here")
@pytest.mark.parametrize("shape", [(301, 384), (7, 43, 384)])
def test_a_product_through_one_dnn_is_the_exact_one_and_training_keeps_the_plain_one(
    shape, monkeypatch
):
    monkeypatch.setattr(layers, "prefers_one_dnn", lambda: True)
    torch.manual_seed(0)
    layer, hidden = layers.Linear(384, 200), torch.randn(*shape[:-1], 768)[..., ::2]
    exact = hidden.double() @ layer.weight.double().T + layer.bias.double()

    def multiplied():
        with torch.profiler.profile() as profile:
            found = layer(hidden)
        return found, any(event.name == "aten::mkldnn_linear" for event in profile.events())

    with torch.no_grad():
        found, through_one_dnn = multiplied()
        assert through_one_dnn
        torch.testing.assert_close(found.double(), exact, atol=1e-5, rtol=0)
        with torch.autocast("cpu", torch.bfloat16):
            assert multiplied()[0].dtype == torch.bfloat16
    assert not multiplied()[1]
