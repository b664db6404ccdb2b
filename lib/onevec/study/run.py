"""A run is a folder of named results. One chapter saves them, and later ones load what is there."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from onevec import ownership
from onevec.errors import OnevecError, nearest
from onevec.evaluation.models import Trained
from onevec.files import read_json, replacing, write_json
from onevec.hashing import content_of, digest
from onevec.models.folder import check_replaceable
from onevec.study import notebooks, params, project, show, stamps, store
from onevec.study.execution import execute
from onevec.study.keys import library_hash
from onevec.study.kinds import RunSettings
from onevec.study.record import Record, published_record
from onevec.study.results import Result
from onevec.study.values import from_json, to_json
from onevec.training.runtime import Runtime

EDITED = "it was saved since it last ran"


@dataclass
class _Visit:
    """The running notebook's part in its run."""

    resolved: dict[str, Any]
    folder: Path
    chapter: str
    edits: dict[str, Any]  # typed into its parameter cell, or into those of its parents
    parents: dict[str, str] = field(default_factory=dict)  # what it has loaded, with their hashes

    def path(self, name: str) -> Path:
        return self.folder / "results" / f"{name}.json"

    def settings_hash(self) -> str:
        values = params.values_of(self.resolved)
        kept = {name: values[name] for name in values if name not in params.LOCAL}
        return digest([kept, library_hash(), values["published"]])


_visit: list[_Visit] = []


def open_run(resolved: dict[str, Any], chapter: str = "", **edits: Any) -> Runtime:
    """Let `stored`, `save` and `load` work under these parameters."""
    settings = RunSettings.of(params.values_of(resolved))
    records = []
    if settings.published or settings.reuse_published:
        records.append(published_record(unfinished=not settings.published))
        stamps.check(chapter)
    folder, cache = params.folders(resolved)
    for each in (folder, cache.parent):
        ownership.claim(each)
    if settings.prepared:
        records.append(Record.of_run(project.working_folder() / settings.prepared))
    store.use(store.Store(folder, cache, settings.runtime(), records, settings.published))
    _visit[:] = [_Visit(resolved, folder, chapter, edits)]
    return store.current().runtime


def _current() -> _Visit:
    store.current()
    if store.is_computing():
        raise OnevecError("Use `run` outside a stored function, and pass in what it gives.")
    return _visit[0]


def _write(name: str, value: Any) -> None:
    ownership.note_written(_current().folder, name)
    write_json(_current().folder / name, value)


def _code_hash(chapter: str) -> str:
    path = project.NOTEBOOKS / f"{chapter}.ipynb"
    return notebooks.code_hash(path) if path.exists() else ""


def save(name: str, value: Any) -> None:
    """Leave data for later chapters. The last save under a name wins."""
    visit, data = _current(), to_json(value)
    saved = {
        "chapter": visit.chapter,
        "code": _code_hash(visit.chapter),
        "settings": visit.settings_hash(),
        "files": store.current().files,
        "parents": {parent: hashed for parent, hashed in visit.parents.items() if parent != name},
        "edits": visit.edits,
        "hash": digest([data, visit.edits]),
        "value": data,
    }
    _write(f"results/{name}.json", saved)


def _why_outdated(name: str, known: dict[str, str]) -> str:
    visit = _current()
    if not visit.path(name).exists():
        return f"{name} is missing"
    saved = read_json(visit.path(name))
    if saved["settings"] != visit.settings_hash():
        return "the parameters or the library have changed"
    for path, content in saved["files"].items():
        if not Path(path).exists() or content_of(Path(path)) != content:
            return f"{Path(path).name} has changed"
    for parent, hashed in saved["parents"].items():
        if _refreshed(parent, known) != hashed:
            return f"{parent} was replaced since it last ran"
    try:
        from_json(saved["value"], store.current().find)
    except OSError:
        return "its stored results were deleted"
    return EDITED if saved["code"] != _code_hash(saved["chapter"]) else ""


def _execute(notebook: Path, reason: str) -> None:
    visit = _visit[0]
    store.say(f"Executing {notebook.name}: {reason}.")
    ownership.note_written(visit.folder, f"notebooks/{notebook.name}")
    execute(notebook, visit.resolved, visit.folder / "notebooks" / notebook.name)


