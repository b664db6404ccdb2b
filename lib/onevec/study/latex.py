"""A table as LaTeX."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from pandas.io.formats.style import Styler

_RULES: Any = [{"selector": f"{rule}rule", "props": ":hline;"} for rule in ("top", "mid", "bottom")]
# An interval wraps below its score, which stays on the line of its model's name.
_NARROW = r">{\raggedright\arraybackslash}p{6.2em}"
_SHRUNK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


def _escaped(text: str) -> str:
    cell = Styler(pd.DataFrame([text])).hide().hide(axis=1)
    return cell.format(escape="latex").to_string().strip()


def table(
    name: str, cells: Styler, has_intervals: Iterable[bool], caption: str, notes: Sequence[str]
) -> str:
    """A bare `tabular` or, with a caption, a whole float that is never wider than the page."""
    columns = "".join(_NARROW if caption and narrow else "l" for narrow in has_intervals)
    body = cells.set_table_styles(_RULES).to_latex(column_format=columns, convert_css=True).strip()
    # The `\\` that ends a row would take the next row's leading [ or * as its own option.
    body = re.sub(r"(?m)^(?=[\[*])", "{}", body)
    below = [rf"\par\noindent{{\footnotesize\raggedright {_escaped(note)}\par}}" for note in notes]
    if not caption:
        return "\n".join([body, *below, ""])
    heading = rf"\caption{{{_escaped(caption)}}}\label{{tab:{name}}}\smallskip"
    lines = [heading, _SHRUNK + "{%", body + r"}\smallskip", *below]
    return "\n".join([r"\begin{table}", r"\centering", *lines, r"\end{table}", ""])
