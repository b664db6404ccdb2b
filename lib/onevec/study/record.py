"""The published run: a line of JSON for each result, with the commit that made it."""

import json
from functools import cache
from pathlib import Path
from typing import Any, Self

from xopen import xopen

from onevec.errors import OnevecError
from onevec.models.folder import weights_hash
from onevec.models.location import BUNDLED
from onevec.study import project
from onevec.study.results import ENTRY, Result

FINISHED, UNFINISHED = "record", "unfinished"  # folders of book/results
BUNDLED_TRAINING = BUNDLED / "training"


class Record:
    """Results that are found by their name and settings, whatever today's code is."""

    def __init__(self, entries: list[dict[str, Any]], steps: Path | None = None) -> None:
        self.entries, self._steps = entries, steps
        self._by_call = {(entry["step"], entry["signature"]): entry for entry in entries}

    @classmethod
    def read(cls, *folders: Path) -> Self:
        entries: list[dict[str, Any]] = []
        for path in (path for folder in folders for path in sorted(folder.glob("*.jsonl*"))):
            with xopen(path, "rb", threads=0) as lines:
                entries += map(json.loads, lines)
        return cls(entries)

    @classmethod
    def of_run(cls, folder: Path) -> Self:
        """Its results come with the files that they still have."""
        if not (paths := sorted(folder.glob(f"steps/*/*/{ENTRY}"))):
            raise OnevecError(f"{folder} holds no results. `onevec prepare` makes such a folder.")
        return cls([Result.open(path.parent).as_entry() for path in paths], folder / "steps")

    def get(self, name: str, signature: str) -> Result | None:
        if (entry := self._by_call.get((name, signature))) is None:
            return None
        place = self._steps and self._steps / name / entry["fingerprint"]
        return Result(entry, place if place and (place / "files").exists() else None)

    def named(self, name: str) -> list[Result]:
        return [Result(entry) for entry in self.entries if entry["step"] == name]


@cache
def published_record(unfinished: bool = False) -> Record:
    """With `unfinished`, also the results of a run that is under way."""
    if not project.IN_CHECKOUT:
        raise OnevecError(
            "The published record is in a checkout of onevec, and not in its package."
        )
    return Record.read(project.RESULTS / FINISHED, *[project.RESULTS / UNFINISHED] * unfinished)


def bundled_result() -> Result:
    """The training of the model that ships with onevec."""
    result = Result.open(BUNDLED_TRAINING)
    if weights_hash(BUNDLED) != result.entry["weights"]:
        raise OnevecError(f"The weights in {BUNDLED} have been changed. Install onevec again.")
    result.origin, result.model_folder = "bundled", BUNDLED
    return result
