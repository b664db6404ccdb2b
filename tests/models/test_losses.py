import math

import pytest
import torch
from torch.distributions import Normal, kl_divergence
from torch.nn import functional as F

from onevec.models import cross_entropy
from onevec.models.latent import Posterior
from onevec.models.layers import dropout
from onevec.training import losses


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def test_kl_equals_torchs():
    mean, log_variance = torch.randn(2, 9, 7) * 2
    expected = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, 1))
    torch.testing.assert_close(Posterior(mean, log_variance).kl(), expected)


def test_free_bits_floor_each_dimension_of_each_sentence():
    kl = torch.tensor([[0.1, 0.5], [0.3, 0.0]], requires_grad=True)
    charged = losses.free_bits(kl, 0.2)
    charged.sum().backward()
    assert charged.tolist() == pytest.approx([0.7, 0.5])
    assert kl.grad.tolist() == [[0, 1], [1, 0]]


def test_chunked_cross_entropy_equals_torchs(monkeypatch):
    monkeypatch.setitem(cross_entropy.CHUNK_LOGITS, "cpu", 1)
    inputs = [
        torch.randn(size, dtype=torch.double, requires_grad=True)
        for size in ((700, 8), (30, 8), (30,))
    ]
    labels = torch.randint(30, (700,))
    ours = cross_entropy.summed_cross_entropy(*inputs, labels)
    plain = F.cross_entropy(F.linear(*inputs), labels, reduction="sum")
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(
        torch.autograd.grad(3 * ours, inputs), torch.autograd.grad(3 * plain, inputs)
    )
    with torch.no_grad():
        assert cross_entropy.summed_cross_entropy(*inputs, labels).item() == pytest.approx(
            plain.item()
        )


def test_ranking_in_closed_form():
    vectors, places = 5 * torch.eye(3), torch.arange(3)
    alike = torch.eye(3, dtype=torch.bool)
    loss = losses.ranking_loss(vectors, vectors, places, alike, scale=2, margin=0.25)
    assert loss.item() == pytest.approx(3 * math.log(1 + 2 * math.exp(-1.5)))
    assert losses.ranking_loss(vectors, vectors, places, alike | True, 2, 0.25).item() == 0


def test_dropout_has_its_rate_keeps_the_mean_and_obeys_the_seed():
    ones = torch.ones(999, 201)
    first, second = dropout(ones, 0.1, True), dropout(ones, 0.1, True)
    assert (first == 0).float().mean().item() == pytest.approx(0.1, abs=0.003)
    assert first.mean().item() == pytest.approx(1, abs=0.003)
    torch.manual_seed(0)
    assert torch.equal(dropout(ones, 0.1, True), first) and not torch.equal(first, second)
    assert dropout(ones, 0.1, False) is ones


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("lead", [8, 13.5, 15.5, 17])  # 1, 0.009, 0.0015 and 0.0003 nats a token
def test_the_gradient_holds_in_half_precision_when_the_loss_is_small(dtype, lead):
    labels = torch.randint(4096, (300,))
    weight = F.normalize(torch.randn(4096, 256)).to(dtype).float()
    inputs = [(lead * weight[labels]).to(dtype).float(), weight, torch.zeros(4096)]
    inputs = [each.requires_grad_() for each in inputs]
    exact = F.cross_entropy(F.linear(*(x.double() for x in inputs)), labels, reduction="sum")
    with torch.autocast("cpu", dtype):
        ours = cross_entropy.summed_cross_entropy(*inputs, labels)
    assert ours.item() == pytest.approx(exact.item(), rel=0.02)
    for found, right in zip(*(torch.autograd.grad(x, inputs) for x in (ours, exact)), strict=True):
        assert (found - right).norm() < 0.04 * right.norm()
