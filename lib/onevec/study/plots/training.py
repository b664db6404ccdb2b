"""Figures of training."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd

from onevec.study import style
from onevec.study.plots.grid import panels, shared_legend
from onevec.study.results import Result
from onevec.training.pretraining import Stage

SMOOTHING = 9  # logged points
LABELS = {
    "reconstruction": "cross-entropy\n(nats a sentence)",
    "kl": "KL (nats a sentence)",
    "ranking": "ranking loss (nats)",
    "retrieval_error": "retrieval error",
}


def schedules(stage: Stage, model: str) -> None:
    settings, steps = stage.optimisation, range(stage.optimisation.steps)
    _, (left, right) = panels(2, height=2.2)
    rates = [settings.rate * settings.schedule(step, settings.steps) for step in steps]
    left.plot(steps, rates, color=style.colour(model))
    right.plot(
        steps, [stage.kl.beta(step, settings.steps) for step in steps], color=style.colour(model)
    )
    left.set(xlabel="step", ylabel="learning rate")
    right.set(
        xlabel="step",
        ylabel="β",
        title=f"λ = {stage.kl.floor:g}",
        ylim=(-0.01, max(0.3, 1.1 * stage.kl.beta_end)),
    )


def losses(history: pd.DataFrame, model: str) -> None:
    names = [name for name in LABELS if name in history]
    figure, axes = panels(min(2, len(names)), -(-len(names) // 2), height=2.7 * -(-len(names) // 2))
    for axis, name in zip(axes, names, strict=False):
        train, dev = (history[history["split"] == s].dropna(subset=name) for s in ("train", "dev"))
        smooth = train[name].rolling(SMOOTHING, center=True, min_periods=1).mean()
        axis.plot(
            train["step"],
            smooth,
            color=style.colour(model),
            alpha=0.35,
            label="training, smoothed",
        )
        axis.plot(dev["step"], dev[name], "o-", color=style.colour(model), label="dev set")
        axis.set(xlabel="step", ylabel=LABELS[name])
    for axis in axes[len(names) :]:
        axis.remove()
    shared_legend(figure)


def dev_curves(models: Mapping[str, Result]) -> None:
    figure, axes = panels(2)
    # Variants share their model's colour, so the line must tell them apart.
    strokes = zip(cycle(style.MARKERS), cycle(["-", ":", "--"]))
    for (model, result), (marker, dashes) in zip(models.items(), strokes, strict=False):
        look = {"marker": marker, "linestyle": dashes, "color": style.colour(model)}
        dev = result["history"].query("split == 'dev'")
        epochs = dev["step"] / result.summary["steps"] * result.summary["epochs"]
        for axis, name in zip(axes, ("reconstruction", "retrieval_error"), strict=True):
            if name in dev:
                axis.plot(epochs, dev[name], label=model, **look)
            axis.set(xlabel="epochs", ylabel=f"dev {LABELS[name]}")
    shared_legend(figure)


def dimensions(table: pd.DataFrame, floor: float, active_variance: float) -> None:
    _, axes = panels(2, height=2.5)
    parts = (
        ("kl", "mean KL (nats)", floor, "floor λ"),
        ("variance_of_mean", "variance of μ", active_variance, "active above"),
    )
    for axis, (name, label, line, meaning) in zip(axes, parts, strict=True):
        axis.stairs(np.sort(table[name])[::-1], fill=True, color=style.BLUE)
        axis.axhline(line, color=style.RED, linestyle="--", label=f"{meaning} {line:g}")
        axis.set(
            xlabel="dimension, largest first",
            ylabel=label,
            ylim=(0, 1.25 * max(table[name].max(), line)),
        )
        axis.legend()


def free_bits(kl: np.ndarray, charged: np.ndarray) -> None:
    _, (axis,) = panels(height=2.4)
    axis.plot(kl, kl, "--", color=style.GREY, label="plain KL")
    axis.plot(kl, charged, color=style.BLUE, label="with free bits")
    axis.set(xlabel="KL of one dimension (nats)", ylabel="cost in the loss (nats)")
    axis.legend()
