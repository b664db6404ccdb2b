"""Figures of speed and scale."""

from typing import Any

import pandas as pd

from onevec.study import style
from onevec.study.plots.grid import panels


def ratios(table: pd.DataFrame) -> None:
    """Each measure as a share of its target."""
    _, (axis,) = panels(height=0.9 + 0.4 * len(table))
    share = table["measured"] / table["target"]
    bars = axis.barh(
        table["measure"], share, color=[style.GREEN if s >= 1 else style.ORANGE for s in share]
    )
    axis.bar_label(
        bars,
        [f"{row.measured:.2f} (target {row.target:g})" for row in table.itertuples()],
        padding=4,
    )
    axis.axvline(1, color="0.2", linestyle="--", zorder=0)
    axis.invert_yaxis()
    axis.set(xlabel="measured / target", xlim=(0, share.max() * 1.45))


def convergence(report: dict[str, Any]) -> None:
    _, (axis,) = panels()
    curves = pd.DataFrame(report["curves"]).groupby("side", sort=False)
    for (side, curve), colour in zip(curves, (style.GREEN, style.GREY), strict=True):
        axis.plot(curve["seconds"], curve["accuracy"], "o-", color=colour, label=side, markersize=3)
    axis.axhline(report["target_accuracy"], color="0.2", linestyle="--", linewidth=1)
    axis.set(xlabel="training time (s)", ylabel="dev retrieval accuracy")
    axis.legend()


def corpus_scaling(table: pd.DataFrame) -> None:
    _, (left, right) = panels(2)
    millions = table["sentences"] / 1e6
    for name in ("cleaning", "tokenising"):
        left.plot(millions, table[f"{name}_seconds"], "o-", label=name)
    for name, colour in (("preparing", style.PURPLE), ("training", style.GREEN)):
        right.plot(millions, table[f"{name}_memory_gb"], "o-", label=name, color=colour)
    for axis, label in ((left, "time (s)"), (right, "the process's own memory (GB)")):
        axis.set(xlabel="million sentences", ylabel=label, xlim=0, ylim=0)
        axis.legend()
