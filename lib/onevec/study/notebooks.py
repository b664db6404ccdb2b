"""The chapters' files: their order, their parameters, and which results each saves and loads."""

import re
from pathlib import Path
from typing import NamedTuple

from onevec.errors import OnevecError, nearest
from onevec.files import read_json
from onevec.hashing import digest
from onevec.study import project


class Cell(NamedTuple):
    source: str
    tags: list[str]


class Parameter(NamedTuple):
    name: str
    kind: str  # its annotation
    comment: str


def chapters() -> list[Path]:
    """One for each number. A copy, such as `02_model-Copy1`, has a longer name, and is none."""
    paths = sorted(project.NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"), key=lambda p: -len(p.name))
    return sorted({path.name[:2]: path for path in paths}.values())


def find_chapter(name: str) -> Path:
    """By its number, its name or both."""
    names = {each: path for path in chapters() for each in (path.stem, *path.stem.split("_", 1))}
    if (wanted := Path(name).stem.zfill(2)) not in names:
        hint = names[nearest(wanted, names)].stem
        raise OnevecError(f"No chapter is named {name!r}. Did you mean {hint!r}?")
    return names[wanted]


def code_cells(notebook: Path) -> list[Cell]:
    cells = (cell for cell in read_json(notebook)["cells"] if cell["cell_type"] == "code")
    return [Cell("".join(cell["source"]), cell["metadata"].get("tags", [])) for cell in cells]


def code_hash(notebook: Path) -> str:
    """Prose, outputs and the exercises' solutions do not count."""
    cells = (cell for cell in code_cells(notebook) if "solution" not in cell.tags)
    return digest([cell.source for cell in cells if cell.source.strip()])


def parameters(notebook: Path) -> list[Parameter]:
    source = "\n".join(cell.source for cell in code_cells(notebook) if "parameters" in cell.tags)
    return [Parameter(*found) for found in re.findall(r"(?m)^(\w+): (\w+) = .*?  # (.*)$", source)]


def named_in(notebook: Path, call: str) -> list[str]:
    """The names in its calls of `run.save` or `run.load`."""
    source = "\n".join(cell.source for cell in code_cells(notebook))
    return re.findall(rf"""run\.{call}\(\s*["'](\w+)["']""", source)


def makers() -> dict[str, Path]:
    """The chapter that saves each result."""
    return {name: path for path in chapters()[::-1] for name in named_in(path, "save")}


def needs() -> dict[Path, set[Path]]:
    """For each chapter, the earlier ones whose results it loads, and theirs."""
    found, maker = dict[Path, set[Path]](), makers()
    for path in chapters():
        direct = {maker.get(name) for name in named_in(path, "load")}
        found[path] = {
            each for other in found if other in direct for each in {other} | found[other]
        }
    return found
