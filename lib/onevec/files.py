"""Writing files so that a killed process never leaves half of one, and nothing else is lost."""

import errno
import glob
import hashlib
import json
import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import Any
from zlib import crc32

import psutil
from filelock import FileLock, Timeout

from onevec.errors import OnevecError

_CLUTTER = {".DS_Store", "Thumbs.db", ".ipynb_checkpoints", "lost+found", ".lock"}


def _host() -> int:
    """A process number means nothing on a cluster's other nodes."""
    return crc32(platform.node().encode())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _leftovers(path: Path, kind: str) -> list[Path]:
    """What writers on this machine left beside `path` when they were killed."""
    found = path.parent.glob(f".{glob.escape(path.name)}.{_host()}-*-*.{kind}")
    return [each for each in found if not psutil.pid_exists(int(each.stem.split("-")[-2]))]


def recover(path: Path) -> None:
    """Put back a folder whose writer was killed after moving it aside."""
    for previous in _leftovers(path, "previous"):
        with suppress(OSError):  # another process has come first
            _remove(previous) if path.exists() else previous.rename(path)


def _swap(scratch: Path, path: Path) -> None:
    """No system call replaces a folder, so the old one waits aside until the new is in place."""
    previous = scratch.with_suffix(".previous")
    try:
        while scratch.exists():
            with suppress(FileNotFoundError):
                path.rename(previous)
            try:
                scratch.rename(path)
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST) and not path.exists():
                    raise
                _remove(previous)  # another writer's folder has just arrived
    finally:
        # After a success, `path` may be absent only because the next writer has moved it aside.
        if scratch.exists() and previous.exists() and not path.exists():
            previous.rename(path)
        _remove(previous)


def _keep_permissions(old: Path, new: Path) -> None:
    with suppress(OSError):  # there is no such old file, or the file system has no permissions
        shutil.copymode(old, new)
        shutil.chown(new, group=old.stat().st_gid) if hasattr(os, "chown") else None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which takes `path`'s place on success.

    What it replaces keeps its permissions. A link stays, and its target is replaced.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    recover(path)
    for stale in _leftovers(path, "partial"):
        with suppress(FileNotFoundError):
            _remove(stale)
    scratch = path.with_name(f".{path.name}.{_host()}-{os.getpid()}-{token_hex(4)}.partial")
    try:
        if path.is_file():
            scratch.touch(0o600)  # the old file may be private
        yield scratch
        for file in filter(Path.is_file, [scratch, *scratch.rglob("*")]):
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        for part in [*scratch.rglob("*"), scratch]:
            _keep_permissions(path / part.relative_to(scratch), part)
        _swap(scratch, path) if scratch.is_dir() else scratch.replace(path)
    finally:
        _remove(scratch)


def contents(folder: Path) -> list[str]:
    """The names in a folder that is to be written, without what systems and editors leave."""
    if file := next(filter(Path.is_file, (folder, *folder.parents)), None):
        raise OnevecError(f"{file} is a file, and the output is a folder.")
    return sorted({path.name for path in folder.iterdir()} - _CLUTTER) if folder.exists() else []


def check_replaces_only(path: Path, *openings: bytes) -> None:
    """Refuse an output file that exists, unless it is empty or starts as onevec's own do."""
    if path.exists():
        if not path.is_file():
            raise OnevecError(f"{path} is not a file. Choose another output.")
        with path.open("rb") as file:
            start = file.read(max(map(len, openings)))
        if start and not start.startswith(openings):
            raise OnevecError(
                f"{path} exists, and is no earlier output of this kind. Choose another output, "
                "or delete it."
            )


def stamp(folder: Path) -> set[tuple[Path, int, int, int]]:
    """Changes when any file of the folder is written or replaced."""
    found = set()
    with suppress(OSError):  # it is being replaced right now
        for path in filter(Path.is_file, folder.rglob("*")):
            status = path.stat()
            found.add((path, status.st_ino, status.st_size, status.st_mtime_ns))
    return found


@contextmanager
def only_run(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", blocking=False):
            yield
    except Timeout:
        raise OnevecError(
            f"Another run is using {folder}. Wait for it, or choose another --output."
        ) from None


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8-sig"))


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
