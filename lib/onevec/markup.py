"""Text and tables as HTML. Everything is escaped: a sentence is never markup."""

import html
import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.formats.style import Styler

from onevec.data.csv_files import flat

PLAIN = "tex2jax_ignore mathjax_ignore"
INTERVAL = re.compile(r"\[(\S+),\u00a0(\S+)\]")


def paragraph(words: str, is_note: bool = False) -> str:
    return f'<p class="{"run-note " * is_note}{PLAIN}">{html.escape(words)}</p>'


def _printed(value: Any, digits: int) -> str:
    if pd.isna(value) is True:
        return "–"
    if isinstance(value, float):
        # Negative: significant digits, for settings that span many orders of size.
        return f"{value:.{-digits}g}" if digits < 0 else f"{value:,.{digits}f}"
    return f"{value:,}" if pd.api.types.is_integer(value) else str(value)


def styled_table(rows: pd.DataFrame, digits: int, escape: str, bold: Any = None) -> Styler:
    cells = flat(rows).astype(object).map(_printed, digits=digits)
    styler = Styler(cells.rename(columns=lambda name: name.replace("_", " ")), cell_ids=False)
    if bold is not None:
        stressed = np.where(flat(bold).eq(True), "font-weight: bold", "")
        styler.apply(lambda _: stressed, axis=None)
    return styler.hide().format(escape=escape).format_index(escape=escape, axis=1)


def table_html(rows: pd.DataFrame, digits: int = 2, bold: Any = None) -> str:
    markup = styled_table(rows, digits, "html", bold).to_html(table_attributes='class="dataframe"')
    marked = INTERVAL.sub(r'<span class="interval">[\1, \2]</span>', markup)
    return f'<div class="result-table {PLAIN}">{marked}</div>'


def with_intervals(rows: pd.DataFrame, digits: int = 2) -> list[str]:
    return [
        f"{row.value:.{digits}f} [{row.ci_low:.{digits}f},\u00a0{row.ci_high:.{digits}f}]"
        for row in rows.itertuples()
    ]
