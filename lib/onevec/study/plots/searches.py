"""Figures of searches, and of the classifiers that they chose."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.metrics import confusion_matrix

from onevec.study import style
from onevec.study.comparisons import predictions
from onevec.study.plots.grid import log_scale, panels, shared_legend
from onevec.study.results import Result

STATE_LOOKS = {
    "chosen": (style.GREEN, "*"),
    "complete": (style.BLUE, "o"),
    "pruned": (style.RED, "X"),
}


def trials(result: Result) -> None:
    table, curves = result["trials"].set_index("trial"), result["curves"]
    figure, (left, right) = panels(2, height=3.1, sharey=True)
    for number, curve in curves.groupby("trial"):
        trial = table.loc[number]
        state = "chosen" if trial["chosen"] else trial["state"]
        colour, marker = STATE_LOOKS.get(state, (style.GREY, "s"))
        look = {"color": colour, "marker": marker, "markersize": 11 if trial["chosen"] else 6}
        left.plot(curve["epoch"], curve["dev_mcc"], markevery=[-1], linewidth=1, **look)
        right.plot(trial["rate"], trial["dev_mcc"], linestyle="", label=state, **look)
    left.set(xlabel="epoch", ylabel="dev MCC")
    right.set(xlabel="peak rate")
    log_scale(right)
    shared_legend(figure)


def heat_map(trials: pd.DataFrame, rows: str, columns: str) -> None:
    _, (axis,) = panels(height=2.4)
    grid = trials.pivot_table("dev_mcc", rows, columns).rename(columns="{:g}".format)
    sns.heatmap(grid, annot=True, fmt=".2f", cmap="viridis", cbar_kws={"label": "dev MCC"}, ax=axis)
    axis.tick_params(axis="y", rotation=0)


def confusions(results: Mapping[tuple[str, tuple[str, str]], Result], models: list[str]) -> None:
    """A row of matrices for each model and language, and a column for each task."""
    chosen = {key: result for key, result in results.items() if key[0] in models}
    rows = list(dict.fromkeys((model, cell[1]) for model, cell in chosen))
    tasks = list(dict.fromkeys(cell[0] for _, cell in chosen))
    if not rows:
        return
    figure, axes = panels(len(tasks), len(rows), height=0.5 + 1.45 * len(rows))
    for axis in axes:
        axis.set_visible(False)
    for (model, cell), result in chosen.items():
        axis = axes[rows.index((model, cell[1])) * len(tasks) + tasks.index(cell[0])]
        counts = confusion_matrix(*predictions(result).loc[cell, ["label", "predicted"]])
        shares = counts / np.maximum(1, counts.sum(1, keepdims=True))
        colours = sns.light_palette(style.colour(model), as_cmap=True)
        sns.heatmap(
            shares, annot=counts, fmt="d", vmin=0, vmax=1, cmap=colours, cbar=False, ax=axis
        )
        axis.set_title(f"{model}, {cell[1]} {cell[0]}", size=9)
        axis.tick_params(axis="y", rotation=0)
        axis.set_visible(True)
    figure.supxlabel("predicted class", size=10)
    figure.supylabel("true class", size=10)
