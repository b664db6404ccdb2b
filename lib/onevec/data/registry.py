"""The public files that the study reads: pinned URLs, checksums, and where they are kept."""

import csv
import os
import shutil
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from onevec.errors import OnevecError
from onevec.files import replacing, sha256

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


def _is_passing(error: OSError) -> bool:
    """A busy server or a dropped connection. Offline, none is made, and waiting would not help."""
    from requests import exceptions
    from urllib3.exceptions import ProtocolError, ReadTimeoutError, SSLError

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return error.response.status_code in BUSY
    causes = ProtocolError, ReadTimeoutError, SSLError
    return any(isinstance(cause, causes) for cause in error.args)


def _download(file: RegisteredFile, folder: str) -> Path:
    import pooch

    waits = iter(RETRY_SECONDS)
    while True:
        try:
            return Path(pooch.retrieve(file.url, f"sha256:{file.sha256}", "file", folder))
        except OSError as error:
            if not _is_passing(error) or (wait := next(waits, None)) is None:
                raise
            answer = getattr(error, "response", None)
            asked = "" if answer is None else answer.headers.get("Retry-After", "")
            time.sleep(min(int(asked), MAX_WAIT_SECONDS) if asked.isdecimal() else wait)


def _install(file: RegisteredFile, target: Path) -> None:
    with replacing(target) as scratch, TemporaryDirectory(dir=scratch.parent) as folder:
        shutil.copyfile(_download(file, folder), scratch)
        if target.exists():  # the user may have put it there
            shutil.copy2(target, f"{target}.{sha256(target)[:8]}.replaced")


def fetch(file: RegisteredFile) -> Path:
    """The file's local path. It is downloaded unless it is there with the right checksum."""
    target = data_folder() / file.path
    if target.is_file() and sha256(target) == file.sha256:
        return target  # checked here, because pooch wants a folder that it can write to
    state = "has the wrong checksum" if target.exists() else "is missing"
    try:
        _install(file, target)
    except (OSError, ValueError) as error:
        cause = "it came with the wrong checksum" if type(error) is ValueError else error
        raise OnevecError(
            f"{target.name} {state}, and the download failed ({cause}).\n"
            "Run the same command again to go on: what is downloaded and computed stays.\n"
            f"Or get {file.url}\nand save it as {target}\n"
            f"(SHA-256 {file.sha256}), or point ONEVEC_DATA at a folder that has it."
        ) from error
    return target
