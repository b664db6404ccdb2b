"""BiVaSE's Tables 3 to 6 with our scores: as data, on a page, and in LaTeX."""

import base64
import html
from dataclasses import dataclass
from typing import Any

import pandas as pd
from IPython.display import HTML, display

from onevec.errors import CannotLoad
from onevec.evaluation.intervals import Score, mcc_difference
from onevec.files import replacing
from onevec.study import measurements, show
from onevec.study.comparisons import predictions
from onevec.study.results import Result, csv_text
from onevec.study.steps import data, probes, searches, subjects, training
from onevec.study.steps.subjects import Subject
from onevec.study.store import Study
from onevec.training.finetuning import FineTuning

PAPER_TABLES = {
    ("frozen-paper", "hu"): "table-3",
    ("frozen-paper", "en"): "table-4",
    ("finetuned", "hu"): "table-5",
    ("finetuned", "en"): "table-6",
}
USUAL_BASELINES = {"en": ["bert", "xlm-r"], "hu": ["hubert", "mbert", "xlm-r"]}
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": "", "–": "--"}
)


def ours(study: Study) -> list[Subject]:
    return [
        Subject("bivase", training.bivase(study)),
        Subject("vlaro", training.translator(study, "vlaro")),
    ]


def floors(study: Study) -> list[Subject]:
    return [Subject("untrained", training.untrained(study)), Subject("tfidf")]


def loadable_baselines(study: Study) -> list[Subject]:
    loaded = []
    for subject in subjects.baselines(study):
        try:
            if probes.cells_of(study, subject):
                probes.vectors(study, subject)
                loaded.append(subject)
        except CannotLoad:
            continue  # its cells say so
    return loaded


def _rows(study: Study, language: str) -> dict[str, Subject | str]:
    """Each row's model or, if it is absent, the reason."""
    rows: dict[str, Subject | str] = {subject.name: subject for subject in ours(study)}
    rows |= dict.fromkeys(USUAL_BASELINES.get(language, []), "not among this profile's `baselines`")
    for name, baseline in study.params.baselines.items():
        rows |= {name: "it could not be loaded"} if language in baseline.languages else {}
    present = [s for s in loadable_baselines(study) if language in s.languages] + floors(study)
    return rows | {subject.name: subject for subject in present}


def _separated(results: dict[str, Result], scores: dict[str, float], cell: data.Cell) -> str | None:
    """The best model, if a paired bootstrap puts it ahead of every other."""
    if len(scores) < 2:
        return None
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    labels, said = predictions(results[best]).loc[cell, ["label", "predicted"]]
    rivals = (predictions(results[other]).loc[cell, "predicted"] for other in others)
    return best if all(mcc_difference(labels, said, rival).ci_low > 0 for rival in rivals) else None


def _effort(result: Result) -> str:
    if "trials" not in result.record["tables"]:
        return "converged"
    trials, whole = len(result["trials"]), result.summary["rows"]
    if trials == 1:
        epochs = result.record["inputs"]["search"]["standard"].get("epochs", FineTuning.epochs)
        return f"one run at a standard setting, {whole} rows, {epochs} epoch{'s' * (epochs > 1)}"
    tried = result.summary["trial_rows"]
    return f"{trials} trials, {tried} rows" + (f", refitted on {whole}" if whole > tried else "")


@dataclass
class Table:
    name: str
    cells: pd.DataFrame  # a row for each model and task
    results: dict[tuple[str, data.Cell], Result]

    def scores(self) -> pd.DataFrame:
        return self.cells.dropna(subset="value")


def build(study: Study, protocol: str, language: str) -> Table:
    rows, papers = _rows(study, language), measurements.papers().query("protocol == @protocol")
    printed = papers.set_index(["model", "task", "language"])["value"].to_dict()
    records: list[dict[str, Any]] = []
    results: dict[tuple[str, data.Cell], Result] = {}
    for cell in (cell for cell in data.cells(study) if cell[1] == language):
        column: dict[str, dict[str, Any]] = {}
        for name, subject in rows.items():
            found = (
                subject
                if isinstance(subject, str)
                else searches.measure(study, subject, protocol, cell)
            )
            record = column[name] = {"model": name, "task": cell[0], "language": language}
            record["paper"] = printed.get((name, *cell))
            if isinstance(subject, Subject):
                size = probes.vectors(study, subject).summary
                record["parameters"] = size["parameters"]
                record["width"] = "–".join(map(str, dict.fromkeys(size["widths"])))
            if isinstance(found, str):
                record["not_run"] = found
                continue
            results[name, cell] = found
            scores = subjects.scores_of([found], "mcc").set_index(["task", "language"])
            record |= scores.loc[cell, list(Score._fields)].to_dict() | {"training": _effort(found)}
        values = {name: record["value"] for name, record in column.items() if "value" in record}
        best = _separated({name: results[name, cell] for name in values}, values, cell)
        records += [record | {"best": int(name == best)} for name, record in column.items()]
    columns = ["model", "parameters", "width", "task", "language", *Score._fields, "best", "paper"]
    cells = pd.DataFrame(records, columns=[*columns, "training", "not_run"]).assign(
        protocol=protocol
    )
    cells = cells.fillna({"width": "", "training": "", "not_run": ""}).astype(
        {"n": "Int64", "parameters": "Int64", "paper": float, "not_run": str, "training": str}
    )
    return Table(PAPER_TABLES.get((protocol, language), f"{protocol}-{language}"), cells, results)


