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
from onevec.files import write_json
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


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def working_folder() -> Path:
    """JupyterLab starts a kernel beside its notebook; a run should not move with it."""
    return project.ROOT if Path.cwd() == project.NOTEBOOKS else Path.cwd()


def output_folder(params: Params) -> Path:
    return working_folder() / Path(params.output_dir or f"runs/{params.profile}").expanduser()


@contextmanager
def _only_writer(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another process, which is computing {folder.parent.name}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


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
                    say(f"{name}: {how.replace('computed', 'computing')}")
                if writer:
                    (folder / RECORD).unlink(missing_ok=True)
                (folder / "files").mkdir(parents=True, exist_ok=True)
                started, made_by = time.perf_counter(), self._provenance()
                output = compute(folder / "files", **inputs)
                if writer:
                    self._store(
                        folder,
                        output,
                        described,
                        made_by | {"seconds": round(time.perf_counter() - started, 1)},
                    )
            wait()
        marker = self.folder / "used" / name / folder.name
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
        return self.note(folder, how)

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
