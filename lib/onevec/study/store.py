"""A study: its parameters, and steps that run only when no matching result is stored."""

import copy
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

import transformers
from filelock import FileLock, Timeout

from onevec.errors import OnevecError
from onevec.files import replacing, write_json
from onevec.study import project
from onevec.study.params import changed
from onevec.study.provenance import provenance
from onevec.study.results import (
    FORMAT_VERSION,
    RECORD,
    Output,
    Result,
    describe,
    differences,
    digest,
    write_tables,
)
from onevec.study.schema import Params
from onevec.training.runtime import Runtime

UNFINISHED = "unfinished"  # in the published results: steps of a run that is to replace them


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def working_folder() -> Path:
    """JupyterLab starts a kernel beside its notebook; a run should not move with it."""
    return project.ROOT if Path.cwd() == project.NOTEBOOKS else Path.cwd()


def output_folder(params: Params) -> Path:
    return working_folder() / Path(params.output_dir or f"runs/{params.profile}").expanduser()


@contextmanager
def _only_writer(folder: Path, announce: bool = True) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if announce:
            say(f"Waiting for another process, which is computing {folder.parent.name}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _reuse(folder: Path) -> bool:
    """Copy in the published record and tables of a step that the run lacks, if there are any."""
    places = (project.RESULTS / part / folder.parent.name for part in ("steps", UNFINISHED))
    twin = next((p / folder.name for p in places if (p / folder.name / RECORD).exists()), None)
    if twin is None:
        return False
    # Quietly, since the other process is most likely copying too.
    with _only_writer(folder, announce=False):
        if (folder / RECORD).exists() and Result(folder).is_whole():
            return False
        for table in twin.glob("*.csv"):
            with replacing(folder / table.name) as scratch:
                shutil.copy(table, scratch)
        write_json(folder / RECORD, Result(twin).record)
    return True


def _why_not_stored(folder: Path, inputs: dict[str, Any]) -> str:
    records = sorted(folder.parent.glob(f"*/{RECORD}"), key=lambda path: path.stat().st_mtime)
    if not records:
        return "nothing stored"
    if (folder / RECORD).exists():
        return "files missing"
    return "changed: " + ", ".join(differences(Result(records[-1].parent).record["inputs"], inputs))


class Study:
    def __init__(self, params: Params, announce: bool = True) -> None:
        self.params, self.folder, self.announce = params, output_folder(params), announce
        self.seen: dict[Path, tuple[Result, str]] = {}  # each result, and how it came
        self.restoring_seconds: list[float] = []  # a list, which the variants share
        transformers.logging.disable_progress_bar()

    def variant(self, changes: Mapping[str, Any]) -> Self:
        """The same store, under changed parameters."""
        other = copy.copy(self)
        other.params = changed(self.params, changes)
        return other

    @property
    def runtime(self) -> Runtime:
        p = self.params
        return Runtime(p.device, p.precision, p.gradient_checkpointing, p.checkpoint_seconds)

    def step(
        self,
        name: str,
        compute: Callable[..., Output],
        version: int,
        together: bool = False,
        /,
        **inputs: Any,
    ) -> Result:
        """The result of `compute(files, **inputs)`, whose fingerprint is `version` and `inputs`.

        `files` is a folder for what is large or quotes a corpus. It outlives a killed process. With
        `together`, all processes of a distributed run compute the step; else the first to ask does.
        """
        described = describe(inputs) | {"version": version}
        root = project.RESULTS if self.params.published else self.folder
        folder = root / "steps" / name / digest(described)
        if self.params.published:
            if not (folder / RECORD).exists():
                raise OnevecError(
                    f"The published results lack {name} ({_why_not_stored(folder, described)}). "
                    "Use the published parameters, or set `published` to false to compute it."
                )
            return self.note(folder, "published")

        def ensure() -> str:
            return self._ensure(folder, lambda files: compute(files, **inputs), described, together)

        marker = self.folder / "used" / name / folder.name
        if self.params.reuse_published and _reuse(folder):
            result = self.note(folder, "reused")
            result.restore = lambda: self._restore(result, ensure)
        else:
            result = self.note(folder, ensure())
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
        return result

    def _restore(self, reused: Result, ensure: Callable[[], str]) -> None:
        """Compute a reused step after all, because another needs its files."""
        started = self._clock()
        ensure()
        self.restoring_seconds.append(self._clock() - started)
        if Result(reused.folder).identity() != reused.identity():
            raise OnevecError(
                f"{reused.name} was trained again, and its weights differ from the published ones. "
                "Run the same command again, to compute anew what depends on it."
            )

    def _ensure(
        self,
        folder: Path,
        compute: Callable[[Path], Output],
        described: dict[str, Any],
        together: bool,
    ) -> str:
        """Compute the step unless it is stored, and say which."""
        # Processes meet here. Under the lock, one would wait for another that waits for the lock.
        accelerator = self.runtime.accelerator()
        writer = accelerator.is_main_process or not together
        wait = accelerator.wait_for_everyone if together else lambda: None
        with _only_writer(folder) if writer else nullcontext():
            wait()
            stored = (folder / RECORD).exists() and Result(folder).is_whole()
            how = "read back" if stored else f"computed ({_why_not_stored(folder, described)})"
            wait()
            if not stored:
                if writer and self.announce:
                    say(f"{folder.parent.name}: {how.replace('computed', 'computing')}")
                if writer:
                    (folder / RECORD).unlink(missing_ok=True)
                (folder / "files").mkdir(parents=True, exist_ok=True)
                started, made_by = self._clock(), self._provenance()
                output = compute(folder / "files")
                if writer:
                    made_by["seconds"] = round(self._clock() - started, 1)
                    self._store(folder, output, described, made_by)
            wait()
        return how

    def _clock(self) -> float:
        """It stands still while another step is restored."""
        return time.perf_counter() - sum(self.restoring_seconds)

    def _provenance(self) -> dict[str, Any]:
        chosen = {"seed": self.params.seed, "precision": self.runtime.chosen_precision()}
        return chosen | provenance(self.runtime.torch_device())

    def _store(
        self, folder: Path, output: Output, inputs: dict[str, Any], made_by: dict[str, Any]
    ) -> None:
        files = sorted(path.name for path in (folder / "files").iterdir())
        record = {
            "format_version": FORMAT_VERSION,
            "step": folder.parent.name,
            "fingerprint": folder.name,
            "inputs": inputs,
            "weights": output.weights,
            **made_by,
            "summary": output.summary,
            "tables": write_tables(output, folder),
            "files": [name for name in files if name != "training"],
        }
        write_json(folder / RECORD, record)  # last, since it marks the step as done

    def note(self, folder: Path, how: str) -> Result:
        result = Result(folder)
        self.seen.setdefault(folder, (result, how))
        return result

    def used_steps(self) -> list[str]:
        """`name/fingerprint` of each step asked for since `forget_used_steps`."""
        return sorted(f"{path.parent.name}/{path.name}" for path in self.folder.glob("used/*/*"))

    def forget_used_steps(self) -> None:
        shutil.rmtree(self.folder / "used", ignore_errors=True)
