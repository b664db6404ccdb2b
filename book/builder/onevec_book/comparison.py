"""Runs side by side: the parameters that differ, their scores, and their training curves."""

from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import pandas as pd

from onevec import ownership
from onevec.data.csv_files import csv_text, flat
from onevec.errors import OnevecError
from onevec.evaluation.scores import SCORE_COLUMNS
from onevec.files import read_json
from onevec.study import params, plots, project, style
from onevec.study.record import Record, bundled_result, published_record
from onevec.study.results import Result
from onevec.study.runner import scores_in


class Comparison(NamedTuple):
    parameters: pd.DataFrame  # a row for each that differs, and a column for each run
    scores: pd.DataFrame  # likewise, for each score
    curves: Any  # a matplotlib figure

    def __str__(self) -> str:
        scores = self.scores.to_string(float_format="%.3f") if len(self.scores) else "No scores."
        differing = self.parameters.to_string() if len(self.parameters) else "No parameter differs."
        return f"{differing}\n\n{scores}"

    def save(self, folder: Path) -> None:
        ownership.claim(folder)
        with ownership.writing(folder, "tables/scores.csv") as scratch:
            scratch.write_text(csv_text(flat(self.scores)), "utf-8", newline="")
        with ownership.writing(folder, "figures/curves.png") as scratch:
            self.curves.savefig(scratch, format="png", dpi=150)


def _opened(folder: Path) -> tuple[dict[str, Any], list[Result]]:
    """What the last execution of each chapter was given, and what it used."""
    if not (listings := [*map(read_json, sorted(folder.glob("chapters/*.json")))]):
        raise OnevecError(f"No chapter has run to its end in {folder}.")
    changes = {name: value for each in listings for name, value in each["params"].items()}
    cache = folder if (folder / "steps").exists() else folder.with_name(changes["profile"])
    record = published_record(unfinished=True) if project.IN_CHECKOUT else Record([])
    used = dict.fromkeys(
        tuple(each.values()) for listing in listings for each in listing["results"]
    )
    results = []
    for name, key, signature in used:
        if (place := cache / "steps" / name / key).exists():
            results.append(Result.open(place))
        elif found := record.get(name, signature) or (
            bundled_result().key == key and bundled_result()
        ):
            results.append(found)
    return params.values_of(changes), results


def _curves(runs: dict[str, list[Result]]) -> Any:
    """A panel for each model that a run has trained once, and that differs between the runs."""
    panels: dict[str, dict[str, Result]] = {}
    for label, results in runs.items():
        names = [result.name for result in results]
        for result in results:
            if "epochs" in result and names.count(result.name) == 1:
                panels.setdefault(result.name, {})[label] = result
    differing = {n: each for n, each in panels.items() if len({r.key for r in each.values()}) > 1}
    shown = differing or panels
    with plt.rc_context():
        style.apply()
        for axis, name in zip(plots.panels(len(shown) or 1, 3, height=2.6), shown, strict=False):
            for label, result in shown[name].items():
                dev = result["history"].query("split == 'dev'")
                watched = "reconstruction" if "reconstruction" in dev else "retrieval_error"
                look = {"color": style.PALETTE[list(runs).index(label) % len(style.PALETTE)]}
                axis.plot(dev["step"], dev[watched], "o-", label=label, markersize=4, **look)
            axis.set(title=name, xlabel="step", ylabel=f"dev {plots.LABELS[watched]}")
        plots.shared_legend()
        return plt.gcf()


def compare(*folders: str | Path) -> Comparison:
    """Each run needs only the chapters that it has executed."""
    labels = [Path(folder).name for folder in folders]
    labels = labels if len(set(labels)) == len(labels) else [*map(str, folders)]
    places = (project.working_folder() / Path(folder).expanduser() for folder in folders)
    runs = dict(zip(labels, map(_opened, places), strict=True))
    values = pd.DataFrame({label: pd.Series(each).map(str) for label, (each, _) in runs.items()})
    scores = pd.concat(
        {label: scores_in(found) for label, (_, found) in runs.items()}, names=["run"]
    )
    wide = scores.pivot_table("value", SCORE_COLUMNS[:5], "run").reindex(columns=labels)
    curves = _curves({label: found for label, (_, found) in runs.items()})
    return Comparison(values[values.nunique(axis=1) > 1], wide, curves)
