import copy

import pytest
import torch
from torch import nn

from onevec.training.optimizer import Optimisation, build_optimizer
from onevec.training.schedules import Ramp, RateSchedule, reached_plateau, split_steps


def test_muon_takes_torchs_steps_and_adamw_takes_the_rest():
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Linear(16, 48), nn.Tanh(), nn.Linear(48, 16), nn.Linear(16, 16))
    start, theirs = copy.deepcopy(ours), copy.deepcopy(ours)
    matrices, biases = ([p for p in theirs.parameters() if p.ndim == n] for n in (2, 1))
    optimizers = [
        build_optimizer(ours, Optimisation(3, 0.01, optimizer="muon", weight_decay=0.1), "fp32"),
        torch.optim.Muon(matrices, 0.01, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(biases, 0.01, weight_decay=0.1),
    ]
    for _ in range(3):
        for a, b in zip(ours.parameters(), theirs.parameters(), strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for a, b, origin in zip(
        ours.parameters(), theirs.parameters(), start.parameters(), strict=True
    ):
        assert (a - b).norm() < 0.03 * (b - origin).norm()  # torch iterates in bf16


def test_cycles_are_triangles_that_halve():
    assert [RateSchedule("cyclical", 2)(step, 6) for step in range(6)] == pytest.approx(
        [1 / 3, 1, 1 / 3, 1 / 6, 1 / 2, 1 / 6]
    )


def test_the_trapezoid():
    rates = [RateSchedule(warmup=0.2, decay=0.4)(step, 10) for step in range(10)]
    assert rates == pytest.approx([0.25, 0.75, 1, 1, 1, 1, 0.875, 0.625, 0.375, 0.125])


def test_beta_ramps():
    assert [Ramp(0, 0.2, between=(0.25, 0.75))(step, 4) for step in range(4)] == pytest.approx(
        [0, 0.1, 0.2, 0.2]
    )


def test_the_phases_have_the_papers_lengths():
    assert split_steps(225_600, [60, 40, 80, 45.6]) == [60_000, 40_000, 80_000, 45_600]


def test_a_plateau_needs_patience_and_ignores_small_gains():
    assert reached_plateau([10, 5, 4.99, 4.98], 2, 0.01)
    assert not reached_plateau([10, 5, 4.99, 4.9], 2, 0.01)
    assert not reached_plateau([10, 10, 10], 0, 0.01)


def test_the_table_and_what_is_no_encoder_have_rates_of_their_own():
    def half():
        return nn.ModuleDict({"table": nn.Embedding(4, 4), "layer": nn.Linear(4, 4)})

    model = nn.ModuleDict({"encoder": half(), "decoder": half()})
    settings = Optimisation(1, 1.0, embedding_rate_factor=0.5, head_rate_factor=4.0)
    groups = build_optimizer(model, settings, "fp32").param_groups
    peaks = {id(weight): group["peak"] for group in groups for weight in group["params"]}
    assert [peaks[id(weight)] for weight in model.parameters()] == [0.5, 1, 1, 4, 4, 4]
