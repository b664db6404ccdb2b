"""Comparing classifiers by their stored predictions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from onevec.evaluation.intervals import mcc, mcc_difference
from onevec.study.results import Result


def predictions(result: Result) -> pd.DataFrame:
    """For each task and language, the arrays `label` and `predicted`."""
    table = result["predictions"].set_index(["task", "language", "column"])["values"]
    wide = table.unstack().reindex(table.index.droplevel("column").unique())
    return wide.map(lambda values: np.array(values.split(), int))


def effects(first: Sequence[Result], second: Sequence[Result]) -> pd.DataFrame:
    """`first`'s MCC less `second`'s on each task. Each side has a result for each seed.

    An effect counts only if every seed has its sign, and the interval of their mean leaves out 0.
    """
    return paired(*([predictions(result) for result in side] for side in (first, second)))


def paired(*sides: list[pd.DataFrame]) -> pd.DataFrame:
    """`effects`, from two sides' `predictions`."""
    rows = []
    for cell, labels in sides[0][0]["label"].items():
        ours, theirs = (np.stack([t.loc[cell, "predicted"] for t in side], 1) for side in sides)
        score = mcc_difference(labels, ours, theirs)
        seeds = [mcc(labels, a) - mcc(labels, b) for a, b in zip(ours.T, theirs.T, strict=True)]
        higher, lower = min(*seeds, score.ci_low) > 0, max(*seeds, score.ci_high) < 0
        verdict = "higher" if higher else "lower" if lower else "unclear"
        by_seed = " ".join(f"{difference:+.2f}" for difference in seeds)
        rows.append([*cell, *score, by_seed, verdict])
    columns = ["task", "language", *score._fields, "by_seed", "verdict"]
    return pd.DataFrame(rows, columns=columns)


def verdict(table: pd.DataFrame, first: str, second: str) -> str:
    counts = table["verdict"].value_counts()
    return (
        f"Of {len(table)} comparisons, {first} is ahead of {second} in {counts.get('higher', 0)} "
        f"and behind in {counts.get('lower', 0)}. The rest cannot be told apart."
    )
