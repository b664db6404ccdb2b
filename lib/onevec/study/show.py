"""Tables and sentences on a page. Everything is escaped: a sentence is never markup."""

import html
import inspect
import re
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML, Code, display

from onevec.study import comparisons
from onevec.study.results import Result
from onevec.study.store import Study

PLAIN = "tex2jax_ignore mathjax_ignore"
STEP_RECORDS = "onevec_steps"  # output metadata, from which the book lists every step
RECORDED = ("step", "fingerprint", "seconds", "hardware", "precision", "commit", "versions")
_INTERVAL = re.compile(r"\[(\S+),\u00a0(\S+)\](?=</td>)")


def text(words: str) -> None:
    display(HTML(f'<p class="{PLAIN}">{html.escape(words)}</p>'))


def note(words: str) -> None:
    display(HTML(f'<p class="run-note {PLAIN}">{html.escape(words)}</p>'))


def _cell(value: Any, digits: int) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, float):
        if digits < 0:  # significant digits, for settings that span many orders of size
            return f"{value:.{-digits}g}".replace("e-", "e−")  # a hyphen would let it break
        return f"{value:,.{digits}f}"
    return f"{value:,}" if pd.api.types.is_integer(value) else str(value)


def table_html(rows: pd.DataFrame, digits: int = 2) -> str:
    flat = rows.reset_index() if any(rows.index.names) else rows
    headers = (" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in flat)
    cells = flat.astype(object).map(_cell, digits=digits)
    cells.columns = [name.replace("_", " ").strip() for name in headers]
    escaped = cells.to_html(index=False, border=0, justify="left")
    marked = _INTERVAL.sub(r'<span class="interval">[\1, \2]</span>', escaped)
    return f'<div class="result-table {PLAIN}">{marked}</div>'


def table(rows: pd.DataFrame | list[dict[str, Any]], digits: int = 2) -> None:
    with pd.option_context("display.max_colwidth", None):
        display(HTML(table_html(pd.DataFrame(rows), digits)))


def _with_intervals(rows: pd.DataFrame, digits: int) -> list[str]:
    return [
        f"{row.value:.{digits}f} [{row.ci_low:.{digits}f},\u00a0{row.ci_high:.{digits}f}]"
        for row in rows.itertuples()
    ]


def scores(
    rows: pd.DataFrame, index: list[str], columns: str | list[str] = "model", digits: int = 2
) -> None:
    """Each score with its 95% interval, and each row's number of test items."""
    if rows.empty:
        text("This run has no such score: its languages have no such test set.")
        return
    cells = _with_intervals(rows, digits)
    wide = rows.assign(cell=cells).pivot_table("cell", index, columns, aggfunc="first", sort=False)
    sizes = rows.groupby(index)["n"].agg(lambda n: " / ".join(f"{size:,}" for size in n.unique()))
    wide["n"] = sizes
    table(wide)


def effects(rows: pd.DataFrame, first: str, second: str) -> None:
    """A table of `comparisons.effects`, and its verdict in words."""
    cells = rows.assign(difference=_with_intervals(rows, 2))
    seeds = ["by_seed"] if " " in rows["by_seed"][0] else []
    table(cells[["task", "language", "difference", *seeds, "n", "verdict"]])
    text(comparisons.verdict(rows, first, second))


def latent_use(phases: dict[int, Result]) -> None:
    figures = pd.DataFrame({f"phase {n}": result.summary for n, result in phases.items()}).T
    shuffled = figures["reconstruction_shuffled"]
    rows = {
        "tokens a sentence": figures["tokens_per_sentence"],
        "cross-entropy (nats a sentence)": figures["reconstruction"],
        "the same with z shuffled": shuffled,
        "ratio of the two": shuffled / figures["reconstruction"],
        "KL (nats)": figures["kl"],
        "clamped KL (nats)": figures["kl_clamped"],
        "active units": figures["active_units"].astype(int).astype(object),
        "mutual information (nats)": figures["mutual_information"],
        "its ceiling, log N": np.log(figures["sentences"]),
    }
    table(pd.DataFrame(rows).T.rename_axis("on the dev set"))


def source(*parts: Any) -> None:
    """Code from the library itself, so that the page cannot drift from it."""
    code = "\n".join(textwrap.dedent(inspect.getsource(part)) for part in parts)
    display(HTML(Code(code, language="python")._repr_html_().split("</style>")[-1]))


def provenance(study: Study) -> None:
    """The steps behind this page."""
    if not study.seen:
        text("This page uses no stored step.")
        return
    rows = [
        {
            "step": result.name,
            "result": how,
            **{name: result.record[name] for name in ("seconds", "hardware", "commit")},
        }
        for result, how in study.seen.values()
    ]
    counts = pd.Series([row["result"].split(" (")[0] for row in rows]).value_counts()
    summary = "Steps behind this page: " + ", ".join(f"{n} {how}" for how, n in counts.items())
    records = [{name: r.record[name] for name in RECORDED} for r, _ in study.seen.values()]
    page = f"<details><summary>{summary}</summary>{table_html(pd.DataFrame(rows), 1)}</details>"
    display(HTML(page), metadata={STEP_RECORDS: records})
