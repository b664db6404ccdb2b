"""Scores with their intervals."""

from itertools import cycle

import numpy as np
import pandas as pd

from onevec.study import style
from onevec.study.plots.grid import panels, shared_legend


def forest(scores: pd.DataFrame, rows: str, panel: str, label: str, chance: float = 0) -> None:
    """A point for each model on each of `rows`, with its 95% interval."""
    if scores.empty:
        return
    names, models = list(scores[rows].unique()), list(scores["model"].unique())
    height = 1.3 + len(names) * (0.2 + 0.13 * len(models))
    figure, axes = panels(scores[panel].nunique(), height=height, sharex=True, sharey=True)
    offsets = (np.arange(len(models)) - (len(models) - 1) / 2) * 0.7 / len(models)
    for axis, (title, part) in zip(axes, scores.groupby(panel, sort=False), strict=True):
        for model, offset, marker in zip(models, offsets, cycle(style.MARKERS)):
            own = part[part["model"] == model]
            y = own[rows].map(names.index) + offset
            axis.hlines(y, own["ci_low"], own["ci_high"], color=style.colour(model))
            axis.plot(own["value"], y, marker, color=style.colour(model), label=model, markersize=5)
        axis.axvline(chance, color="0.8", zorder=0)
        axis.set(title=title, xlabel=label, ylim=(len(names) - 0.5, -0.5))
        axis.set_yticks(range(len(names)), names)
    axes[0].set(ylabel=rows)
    shared_legend(figure)
