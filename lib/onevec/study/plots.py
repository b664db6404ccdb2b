"""The figures that several chapters draw. One that a single chapter needs is in its cell."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib import ticker

from onevec.models.architecture import Architecture
from onevec.study import style
from onevec.training.optimizer import Optimisation

WIDTH = 7.5
SMOOTHING = 9  # logged points
LABELS = {
    "reconstruction": "cross-entropy\n(nats per sentence)",
    "kl": "KL (nats per sentence)",
    "ranking": "ranking loss (nats)",
    "retrieval_error": "retrieval error",
}


def panels(count: int = 1, columns: int = 0, height: float = 2.8, **sharing: Any) -> Any:
    """The axes of a new figure, in rows of `columns` (0: one row) that are `height` high."""
    columns = min(columns or count, count)
    rows = -(-count // columns)
    size = WIDTH, 0.4 + (height - 0.4) * rows
    axes = plt.subplots(rows, columns, figsize=size, squeeze=False, **sharing)[1].ravel()
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def shared_legend(columns: int = 4) -> None:
    figure = plt.gcf()
    entries = {
        style.label(label): handle
        for axis in figure.axes
        for handle, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def log_scale(axis: Any, side: str = "x") -> None:
    """With plain labels. The usual ones are mathematics, which our figures do not parse."""
    axis.set(**{f"{side}scale": "log"})
    ticks = getattr(axis, f"{side}axis")
    ticks.set_major_formatter("{x:g}")
    ticks.set_minor_formatter(ticker.LogFormatter())


def schedules(optimisation: Optimisation, beta: Any, model: str) -> None:
    total, colour = optimisation.steps, style.colour(model)
    steps = range(total)
    betas = [beta(step, total) if callable(beta) else beta for step in steps]
    left, right = panels(2, height=2.2)
    left.plot(steps, [optimisation.rate * optimisation.schedule(n, total) for n in steps], c=colour)
    right.plot(steps, betas, c=colour)
    left.set(xlabel="step", ylabel="learning rate")
    top = 1.1 * max(betas) or 0.3
    right.set(xlabel="step", ylabel="β", ylim=(-0.03 * top, top))


def losses(history: pd.DataFrame, model: str) -> None:
    """A panel for each value that the loss logged."""
    others = history.loc[:, :"rate"].columns.drop(
        ["split", "step", "loss", "rate", "kl_clamped"], errors="ignore"
    )
    names = [*(n for n in LABELS if n in history), *(n for n in others if n not in LABELS)]
    colour = style.colour(model)
    for axis, name in zip(panels(len(names), 2, height=2.9), names, strict=True):
        train, dev = (history[history["split"] == s].dropna(subset=name) for s in ("train", "dev"))
        smooth = train[name].rolling(SMOOTHING, center=True, min_periods=1).mean()
        axis.plot(train["step"], smooth, color=colour, alpha=0.35, label="training, smoothed")
        axis.plot(dev["step"], dev[name], "o-", color=colour, label="dev set")
        axis.set(xlabel="step", ylabel=LABELS.get(name, name))
    shared_legend()


def dimensions(table: pd.DataFrame, floor: float, active_variance: float) -> None:
    parts = (
        ("kl", "mean KL (nats)", floor, "floor λ"),
        ("variance_of_mean", "variance of μ", active_variance, "active above"),
    )
    for axis, (name, label, line, meaning) in zip(panels(2, height=2.5), parts, strict=True):
        axis.stairs(np.sort(table[name])[::-1], fill=True, color=style.BLUE)
        axis.axhline(line, color=style.RED, linestyle="--", label=f"{meaning} {line:g}")
        top = 1.25 * max(table[name].max(), line)
        axis.set(xlabel="dimension, largest first", ylabel=label, ylim=(0, top))
        axis.legend()


def forest(scores: pd.DataFrame, rows: str, panel: str, label: str, chance: float = 0) -> None:
    """A point for each model on each of `rows`, with its 95% interval."""
    if scores.empty:
        return
    names, models = list(scores[rows].unique()), list(scores["model"].unique())
    height = 1.3 + len(names) * (0.2 + 0.13 * len(models))
    axes = panels(scores[panel].nunique(), height=height, sharex=True, sharey=True)
    offsets = (np.arange(len(models)) - (len(models) - 1) / 2) * 0.7 / len(models)
    for axis, (title, part) in zip(axes, scores.groupby(panel, sort=False), strict=True):
        for model, offset, marker in zip(models, offsets, cycle(style.MARKERS)):
            points, colour = part[part["model"] == model], style.colour(model)
            y = [names.index(name) + offset for name in points[rows]]
            axis.hlines(y, points["ci_low"], points["ci_high"], color=colour)
            axis.plot(points["value"], y, marker, color=colour, label=model, markersize=5)
        for row in range(1, len(names), 2):
            axis.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=-1)
        axis.axvline(chance, color="0.8", zorder=0)
        axis.set(title=style.label(title), xlabel=label, ylim=(len(names) - 0.5, -0.5))
        axis.set_yticks(range(len(names)), [*map(style.label, names)])
    axes[0].set(ylabel=rows)
    shared_legend()


def scatter(
    axis: Any, points: pd.DataFrame, method: str, groups: pd.Series, colours: Mapping[str, str]
) -> None:
    """A map by `umap` or `pca`, drawn in a random order so that no group hides the others."""
    mixed = points.assign(colour=groups.map(colours).to_numpy()).sample(frac=1, random_state=0)
    axis.scatter(mixed[f"{method}_1"], mixed[f"{method}_2"], s=6, lw=0, c=list(mixed["colour"]))
    for name in groups.unique():
        axis.scatter([], [], s=30, color=colours[name], label=name)
    axis.set(xlabel=f"{method.upper()} 1", ylabel=f"{method.upper()} 2", xticks=[], yticks=[])


def architecture(a: Architecture, model: str, ranking: bool = False) -> None:
    """A model as boxes and arrows."""
    (axis,) = panels(height=2.9)
    axis.set(xlim=(-0.6, 3.6), ylim=(-0.45, 2.0))
    axis.axis("off")
    gaussian, recurrent = a.latent == "gaussian", a.decoder.startswith("gru")
    decoder = "GRU decoder\n2 layers" if recurrent else "Transformer\ndecoder"
    boxes: dict[str, tuple[float, float, str]] = {
        "input": (0, 1, "sentence x"),
        "encoder": (
            1,
            1,
            f"Transformer encoder\n{a.start.split('/')[-1] or f'{a.layers} × {a.width}'}",
        ),
        "pooling": (2, 1, "first token" if a.pooling == "first" else f"{a.pooling} pooling"),
        "latent": (3, 1, "μ and log σ²" if gaussian else "the vector"),
        "z": (3, 0, "z = μ + σ · ε" if gaussian else "z"),
        "decoder": (2, 0, decoder),
        "output": (1, 0, "x again" if recurrent else f"x in {' or '.join(a.target_languages)}"),
    }
    arrows = list(zip(boxes, list(boxes)[1:], strict=False))
    if gaussian:
        boxes["kl"] = (3, 1.8, "KL from N(0, I)")
        arrows.append(("latent", "kl"))
    if ranking:
        boxes["ranking"] = (1.7, 1.8, "rank μ of the translation first")
        arrows.append(("latent", "ranking"))
    drawn = {}
    for name, (x, y, label) in boxes.items():
        learnt = name in ("encoder", "decoder") or (name == "latent" and a.latent != "point")
        look = {
            "boxstyle": "round,pad=0.5",
            "fc": (style.colour(model), 0.25 * learnt),
            "ec": "0.3",
        }
        drawn[name] = axis.text(x, y, label, ha="center", va="center", bbox=look, size=9)
    for tail, head in arrows:
        ends = {"patchA": drawn[tail].get_bbox_patch(), "patchB": drawn[head].get_bbox_patch()}
        axis.annotate(
            "",
            boxes[head][:2],
            boxes[tail][:2],
            arrowprops={"arrowstyle": "->", "color": "0.2", **ends},
            zorder=5,
        )
