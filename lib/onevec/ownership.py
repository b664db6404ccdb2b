"""Which folders are runs of onevec, and which of their files it may delete."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from onevec.errors import OnevecError
from onevec.files import contents, replacing

MARK = ".onevec-run"  # it lists the tables, figures and notebooks that were written
# A stored result, or a built book, shows that a folder without the mark is from an earlier release.
_SIGNS = ("steps/*/*/step.json", "source/bundled-card.md")
_KEY = re.compile("[0-9a-f]{12}|[0-9a-f]{16}")


def claim(folder: Path) -> None:
    """Mark a new or empty folder as a run. Any other is refused, unless it is one already."""
    names = contents(folder)
    if names and MARK not in names:
        is_run = any(any(folder.glob(sign)) for sign in _SIGNS)
        if not is_run or "pyproject.toml" in names:
            raise OnevecError(
                f"{folder} holds other files, such as {names[0]}, and is no run of onevec. "
                "Choose a new or empty folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    if MARK not in names:
        (folder / MARK).touch()


def note_written(folder: Path, name: str) -> None:
    with (folder / MARK).open("a", encoding="utf-8") as listing:
        listing.write(name + "\n")


@contextmanager
def writing(folder: Path, name: str) -> Iterator[Path]:
    """As `replacing`, for a file of a run that a later run may delete."""
    note_written(folder, name)
    with replacing(folder / name) as scratch:
        yield scratch


def remove_written(folder: Path, *parts: str) -> None:
    """Delete what onevec wrote into these subfolders. What the user has put there stays."""
    names = dict.fromkeys((folder / MARK).read_text("utf-8").splitlines())
    for name in [name for name in names if str(Path(name).parent) in parts]:
        if not (folder / name).is_symlink():  # the user made the link, and its target gets updated
            (folder / name).unlink(missing_ok=True)
            del names[name]
    (folder / MARK).write_text("".join(name + "\n" for name in names), "utf-8")


def remove_results(folder: Path) -> None:
    for result in folder.glob("steps/*/*"):
        if _KEY.fullmatch(result.name):
            shutil.rmtree(result, ignore_errors=True)
