"""`@stored` runs a function only if nothing with the same key is stored."""

import functools
import inspect
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from onevec.data.csv_files import csv_text, flat, text_columns, write_table
from onevec.errors import OnevecError
from onevec.files import write_json
from onevec.hashing import content_of, digest
from onevec.models.folder import weights_hash
from onevec.study.keys import Call
from onevec.study.provenance import provenance
from onevec.study.record import Record, bundled_result
from onevec.study.results import ENTRY, FORMAT_VERSION, Result
from onevec.training.runtime import Runtime

WORK = "training"  # in a result's files: checkpoints and logs, which are no part of its content
TIMINGS = ["seconds", "gpu_memory_gb", "gpu_utilisation"]  # columns that are none either

_files: ContextVar[Path | None] = ContextVar("files", default=None)


@dataclass
class Store:
    folder: Path  # the run's
    cache: Path
    runtime: Runtime
    records: list[Record] = field(default_factory=list)  # read before anything is computed
    record_only: bool = False
    used: dict[tuple[str, str], Result] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # the user's own that were read

    def note(self, result: Result) -> Result:
        self.used.setdefault((result.name, result.signature), result)
        return result

    def recorded(self, name: str, signature: str) -> Result | None:
        return next(filter(None, (record.get(name, signature) for record in self.records)), None)

    def stands(self, recorded: Result, inputs: list[Result]) -> bool:
        """Unless its files were asked for, or an input has come out otherwise here."""
        then = (self.recorded(given.name, given.signature) or given for given in inputs)
        same = all(old.content == new.content for old, new in zip(then, inputs, strict=True))
        return same and not (self.cache / recorded.name / f".{recorded.signature}").exists()

    def find(self, reference: dict[str, str]) -> Result:
        name, key, signature = reference.values()
        if (found := _whole(self.cache / name / key) or self.recorded(name, signature)) is None:
            found = bundled_result()
            if found.key != key:
                raise FileNotFoundError(f"{self.cache / name / key} is gone.")
        found.signature = signature
        return found


_current: list[Store] = []


def use(store: Store) -> None:
    _current[:] = [store]


def current() -> Store:
    if not _current:
        raise OnevecError("No chapter has started. Run the notebook's first cells.")
    return _current[0]


def is_computing() -> bool:
    return _files.get() is not None


def files() -> Path:
    """In a stored function: its folder for what is large or quotes a corpus. It outlives a kill."""
    if (folder := _files.get()) is None:
        raise OnevecError("`files()` works only inside a stored function.")
    return folder


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _differences(before: Any, after: Any, name: str = "") -> list[str]:
    """The dotted names of what differs between two descriptions."""
    if isinstance(before, dict) and isinstance(after, dict):
        parts = ((key, before.get(key), after.get(key)) for key in sorted(before | after))
        return [d for key, old, new in parts for d in _differences(old, new, f"{name}.{key}")]
    return [] if before == after else [name.strip(".")]


def _why_not(others: list[Result], call: Call, parts: bool = True) -> str:
    """How a call differs from the nearest of the results that have its name."""
    if not others:
        return "nothing stored"
    changes = [
        _differences(other.entry["inputs"], call.settings)
        + (_differences(other.entry.get("parts", {}), call.parts) if parts else [])
        for other in others
    ]
    fewest: list[str] = min(changes, key=len)
    return "changed: " + (", ".join(fewest) or ("files" if parts else "an input"))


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


def _whole(folder: Path) -> Result | None:
    found = Result.open(folder) if (folder / ENTRY).exists() else None
    return found if found and found.is_whole() else None


