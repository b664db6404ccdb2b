"""Scores with their intervals."""

from itertools import cycle
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from onevec.study import style
from onevec.study.plots.grid import WIDTH, panels, shared_legend

HEADLINE_MODELS = {
    "vlaro": "V-LARO (ours)",
    "laro": "LARO",
    "bivase": "BiVaSE",
    "untrained": "untrained encoder",
    "tfidf": "character TF-IDF",
    "labse": "LaBSE",
}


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
            y = [names.index(name) + offset for name in own[rows]]
            axis.hlines(y, own["ci_low"], own["ci_high"], color=style.colour(model))
            axis.plot(own["value"], y, marker, color=style.colour(model), label=model, markersize=5)
        for row in range(1, len(names), 2):
            axis.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=-1)
        axis.axvline(chance, color="0.8", zorder=0)
        axis.set(title=title, xlabel=label, ylim=(len(names) - 0.5, -0.5))
        axis.set_yticks(range(len(names)), names)
    axes[0].set(ylabel=rows)
    shared_legend(figure)


@mpl.rc_context()
def headline(scores: pd.DataFrame, path: Path) -> None:
    """The first page's figure: a bar for each model, on one probe and on retrieval."""
    style.apply()
    tests = {
        "Is it in the past tense?": ("tense", "mcc", "frozen", "MCC of a linear probe"),
        "Find its translation": ("tatoeba", "accuracy", "zero-shot", "accuracy on Tatoeba"),
        "The same, on news": ("ntrex", "accuracy", "zero-shot", "accuracy on NTREX"),
    }
    models = [name for name in HEADLINE_MODELS if name in set(scores["model"])]
    figure = Figure(figsize=(WIDTH, 2.3))
    axes = figure.subplots(1, len(tests), sharex=True, sharey=True)
    indexed = scores.query("language == 'hu'").groupby(["task", "metric", "protocol"])
    for axis, (title, (*test, label)) in zip(axes, tests.items(), strict=True):
        rows = indexed.get_group(tuple(test)).set_index("model")
        for y, model in enumerate(models):
            if model not in rows.index:
                axis.text(0.02, y, "not measured", va="center", color="0.45", size="small")
                continue
            value, low, high = rows.loc[model, ["value", "ci_low", "ci_high"]]
            axis.barh(y, value, 0.65, color=style.colour(model))
            axis.hlines(y, low, high, color="0.5" if model == "tfidf" else "black")
        axis.set(title=title, xlabel=label, xlim=(0, 1), xticks=[0, 0.5, 1])
    axes[0].set_yticks(range(len(models)), [HEADLINE_MODELS[name] for name in models])
    axes[0].set(ylim=(len(models) - 0.5, -0.5))
    figure.savefig(path, dpi=160)
