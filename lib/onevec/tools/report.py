"""What a probe found: its scores, and a prediction for each row, to print or to save."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from onevec.data.csv_files import write_for_excel
from onevec.errors import OnevecError
from onevec.evaluation.intervals import bootstrap, mcc, mcc_difference
from onevec.files import check_replaces_only, contents
from onevec.tools.labelled import Labelled

FILES = {  # and how each begins
    "scores.csv": "model,mcc,ci_low,",
    "classes.csv": "model,label,precision,",
    "predictions.csv": "source,row,text,label,use,",
    "comparisons.csv": "model,other,lead,",
}


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    summary: str
    scores: pd.DataFrame  # a row for each model and floor
    classes: pd.DataFrame  # for each of those and each class
    predictions: pd.DataFrame  # for each row that was given
    comparisons: pd.DataFrame  # for each two models

    def __repr__(self) -> str:
        scores = pd.DataFrame(
            {
                "model": row.model,
                "MCC": f"{row.mcc:.3f}",
                "95% interval": f"[{row.ci_low:.3f}, {row.ci_high:.3f}]",
                "accuracy": f"{row.accuracy:.3f}",
                "lead over the better floor": ""
                if np.isnan(row.lead)
                else f"{row.lead:+.3f} [{row.lead_low:+.3f}, {row.lead_high:+.3f}]",
            }
            for row in self.scores.itertuples()
        )
        f1 = self.classes.pivot(index=["label", "n"], columns="model", values="f1")
        f1 = f1[list(self.scores["model"])].rename_axis(index=["class", "tested"], columns=None)
        by_class = f1.reset_index(allow_duplicates=True).to_string(index=False, float_format="%.3f")
        leads = "".join(
            f"\n{row.model} leads {row.other} by {row.lead:+.3f} [{row.lead_low:+.3f}, "
            f"{row.lead_high:+.3f}]{', which may be chance' * (row.lead_low <= 0)}."
            for row in self.comparisons.itertuples()
        )
        table = scores.to_string(index=False)
        return f"{self.summary}\n{table}{leads}\n\nF1 of each class:\n{by_class}"

    def save(self, folder: str | Path) -> None:
        """Write the tables as CSV files that are safe to open in a spreadsheet."""
        folder = Path(folder).expanduser()
        check_output(folder, [])
        for name in FILES:
            write_for_excel(getattr(self, name.removesuffix(".csv")), folder / name)


def check_output(folder: Path, inputs: list[Path]) -> None:
    for path in (folder, *(folder / name for name in FILES)):
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            raise OnevecError(f"--output would replace {path}, which is an input. Choose another.")
    if (names := contents(folder)) and not set(names) & set(FILES):
        raise OnevecError(
            f"{folder} holds other files, such as {names[0]}, and no earlier scores. "
            "Choose a new or empty folder."
        )
    for name, opening in FILES.items():
        check_replaces_only(folder / name, opening.encode("utf-8-sig"))


def _summary(task: pd.DataFrame) -> str:
    if "fold" in task:
        rows = f"{len(task):,}, each tested once in {task['fold'].nunique()} folds"
    else:
        sizes = task["split"].value_counts()
        rows = f"{sizes['train']:,} train, {sizes['dev']:,} dev, {sizes['test']:,} test"
    return f"{task['label'].nunique()} classes. Rows: {rows}. An MCC of 0 is guessing."


def _scores(true: np.ndarray, chosen: dict[str, np.ndarray], floors: list[str]) -> pd.DataFrame:
    """Each MCC, and each model's paired lead over the better floor."""
    floor = max(floors, key=lambda name: mcc(true, chosen[name]))
    rows = []
    for name, predicted in chosen.items():
        score = bootstrap(mcc, true, predicted)
        lead = [np.nan] * 3 if name in floors else mcc_difference(true, predicted, chosen[floor])
        rows.append((name, *score[:3], np.mean(true == predicted), *lead[:3], score.n))
    names = ["model", "mcc", "ci_low", "ci_high", "accuracy", "lead", "lead_low", "lead_high", "n"]
    return pd.DataFrame(rows, columns=names)


def _comparisons(
    true: np.ndarray, chosen: dict[str, np.ndarray], floors: list[str]
) -> pd.DataFrame:
    """Each model's paired lead over each that has a lower MCC."""
    ranked = sorted((n for n in chosen if n not in floors), key=lambda n: -mcc(true, chosen[n]))
    rows = [
        (better, worse, *mcc_difference(true, chosen[better], chosen[worse]))
        for better, worse in combinations(ranked, 2)
    ]
    return pd.DataFrame(rows, columns=["model", "other", "lead", "lead_low", "lead_high", "n"])


def _classes(true: np.ndarray, chosen: dict[str, np.ndarray], labels: np.ndarray) -> pd.DataFrame:
    parts = []
    for name, predicted in chosen.items():
        precision, recall, f1, n = precision_recall_fscore_support(
            true, predicted, labels=np.arange(len(labels)), zero_division=np.nan
        )
        columns = {"precision": precision, "recall": recall, "f1": f1, "n": n.astype(int)}
        parts.append(pd.DataFrame({"model": name, "label": labels, **columns}))
    return pd.concat(parts, ignore_index=True)


def report_of(data: Labelled, predicted: pd.DataFrame, floors: list[str]) -> Report:
    """`predicted` has a column for each model, with "" for a sentence that was not tested."""
    task, tested = data.task, (predicted != "").all(axis=1)
    labels = np.unique(task["label"].to_numpy(str))
    true = np.searchsorted(labels, task.loc[tested, "label"].to_numpy(str))
    chosen = {
        name: np.searchsorted(labels, predicted.loc[tested, name].to_numpy(str))
        for name in predicted
    }
    by_row = predicted.reindex(data.rows["sentence"], fill_value="").set_axis(data.rows.index)
    predictions = data.rows.drop(columns="sentence").join(by_row.astype(str).add_prefix("by "))
    scores, classes = _scores(true, chosen, floors), _classes(true, chosen, labels)
    return Report(_summary(task), scores, classes, predictions, _comparisons(true, chosen, floors))
