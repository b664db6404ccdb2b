"""Reading lines, from plain or compressed files. Every reader streams."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from onevec.errors import OnevecError

MAX_LINE_CHARACTERS = 100_000
# A file may unpack to this much, or to so many times its size. Text shrinks to about a fifth.
MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO = 200_000_000, 100
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def suffix_of(path: Path, member: str = "") -> str:
    """In lower case, and from under any compression."""
    name = Path((member if path.suffix.lower() == ".zip" else path.name).lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSED else name.suffix


class _Bounded(io.RawIOBase):
    def __init__(self, file: IO[bytes], path: Path) -> None:
        self.file, self.path = file, path
        self.left = max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * path.stat().st_size)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self.file.read(len(buffer))
        except Exception as error:  # each library that unpacks has a kind of its own
            raise OnevecError(f"Cannot read {self.path}: {error}") from error
        self.left -= len(data)
        if self.left < 0:
            raise OnevecError(
                f"{self.path} unpacks to over {MAX_UNPACKED_RATIO} times its size, which text does "
                "not. If it is right, unpack it yourself."
            )
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def opened(path: Path, member: str = "") -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked. Whatever goes wrong in reading them names the file."""
    try:
        if path.exists() and not path.is_file():  # a pipe would lose the rows that were looked at
            raise OnevecError(f"{path} is not a file. Save the text to one.")
        if path.suffix.lower() == ".zip" and not member:
            raise OnevecError(f"{path} is a zip archive. Unpack it, or name its `member`.")
        with zipfile.Path(path, member).open("rb") if member else xopen(path, "rb", threads=0) as f:
            yield io.BufferedReader(_Bounded(f, path))
    except (OSError, LookupError, zipfile.BadZipFile) as error:
        raise OnevecError(f"Cannot read {path}: {error}") from error


@contextmanager
def opened_text(path: Path, encoding: str, member: str = "", newline: str = "\n") -> Iterator[Any]:
    try:
        with opened(path, member) as file:
            yield io.TextIOWrapper(file, encoding, newline=newline)
    except UnicodeError as error:
        raise OnevecError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or give its "
            "encoding, such as cp1250 or utf-16: --encoding, or `encoding` in a params file."
        ) from error


def read_lines(path: Path, encoding: str = "utf-8-sig", member: str = "") -> Iterator[str]:
    """Lines without their ends. A lone CR ends a line only in a file that has no LF."""
    with opened_text(path, encoding, member) as file:
        first = file.readline(MAX_LINE_CHARACTERS + 2)
    end = "\r" if "\r" in first and "\n" not in first else "\n"
    with opened_text(path, encoding, member, end) as file:
        lines = iter(lambda: file.readline(MAX_LINE_CHARACTERS + 2), "")
        for number, ended in enumerate(lines, start=1):
            line = ended.rstrip("\r\n")
            if len(line) > MAX_LINE_CHARACTERS:
                raise OnevecError(
                    f"{path}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters. "
                    "Put one sentence on each line."
                )
            if "\0" in line:
                raise OnevecError(
                    f"{path}, line {number}: a NUL byte, which text does not have. If the file is "
                    "UTF-16, give --encoding utf-16-le, or `encoding` in a params file."
                )
            yield line


def read_aligned(
    first: Path, second: Path, encoding: str = "utf-8-sig", header: int = 0
) -> Iterator[list[str]]:
    """Moses-style pairs: line i of one file translates line i of the other."""
    both = zip_longest(read_lines(first, encoding), read_lines(second, encoding))
    for number, (left, right) in islice(enumerate(both, start=1), header, None):
        if left is not None and right is not None:
            yield [left, right]
        elif (left or right or "").strip():
            shorter, longer = (first, second) if left is None else (second, first)
            raise OnevecError(
                f"{shorter} ends before line {number} of {longer}. "
                "Paired files need the same number of lines."
            )
