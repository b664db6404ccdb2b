"""Recorded figures that no notebook computes: benchmarks, and the papers' own."""

from typing import Any

import pandas as pd

from onevec.files import read_json
from onevec.places import MEASUREMENTS
from onevec.study.project import RESULTS


def benchmark(name: str) -> dict[str, Any]:
    """The saved output of `onevec bench --json`."""
    return read_json(MEASUREMENTS / f"{name}.json")


def papers() -> pd.DataFrame:
    return pd.read_csv(RESULTS / "papers.csv")