def _renew(name: str, maker: Path, reason: str, known: dict[str, str]) -> None:
    try:
        _execute(maker, reason)
    except OnevecError as error:
        if _why_outdated(name, known) not in ("", EDITED):
            raise
        # A broken scratch cell must not stop every later chapter.
        store.say(f"{error}\nGoing on with {name} from the last run of its cell.")
    else:
        if _why_outdated(name, known):
            raise OnevecError(f"{maker.name} ran to its end, and did not save {name!r}.")


def _refreshed(name: str, known: dict[str, str]) -> str:
    """The hash of a result, once it is up to date. `known` has those that were checked."""
    visit = _current()
    if name not in known and _why_outdated(name, known):
        makers = notebooks.makers()
        if name not in makers:
            raise OnevecError(f"No chapter saves {name!r}. Did you mean {nearest(name, makers)!r}?")
        maker = makers[name]
        if visit.chapter and maker.stem >= visit.chapter:
            raise OnevecError(f"{name!r} is from {maker.stem}. A chapter loads only earlier ones.")
        for needed in notebooks.named_in(maker, "load"):  # first, so that no kernels pile up
            _refreshed(needed, known)
        with FileLock(visit.folder / f".{maker.stem}.lock"):
            if reason := _why_outdated(name, known):  # unless another process has just done it
                _renew(name, maker, reason, known)
    return known.setdefault(name, read_json(visit.path(name))["hash"])


def load(name: str) -> Any:
    """What was last saved under this name. If it is missing or outdated, its notebook runs."""
    visit = _current()
    visit.parents[name] = _refreshed(name, {})
    saved = read_json(visit.path(name))
    visit.edits = saved["edits"] | visit.edits
    if visit.chapter:
        edits = params.in_words(saved["edits"])
        show.note(
            f"This starts from {name}, of {saved['chapter']}{f', with {edits}' * bool(edits)}."
        )
    return from_json(saved["value"], _found)


def _found(reference: dict[str, str]) -> Result:
    result = store.current().find(reference)
    if result.folder is None and not store.current().record_only:
        result.compute = partial(_compute_again, result)
    return store.current().note(result)


def _compute_again(recorded: Result) -> Path:
    """The record has no weights or text, so the first chapter that used them makes them anew."""
    visit, cache = _visit[0], store.current().cache
    store.mark_wanted(recorded)
    for path in sorted(visit.folder.glob("chapters/*.json")):
        if any(each["signature"] == recorded.signature for each in read_json(path)["results"]):
            _execute(notebooks.find_chapter(path.stem), f"{recorded.name} is needed with its files")
            break
    fresh = Record.of_run(cache.parent).get(recorded.name, recorded.signature)
    return store.files_of(recorded, lambda: fresh)


def _link_or_copy(source: str, target: str) -> None:
    with suppress(OSError):
        return os.link(source, target)
    shutil.copy2(source, target)


def keep_model(model: Trained) -> None:
    """Put a model into the run's folder under its name, and say how to open it."""
    folder = _current().folder / "models" / model.name
    if model.result.has_model and store.current().runtime.accelerator().is_main_process:
        check_replaceable(folder)
        with replacing(folder) as scratch:
            shutil.copytree(model.result.model, scratch, copy_function=_link_or_copy)
    if store.current().record_only:
        folder = Path("runs", _current().resolved["profile"], "models", model.name)
    elif folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    show.note(f'After a run, onevec.load("{folder.as_posix()}") opens this model.')


def finish() -> None:
    """It ends every chapter: a count for the reader, and the list of its results for the run."""
    visit, used = _current(), store.current().used.values()
    changes = params.naming(visit.resolved) | visit.edits
    listing = {"params": changes, "results": [result.reference() for result in used]}
    _write(f"chapters/{visit.chapter}.json", listing)
    origins = [result.origin for result in used]
    counts = ", ".join(f"{origins.count(origin)} {origin}" for origin in sorted(set(origins)))
    show.note(f"Results behind this page: {counts or 'none'}.")
