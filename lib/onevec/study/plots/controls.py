"""Figures of the controls. Each seed has a line of its own."""

from collections.abc import Mapping, Sequence

import pandas as pd

from onevec.study import style
from onevec.study.plots.grid import log_scale, panels, shared_legend
from onevec.study.plots.training import LABELS, SMOOTHING
from onevec.study.results import Result


def learning_curves(results: Sequence[Result]) -> None:
    languages = list(results[0]["curves"]["language"].unique())
    figure, axes = panels(2, len(languages), height=0.4 + 2.3 * len(languages), sharey="row")
    for result in results:
        for language, curves in result["curves"].groupby("language"):
            left, right = axes.reshape(-1, 2)[languages.index(language)]
            model, most = curves["model"].iloc[0], curves["labels"].max()
            look = {"color": style.colour(model), "marker": "o", "markersize": 3, "label": model}
            left.plot("step", "dev_mcc", data=curves[curves["labels"] == most], **look)
            right.plot(curves.groupby("labels")["test_mcc"].first(), **look)
            left.set(title=f"{language}, {most:,} labels", xlabel="step", ylabel="dev MCC")
            right.set(title=language, xlabel="labels", ylabel="test MCC")
            log_scale(right)
            right.set_xticks(sizes := curves["labels"].unique(), map(str, sizes))
            right.minorticks_off()
    shared_legend(figure)


def collapse(histories: Mapping[str, Sequence[pd.DataFrame]]) -> None:
    figure, axes = panels(2, height=3.2)
    for model, runs in histories.items():
        for history in runs:
            train = history[history["split"] == "train"]
            for axis, name in zip(axes, ("kl", "reconstruction"), strict=True):
                smooth = train[name].rolling(3 * SMOOTHING, center=True, min_periods=1).mean()
                axis.plot(train["step"], smooth, color=style.colour(model), label=model)
                axis.set(xlabel="step", ylabel=LABELS[name])
    log_scale(axes[0], "y")
    shared_legend(figure, 2)


def rate_distortion(table: pd.DataFrame) -> None:
    figure, (axis,) = panels(height=3.2)
    for floor, part in table.sort_values("β").groupby("λ"):
        axis.plot(part["kl"], part["reconstruction"], "o-", label=f"λ = {floor:g}")
        for beta, *point in part[["β", "kl", "reconstruction"]].to_numpy():
            # A line with a floor lies to the right of the one without, so their labels part.
            side, offset = ("left", (5, 5)) if floor else ("right", (-5, -10))
            axis.annotate(
                f"β = {beta:g}", point, offset, textcoords="offset points", ha=side, size=8
            )
    axis.margins(0.12)
    axis.set(xlabel="rate: KL (nats a sentence)")
    log_scale(axis)
    axis.set(ylabel=f"distortion: {LABELS['reconstruction']}")
    shared_legend(figure)


def by_phase(scores: pd.DataFrame) -> None:
    figure, axes = panels(scores["language"].nunique(), height=3, sharey=True)
    tasks = list(scores["task"].unique())
    for axis, (language, part) in zip(axes, scores.groupby("language", sort=False), strict=True):
        for (task, _), line in part.groupby(["task", "seed"], sort=False):
            number = tasks.index(task) % len(style.PALETTE)
            look = {"color": style.PALETTE[number], "marker": style.MARKERS[number]}
            axis.plot(line["phase"], line["value"], label=task, markersize=4, **look)
        axis.axhline(0, color="0.8", zorder=0)
        axis.set(title=language, xlabel="after phase (0: untrained)", xticks=range(5))
    axes[0].set(ylabel="frozen MCC")
    shared_legend(figure)
