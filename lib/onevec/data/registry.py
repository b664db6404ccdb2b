"""The public files that the study reads: pinned URLs, checksums, and where they are kept."""

import csv
import os
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from onevec.errors import OnevecError
from onevec.files import sha256

TABLE = Path(__file__).with_name("registry.tsv")
BUSY = (429, 500, 502, 503, 504)
RETRY_SECONDS, MAX_WAIT_SECONDS = (2, 8, 30, 60), 120


@dataclass(frozen=True)
class RegisteredFile:
    collection: str
    use: str  # "training" or "evaluation"
    corpus: str  # the two files of a line-aligned corpus share this name
    format: str
    languages: str
    path: str
    member: str  # the file to read inside a zip archive
    sha256: str
    url: str
    licence: str


@cache
def registry() -> tuple[RegisteredFile, ...]:
    with TABLE.open(encoding="utf-8") as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        return tuple(RegisteredFile(**row) for row in rows)


def files_of(collection: str, containing: str = "") -> list[RegisteredFile]:
    return [f for f in registry() if f.collection == collection and containing in f.path]


def collections(use: str) -> list[str]:
    return sorted({file.collection for file in registry() if file.use == use})


def data_folder() -> Path:
    import pooch

    return Path(os.environ.get("ONEVEC_DATA") or pooch.os_cache("onevec")).expanduser()


def _download(file: RegisteredFile, target: Path) -> None:
    import pooch

    for wait in (*RETRY_SECONDS, None):
        try:
            pooch.retrieve(file.url, f"sha256:{file.sha256}", fname=target.name, path=target.parent)
            return
        except OSError as error:
            answer = getattr(error, "response", None)
            if wait is None or answer is None or answer.status_code not in BUSY:
                raise
            asked = answer.headers.get("Retry-After", "")
            time.sleep(min(int(asked), MAX_WAIT_SECONDS) if asked.isdecimal() else wait)


def fetch(file: RegisteredFile) -> Path:
    """The file's local path. It is downloaded unless it is there with the right checksum."""
    target = data_folder() / file.path
    if target.is_file() and sha256(target) == file.sha256:
        return target  # checked here, because pooch wants a folder that it can write to
    state = "has the wrong checksum" if target.exists() else "is missing"
    try:
        _download(file, target)
    except (OSError, ValueError) as error:
        cause = "it came with the wrong checksum" if type(error) is ValueError else error
        raise OnevecError(
            f"{target.name} {state}, and the download failed ({cause}).\n"
            "Run the same command again to go on: what is downloaded and computed stays.\n"
            f"Or get {file.url}\nand save it as {target}\n"
            f"(SHA-256 {file.sha256}), or point ONEVEC_DATA at a folder that has it."
        ) from error
    return target
