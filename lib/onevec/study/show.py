"""Tables, figures and sentences on a page. Each table and figure is also written to a file."""

import base64
import html
import inspect
import json
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Code, display

from onevec.data.csv_files import csv_text, flat
from onevec.markup import INTERVAL, PLAIN, paragraph, styled_table, table_html, with_intervals
from onevec.ownership import writing
from onevec.study import latex, params, store

SAMPLE_NOTICE = (
    "The sample's sentences are model-written and model-labelled, and its models are tiny. "
    "This page shows the machinery only: its scores say nothing about the methods."
)


def _display(markup: str) -> None:
    display(HTML(markup))


def text(words: str) -> None:
    _display(paragraph(words))


def note(words: str) -> None:
    _display(paragraph(words, is_note=True))


def export(
    name: str,
    rows: Any,
    digits: int = 2,
    numbers: Any = None,
    bold: Any = None,
    caption: str = "",
    notes: Sequence[str] = (),
) -> dict[str, str]:
    """Write a table into `tables/` as LaTeX and as CSV, and return the two files' texts.

    The CSV holds `numbers`, if `rows` has those as text. `bold` is true at the cells to stress.
    """
    styled = styled_table(pd.DataFrame(rows), digits, "latex", bold)
    has_intervals = styled.data.map(INTERVAL.search).notna().any()
    texts = {
        f"{name}.csv": csv_text(flat(pd.DataFrame(rows if numbers is None else numbers))),
        f"{name}.tex": latex.table(name, styled, has_intervals, caption, notes),
    }
    for file, content in texts.items():
        with writing(store.current().folder, f"tables/{file}") as scratch:
            scratch.write_text(content, "utf-8", newline="")
    return texts


def table(
    name: str,
    rows: Any,
    digits: int = 2,
    numbers: Any = None,
    bold: Any = None,
    caption: str = "",
    notes: Sequence[str] = (),
) -> None:
    """Show a table and `export` it. A caption comes with links to the two files."""
    links = [
        f'<a download="{html.escape(file)}" href="data:text/plain;base64,'
        f'{base64.b64encode(content.encode()).decode()}">{html.escape(file)}</a>'
        for file, content in export(name, rows, digits, numbers, bold, caption, notes).items()
    ]
    heading = f'<p class="{PLAIN}"><b>{html.escape(caption)}</b> {" · ".join(links)}</p>'
    _display(heading * bool(caption) + table_html(pd.DataFrame(rows), digits, bold))
    if notes:
        text(" ".join(notes))


def scores(
    name: str,
    rows: pd.DataFrame,
    index: list[str],
    columns: str = "model",
    digits: int = 2,
    caption: str = "",
) -> None:
    """Each score with its 95% interval, and each row's number of test items."""
    if rows.empty:
        text("This run has no such score: its languages have no such test set.")
        return
    cells = with_intervals(rows, digits)
    wide = rows.assign(cell=cells).pivot_table("cell", index, columns, aggfunc="first", sort=False)
    sizes = rows.groupby(index)["n"].agg(lambda n: " / ".join(f"{size:,}" for size in n.unique()))
    table(name, wide.assign(n=sizes), numbers=rows, caption=caption)


def effects(name: str, rows: pd.DataFrame, first: str, second: str) -> None:
    """A table of `comparisons.effects`, and its counts in words."""
    cells = rows[["task", "language"]].assign(lead=with_intervals(rows, 3))
    if rows["seeds"].max() > 1:
        cells["seeds ahead"] = rows["seeds_ahead"].astype(str) + " of " + rows["seeds"].astype(str)
    cells = cells.assign(n=rows["n"], direction=rows["direction"])
    table(name, cells, numbers=rows, caption=f"The lead of {first} over {second}, in MCC.")
    counts = rows.query("language != 'all'")["direction"].value_counts()
    text(
        f"Of {counts.sum()} comparisons, {first} is ahead of {second} in {counts.get('higher', 0)} "
        f"and behind in {counts.get('lower', 0)}. The rest cannot be told apart."
    )


def figure(name: str) -> None:
    """Write the current figure into `figures/` as PNG and PDF. The notebook then shows it."""
    for suffix in ("png", "pdf") if plt.get_fignums() else ():
        with writing(store.current().folder, f"figures/{name}.{suffix}") as scratch:
            plt.gcf().savefig(scratch, format=suffix, dpi=200)


def source(*parts: Any) -> None:
    """Code from the library itself, so that the page cannot drift from it."""
    code = "\n".join(textwrap.dedent(inspect.getsource(inspect.unwrap(part))) for part in parts)
    _display(Code(code, language="python")._repr_html_().split("</style>")[-1])


def opening(resolved: Mapping[str, Any], values: Mapping[str, Any]) -> None:
    """What the page shows, and the values that its parameters have."""
    every = params.values_of(resolved)
    changes = params.in_words(params.departures(resolved))
    words = [
        f"This page shows the {every['profile']} profile{f', with {changes}' * bool(changes)}."
    ]
    if every["published"]:
        words.append("Its stored results were read from the record of the published run.")
    else:
        words.append("Its last line says how many results were computed now.")
    if every.get("evaluation_data") == "sample" or "sample" in every.get("corpora", []):
        words.append(SAMPLE_NOTICE)
    note(" ".join(words))
    listed = {
        n: json.dumps(v, default=str)
        for n, v in values.items()
        if n not in ("settings", *params.LOCAL)
    }
    rows = pd.DataFrame({"parameter": list(listed), "value": list(listed.values())})
    summary = "<summary>The values of this page's parameters</summary>"
    _display(f"<details>{summary}{table_html(rows)}</details>")
