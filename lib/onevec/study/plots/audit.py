"""Figures of the audit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from onevec.study import style
from onevec.study.plots.grid import log_scale, panels, shared_legend


def rate_curves(curves: pd.DataFrame) -> None:
    cells = curves.groupby(["language", "task"], sort=False)
    rows = -(-len(cells) // 2)
    figure, axes = panels(2, rows, height=0.5 + 2.1 * rows)
    for axis, (cell, part) in zip(axes, cells, strict=False):
        for (model, pooling), line in part.groupby(["model", "pooling"], sort=False):
            shape = "o-" if pooling == "mean" else "s--"
            look = {"color": style.colour(model), "label": f"{model}, {pooling}", "markersize": 4}
            axis.plot(line["rate"], line["dev_mcc"], shape, **look)
        axis.axhline(0, color="0.8", zorder=0)
        axis.set(title=" ".join(cell), xlabel="peak rate", ylabel="dev MCC")
        log_scale(axis)
    for axis in axes[len(cells) :]:
        axis.remove()
    shared_legend(figure, 3)


def shuffle_buffers(orders: pd.DataFrame) -> None:
    figure, (left, right) = panels(2, height=3, sharex=True)
    for model, line in orders.groupby("model", sort=False):
        colour = style.colour(model)
        left.plot(line["buffer"], line["value"], "o-", color=colour, label=model)
        left.fill_between(line["buffer"], line["ci_low"], line["ci_high"], color=colour, alpha=0.15)
        right.plot(line["buffer"], line["positive"], "o-", color=colour)
    sizes = sorted(orders["buffer"].unique())
    for axis, label in ((left, "test MCC"), (right, "share predicted positive")):
        axis.set(xlabel="rows in the shuffle buffer", ylabel=label)
        log_scale(axis)
        axis.set_xticks(sizes, [*map(str, sizes[:-1]), "all"])
        axis.minorticks_off()
    shared_legend(figure)


def cosine_spreads(histograms: Mapping[str, pd.DataFrame], threshold: float) -> None:
    rows = -(-len(histograms) // 2)
    figure, axes = panels(2, rows, height=0.5 + 2.1 * rows)
    for axis, (model, table) in zip(axes, histograms.items(), strict=False):
        edges = np.append(table["low"], 1)
        for kind, colour in (("unrelated", style.GREY), ("paraphrases", style.RED)):
            shares = 100 * table[kind] / table[kind].sum()
            axis.stairs(shares, edges, fill=True, color=colour, alpha=0.6, label=kind)
        axis.axvline(threshold, color="0.2", linestyle="--", linewidth=1)
        axis.set(title=model, xlabel="cosine", ylabel="% of pairs", xlim=(-0.4, 1))
    for axis in axes[len(histograms) :]:
        axis.remove()
    shared_legend(figure)
