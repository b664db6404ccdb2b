"""Panels of a figure."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib import ticker

WIDTH = 7.5


def panels(columns: int = 1, rows: int = 1, height: float = 2.8, **sharing: Any) -> tuple[Any, Any]:
    figure, axes = plt.subplots(rows, columns, figsize=(WIDTH, height), squeeze=False, **sharing)
    return figure, axes.ravel()


def shared_legend(figure: Any, columns: int = 4) -> None:
    entries = {
        label: handle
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
