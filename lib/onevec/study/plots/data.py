"""Figures of a corpus."""

import pandas as pd

from onevec.study import style
from onevec.study.plots.grid import panels


def cleaning(report: pd.DataFrame) -> None:
    totals = report.select_dtypes("number").sum().drop(["read", "normalised"])
    _, (axis,) = panels(height=3)
    colours = [style.GREEN if step in ("train", "dev") else style.GREY for step in totals.index]
    axis.bar_label(axis.barh(totals.index, totals, color=colours), fmt="{:,.0f}", padding=3)
    axis.invert_yaxis()
    axis.margins(x=0.12)
    axis.set(xlabel="rows", ylabel="fate of a row")


def token_lengths(lengths: pd.DataFrame) -> None:
    _, (axis,) = panels(height=2.6)
    for language, rows in lengths.groupby("language"):
        share = 100 * rows["sentences"] / rows["sentences"].sum()
        axis.plot(rows["tokens"], share, label=language, color=style.LANGUAGE_COLOURS.get(language))
    axis.set(xlabel="tokens in a sentence, with its two marks", ylabel="% of sentences")
    axis.legend()
