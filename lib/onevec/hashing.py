"""Hashes of values, files and folders."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from onevec.files import sha256


def digest(value: Any) -> str:
    return xxh3_64_hexdigest(json.dumps(value, sort_keys=True).encode())


@cache
def _file_hash(path: Path, *version: int) -> str:
    return sha256(path)


def content_of(path: Path, skipped: str = "__pycache__") -> str:
    """The hash of a file, or of a folder without its hidden files, its code and its prose."""
    if path.is_file():
        status = path.stat()
        return _file_hash(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ino)
    parts = (p for p in path.iterdir() if p.name != skipped and p.suffix not in (".py", ".md"))
    return digest({part.name: content_of(part) for part in parts if not part.name.startswith(".")})