def _layout(table: Table) -> tuple[list[list[tuple[list[str], bool]]], list[str]]:
    """Rows of cells, each its lines of plain text and whether it is bold; and the notes."""
    cells = table.cells
    reasons = [reason for reason in cells["not_run"].unique() if reason]
    sizes = cells.groupby("task", sort=False)["n"].max()
    heads = [[str(task), *([] if pd.isna(n) else [f"n = {n:,}"])] for task, n in sizes.items()]
    grid = [[(lines, False) for lines in (["model"], ["size", "width"], *heads)]]
    for model, part in cells.groupby("model", sort=False):
        parameters, width = part.iloc[0][["parameters", "width"]]
        size = "–" if pd.isna(parameters) or not parameters else f"{parameters / 1e6:.1f}M"
        row = [([str(model)], False), ([size, *filter(None, [width])], False)]
        for cell in part.to_dict("records"):
            if cell["not_run"]:
                lines = [f"not run ({reasons.index(cell['not_run']) + 1})"]
            else:
                lines = [f"{cell['value']:.3f}", f"[{cell['ci_low']:.2f}, {cell['ci_high']:.2f}]"]
            paper = [] if pd.isna(cell["paper"]) else [f"paper: {cell['paper']:.3f}"]
            row.append((lines + paper, bool(cell["best"])))
        grid.append(row)
    notes = [f"({number}) Not run: {reason}." for number, reason in enumerate(reasons, 1)]
    efforts = table.scores().query("training != 'converged'")
    kinds = efforts["training"].str.replace(r", \d+ rows|(?<=refitted) on \d+", "", regex=True)
    for kind, part in efforts.groupby(kinds, sort=False):
        counts = part["training"].str.extract(r"(\d+) rows")[0].astype(int)
        rows = " to ".join(f"{n:,}" for n in dict.fromkeys([counts.min(), counts.max()]))
        effort = str(kind).replace(", refitted", ", the winner refitted on all rows")
        models = ", ".join(part["model"].unique())
        if len(part) < efforts["model"].isin(part["model"]).sum():
            models += f" on {', '.join(part['task'].unique())}"
        notes.append(f"{models}: {effort} ({rows} rows a trial).")
    return grid, notes


def as_html(table: Table) -> str:
    grid, notes = _layout(table)

    def cell(tag: str, lines: list[str], bold: bool) -> str:
        first, *rest = map(html.escape, lines)
        small = "".join(f"<br><small>{line}</small>" for line in rest)
        return f"<{tag}>{f'<b>{first}</b>' if bold else first}{small}</{tag}>"

    head, *body = (
        "<tr>" + "".join(cell("td" if n else "th", *c) for c in row) + "</tr>"
        for n, row in enumerate(grid)
    )
    foot = "<br>".join(html.escape(note.replace("`", "")) for note in notes)
    return (
        f'<div class="result-table score-table {show.PLAIN}"><table class="dataframe">'
        f"<thead>{head}</thead><tbody>{''.join(body)}</tbody></table><small>{foot}</small></div>"
    )


def as_latex(table: Table) -> str:
    """A `tabular` that needs no package."""
    grid, notes = _layout(table)

    def cell(lines: list[str], bold: bool) -> str:
        first, *rest = (line.translate(_LATEX) for line in lines)
        parts = [
            rf"\textbf{{{first}}}" if bold else first,
            *(rf"{{\small {line}}}" for line in rest),
        ]
        return r"\shortstack[l]{" + r" \\ ".join(parts) + "}"

    head, *body = (" & ".join(cell(*c) for c in row) + r" \\" for row in grid)
    columns = len(grid[0])
    foot = [rf"\multicolumn{{{columns}}}{{l}}{{\small {n.translate(_LATEX)}}} \\" for n in notes]
    lines = [rf"\begin{{tabular}}{{{'l' * columns}}}", r"\hline", head, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, *foot, r"\end{tabular}", ""])


def present(study: Study, table: Table) -> None:
    """Show the table with links to its exports, and write them into the run's `tables/`."""
    links = []
    for suffix, text in {"csv": csv_text(table.cells), "tex": as_latex(table)}.items():
        name, content = f"{table.name}.{suffix}", base64.b64encode(text.encode()).decode()
        links.append(f'<a download="{name}" href="data:text/plain;base64,{content}">{name}</a>')
        if not study.params.published:
            with replacing(study.folder / "tables" / name) as scratch:
                scratch.write_text(text, "utf-8")
    language, protocol = table.cells.iloc[0][["language", "protocol"]]
    title = f"As the paper's Table {table.name[-1]}: " if table.name.startswith("table-") else ""
    caption = html.escape(f"{title}MCC in {language}, {protocol}.")
    display(HTML(f"<p><b>{caption}</b> {' · '.join(links)}</p>{as_html(table)}"))
