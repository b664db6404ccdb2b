"""What `evaluate` found, to print or to save."""

from pathlib import Path

import pandas as pd

from onevec.data.benchmarks import TASKS
from onevec.data.csv_files import write_for_excel
from onevec.errors import OnevecError
from onevec.files import check_replaces_only

OPENING = "source,model,task,"
TEST = ["task", "language", "protocol", "metric"]
TASK_NAMES = {"somo": "SOMO", "stsb": "STS-B", "xquad": "XQuAD", "sib200": "SIB-200"}
TASK_NAMES |= {"semantoneg": "SemAntoNeg", "ntrex": "NTREX"}
METRIC_NAMES = {"mcc": "MCC", "mrr": "MRR", "bleu": "BLEU", "chrf": "chrF", "spearman": "Spearman"}
METRIC_NAMES |= {"accuracy": "accuracy", "accuracy-back": "accuracy, reversed", "exact": "exact"}
SHORT_NAMES = {"vlaro-pretrained": "bundled"}


def check_output(path: Path, inputs: list[Path]) -> None:
    if path.suffix.lower() != ".csv":
        raise OnevecError(f"The output is {path}, and its name must end in .csv.")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise OnevecError(f"The output is {path}, which is an input. Choose another name.")
    check_replaces_only(path, OPENING.encode("utf-8-sig"))


def _label(task: str, language: str, protocol: str, metric: str) -> str:
    name = f"{TASK_NAMES.get(task, task.capitalize())} {language.replace('seen', 'mean')}".strip()
    return f"{name}, {'round trip ' * (protocol == 'round-trip')}{METRIC_NAMES[metric]}"


def _cell(row: pd.Series) -> str:
    digits = 1 if row["metric"] in ("bleu", "chrf") else 3
    value, low, high = (f"{row[name]:z.{digits}f}" for name in ("value", "ci_low", "ci_high"))
    return f"{value} [{low}, {high}]" if row["source"] == "measured" else value


class Evaluation:
    """`scores` has the columns of the study's `scores.csv`, after a `source`."""

    def __init__(
        self, summary: str, scores: pd.DataFrame, published: pd.DataFrame | None = None
    ) -> None:
        parts = {"measured": scores}
        if published is not None:
            parts["published"] = published.merge(scores[TEST].drop_duplicates())[scores.columns]
        rows = pd.concat(parts, names=["source", None]).reset_index(0).reset_index(drop=True)
        self.summary, self.scores = summary, rows.astype({"seed": "Int64"})

    def table(self) -> pd.DataFrame:
        """The main metric of each test, with a column for each model."""
        rows = self.scores[self.scores["metric"].isin(METRIC_NAMES)]
        rows = rows[~rows["task"].isin(TASKS) | rows["metric"].eq("mcc")]
        marked = rows["model"].replace(SHORT_NAMES) + "*"
        cells = pd.DataFrame(
            {
                "test": [_label(*test) for test in rows[TEST].to_numpy()],
                "model": rows["model"].where(rows["source"] == "measured", marked),
                "cell": rows.apply(_cell, axis=1),
            }
        )
        wide = cells.pivot(index="test", columns="model", values="cell")
        wide = wide.loc[cells["test"].unique(), cells["model"].unique()]
        return wide.fillna("–").rename_axis(columns=None)

    def __repr__(self) -> str:
        notes = ["Brackets hold 95% intervals."]
        if (self.scores["source"] == "published").any():
            notes.append("* From the published run. A dash: not measured.")
        table = self.table().rename_axis(None).to_string()
        return f"{self.summary}\n{table}\n{' '.join(notes)}"

    def save(self, path: str | Path) -> None:
        """Write `scores` as a CSV file that is safe to open in a spreadsheet."""
        check_output(path := Path(path).expanduser(), [])
        write_for_excel(self.scores, path)