class Stored:
    def __init__(self, function: Callable[..., Any], name: str, all_processes: bool) -> None:
        functools.update_wrapper(self, function)
        self.function, self.name, self.all_processes = function, name, all_processes

    def _prepare(self, *args: Any, **kwargs: Any) -> tuple[str, Call]:
        bound = inspect.signature(self.function).bind(*args, **kwargs)
        bound.apply_defaults()
        name = self.name.format(**bound.arguments)
        if not name or name.startswith(".") or set(name) & set('/\\:*?"<>|'):
            raise OnevecError(f"{name!r} cannot name a result, since it cannot name a folder.")
        training = {"runtime": current().runtime} if self.all_processes else {}
        return name, Call(self.function, training | bound.arguments)

    def bundled(self, *args: Any, **kwargs: Any) -> Result | None:
        """The training of the model that ships with onevec, if it had these settings and code."""
        result, (_, call) = bundled_result(), self._prepare(*args, **kwargs)
        same_code = current().record_only or result.entry["source"] == call.source
        return current().note(result) if same_code and result.signature == call.signature else None

    def __call__(self, *args: Any, **kwargs: Any) -> Result:
        store, (name, call) = current(), self._prepare(*args, **kwargs)
        store.files |= call.files
        result = store.recorded(name, call.signature)
        if result and not store.record_only and not store.stands(result, call.inputs):
            result = None
        if store.record_only and result is None:
            others = store.records[0].named(name)
            raise OnevecError(
                f"The published record lacks {name} ({_why_not(others, call, parts=False)}). Use "
                "the published notebooks and parameters, or set `published` to false to compute it."
            )
        if not store.record_only:
            folder, run = (
                store.cache / name / call.key,
                functools.partial(self.function, *args, **kwargs),
            )
            compute = functools.partial(self._compute, store, folder, call, run)
            if result is None or _whole(folder):
                result = compute()
            else:
                result.compute = functools.partial(files_of, result, compute)
        assert result is not None
        result.signature, result.source = call.signature, call.source
        return store.note(result)

    def _compute(self, store: Store, folder: Path, call: Call, run: Callable[[], Any]) -> Result:
        # Processes meet here. Under the lock, one would wait for another that waits for the lock.
        accelerator = store.runtime.accelerator()
        writer = accelerator.is_main_process or not self.all_processes
        wait = accelerator.wait_for_everyone if self.all_processes else lambda: None
        with _only_writer(folder) if writer else nullcontext():
            wait()
            found = _whole(folder)
            wait()
            if found:
                return found
            for given in call.inputs:
                if given.entry["files"]:
                    _ = given.files  # computes a recorded input now, so that its time is its own
            if writer:
                others = [Result.open(path.parent) for path in folder.parent.glob(f"*/{ENTRY}")]
                say(f"{folder.parent.name}: computing ({_why_not(others, call)})")
                (folder / ENTRY).unlink(missing_ok=True)
            (folder / "files").mkdir(parents=True, exist_ok=True)
            started, outer = time.perf_counter(), _files.set(folder / "files")
            try:
                returned = run()
            finally:
                _files.reset(outer)
            if writer:
                self._write(folder, call, returned, store.runtime, time.perf_counter() - started)
            wait()
        result = Result.open(folder)
        result.origin = "computed"
        return result

    def _write(
        self, folder: Path, call: Call, returned: Any, runtime: Runtime, seconds: float
    ) -> None:
        tables, values = _tables_and_values(self.function.__name__, returned)
        for name, table in tables.items():
            write_table(table, folder / f"{name}.csv")
        untimed = {n: csv_text(t.drop(columns=TIMINGS, errors="ignore")) for n, t in tables.items()}
        trained = next((given for given in call.inputs if given.entry["weights"]), None)
        weights = trained.entry["weights"] if trained else ""
        model = folder / "files" / "model"
        entry = {
            "format_version": FORMAT_VERSION,
            "step": folder.parent.name,
            "function": self.function.__name__,
            "fingerprint": call.key,
            "signature": call.signature,
            "content": digest([values, untimed, content_of(folder / "files", skipped=WORK)]),
            "inputs": call.settings,
            "parts": call.parts,
            "source": call.source,
            "weights": weights_hash(model) if model.is_dir() else weights,
            "seed": values.get("seed", trained.seed if trained else None),
            "precision": runtime.chosen_precision(),
            **provenance(runtime.torch_device()),
            "seconds": round(seconds, 1),
            "summary": values,
            "tables": {name: text_columns(table) for name, table in tables.items()},
            "files": sorted(p.name for p in (folder / "files").glob("[!.]*") if p.name != WORK),
        }
        write_json(folder / ENTRY, entry)  # last, since it marks the result as done


def _tables_and_values(function: str, returned: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        tables = {n: flat(t) for n, t in returned.items() if isinstance(t, pd.DataFrame)}
        rest = {name: value for name, value in returned.items() if name not in tables}
        return tables, json.loads(json.dumps(rest, default=lambda number: number.tolist()))
    except (AttributeError, TypeError) as error:
        raise OnevecError(
            f"`{function}` must return a dict of tables, numbers and text. "
            "Save anything else into `files()`."
        ) from error


def mark_wanted(recorded: Result) -> None:
    (current().cache / recorded.name).mkdir(parents=True, exist_ok=True)
    (current().cache / recorded.name / f".{recorded.signature}").touch()


def files_of(recorded: Result, compute: Callable[[], Result | None]) -> Path:
    if (fresh := compute()) is None or fresh.content != recorded.content:
        raise OnevecError(
            f"{recorded.name} was computed again for its files, and differs from the recorded one. "
            "Run the same command again, to compute anew what depends on it."
        )
    return fresh.files.parent


def stored(name: str, all_processes: bool = False) -> Callable[[Callable[..., Any]], Stored]:
    """Store what a function returns, under `name` with the arguments filled into its braces.

    With `all_processes`, every process of a distributed run calls it; else the first to ask does.
    """
    return lambda function: Stored(function, name, all_processes)
