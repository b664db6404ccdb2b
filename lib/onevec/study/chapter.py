"""A notebook as a chapter: its parameters, what it hands on, and what it asks of the others."""

import linecache
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import transformers

from onevec import ownership
from onevec.errors import OnevecError, TruncationWarning
from onevec.hashing import digest
from onevec.study import cells, params, show, store, style
from onevec.study.kinds import RunSettings
from onevec.study.record import published_record
from onevec.training.runtime import Runtime

_STATE = "_onevec"  # in a notebook's globals


@dataclass
class _Notebook:
    defaults: dict[str, Any]
    names_before: set[str] | None  # what is new after these, papermill has injected
    given: dict[str, Any]


_running: list[dict[str, Any]] = []  # the parameters of this chapter, and of those that it asked
_handed: dict[tuple[str, str], Any] = {}  # by name and parameters
_handed_here: dict[tuple[str, str], Any] = {}  # the running notebook's, which may be unsaved
_saved_at: list[int] = []


def _run_settings(resolved: Mapping[str, Any]) -> RunSettings:
    values = params.read_params(resolved["profile"]) | dict(resolved)
    return RunSettings(
        **{name: values[name] for name in RunSettings.model_fields if name in values}
    )


def _runtime(resolved: Mapping[str, Any]) -> Runtime:
    return Runtime(**_run_settings(resolved).model_dump(include={f.name for f in fields(Runtime)}))


def open_run(resolved: dict[str, Any]) -> Runtime:
    """Let `stored` and `result` work under these parameters. A notebook's `start` calls it."""
    settings, runtime = _run_settings(resolved), _runtime(resolved)
    recorded = settings.published or settings.reuse_published
    record = published_record(unfinished=not settings.published) if recorded else None
    ownership.claim(folder := params.output_folder(resolved))
    store.use(store.Store(folder, runtime, record, settings.published))
    transformers.logging.disable_progress_bar()
    _running[:] = [resolved]
    _handed.clear()
    _handed_here.clear()
    return runtime


def set_defaults(namespace: dict[str, Any]) -> None:
    """End a parameter cell. Its names are gone until `start`, so that injected ones stand out."""
    names = params.known_names()
    defaults = {name: namespace.pop(name) for name in list(namespace) if name in names}
    namespace[_STATE] = _Notebook(defaults, set(namespace), {})


def start(namespace: dict[str, Any]) -> Runtime:
    """Check the parameters, and give each its value under the profile."""
    notebook: _Notebook = namespace[_STATE]
    if notebook.names_before is not None:
        new = [name for name in namespace if name not in notebook.names_before]
        notebook.given = {name: namespace.pop(name) for name in new if not name.startswith("_")}
        notebook.names_before = None
    if store.is_quiet():
        resolved = _running[-1] = params.resolve({}, notebook.defaults) | _running[-1]
    else:
        resolved = params.resolve(notebook.given, notebook.defaults)
    cell = params.flattened(notebook.defaults)
    values = cell | params.read_params(resolved["profile"]) | resolved
    typed = params.typed({name: values[name] for name in cell})
    for name, default in notebook.defaults.items():
        if params.is_mapping(name):
            namespace[name] = {key: typed[params.field_name(name, key)] for key in default}
        else:
            namespace[name] = typed[name]
    if store.is_quiet():
        return _runtime(resolved)
    runtime = open_run(resolved)
    style.apply()
    # Some test sets hold whole paragraphs, and every model cuts them at its own limit.
    warnings.simplefilter("ignore", TruncationWarning)
    show.opening(resolved, {name: values[name] for name in cell})
    return runtime


def hand_on(**results: Any) -> None:
    """Offer these to the other chapters, under the names of the arguments."""
    if store.is_quiet():
        _handed.update({(name, store.asked[-1][1]): value for name, value in results.items()})
    else:
        parameters = digest(_running[0])
        _handed_here.update({(name, parameters): value for name, value in results.items()})


def run_cells(notebook: Path, last: int, resolved: dict[str, Any], name: str) -> dict[str, Any]:
    """Run the cells that code cell `last` needs, showing nothing, and return their globals."""
    request = name, digest(resolved)
    if request in store.asked:
        raise OnevecError(f"{name!r} depends on itself: {' → '.join(n for n, _ in store.asked)}.")
    namespace: dict[str, Any] = {"__name__": "__main__"}
    store.asked.append(request)
    _running.append(resolved)
    try:
        for cell in cells.needed_cells(cells.code_cells(notebook), last):
            source = cell.python()
            file = f"<{notebook.name}, cell {digest(source)[:6]}>"
            linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
            exec(compile(source, file, "exec"), namespace)
    finally:
        store.asked.pop()
        _running.pop()
    return namespace


def result(name: str, /, **changes: Any) -> Any:
    """What another chapter hands on, under this one's parameters and these `changes`.

    The cells that lead to it run as they are saved. What they stored before is read back.
    """
    store.current()
    if store.is_computing():
        raise OnevecError("Call `result` outside a stored function, and pass in what it gives.")
    saved_at = [notebook.stat().st_mtime_ns for notebook in cells.notebooks()]
    if saved_at != _saved_at and not store.is_quiet():
        _saved_at[:] = saved_at
        _handed.clear()
    resolved = _running[-1] | params.checked(changes)
    request = name, digest(resolved)
    if request in _handed_here:
        return _handed_here[request]
    if request not in _handed:
        run_cells(*cells.find_handed_on(name), resolved, name)
    return _handed[request]
