"""The published run: a line of JSON for each result, with the commit that made it."""

import json
from pathlib import Path
from typing import Any

from xopen import xopen

from onevec.errors import OnevecError
from onevec.models.folder import weights_hash
from onevec.models.location import BUNDLED
from onevec.study import project
from onevec.study.results import Result

FINISHED, UNFINISHED = "record", "unfinished"  # folders of book/results
BUNDLED_TRAINING = BUNDLED / "training"


class Record:
    def __init__(self, *folders: Path) -> None:
        self.entries: list[dict[str, Any]] = []
        for path in (path for folder in folders for path in sorted(folder.glob("*.jsonl*"))):
            with xopen(path, "rb", threads=0) as lines:
                self.entries += map(json.loads, lines)
        self._by_hash = {e[part]: e for e in self.entries for part in ("signature", "fingerprint")}

    def get(self, signature_or_key: str) -> Result | None:
        entry = self._by_hash.get(signature_or_key)
        return Result(entry) if entry else None

    def named(self, name: str) -> list[Result]:
        return [Result(entry) for entry in self.entries if entry["step"] == name]


def published_record(unfinished: bool = False) -> Record:
    """With `unfinished`, also the results of a run that is under way."""
    if not project.IN_CHECKOUT:
        raise OnevecError(
            "The published record is in a checkout of onevec, and not in its package."
        )
    return Record(project.RESULTS / FINISHED, *[project.RESULTS / UNFINISHED] * unfinished)


def bundled_result() -> Result:
    """The training of the model that ships with onevec."""
    result = Result.open(BUNDLED_TRAINING)
    if weights_hash(BUNDLED) != result.entry["weights"]:
        raise OnevecError(f"The weights in {BUNDLED} have been changed. Install onevec again.")
    result.origin, result.model_folder = "bundled", BUNDLED
    return result
