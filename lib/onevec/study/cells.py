"""Reading the notebooks: their parameters, what they hand on, and which cells that needs."""

import ast
import symtable
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from onevec.errors import OnevecError, nearest
from onevec.files import read_json
from onevec.study import project

# Calls to these, or to their attributes, change nothing that another cell reads.
_DISPLAY = {"show", "plots", "plt", "sns", "print", "display", "hand_on"}
_ANYTHING = "*"


class Parameter(NamedTuple):
    name: str
    kind: str  # its annotation
    default: str  # as source
    comment: str


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _mutated(node: ast.AST) -> Iterator[str]:
    """The names whose objects a statement may change in place."""
    if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        yield _root(node)
    called = getattr(node.value, "func", None) if isinstance(node, ast.Expr) else None
    if called and _root(called) not in _DISPLAY:
        yield _ANYTHING if isinstance(called, ast.Name) else _root(called)
    if not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _mutated(child)


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in table.get_symbols() if s.is_referenced() and s.is_global())
    for child in table.get_children():
        yield from _globals_read(child)


@cache
def _without_magics(source: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager().transform_cell(source)


@cache
def _handed_on(source: str) -> list[str]:
    nodes = ast.walk(ast.parse(_without_magics(source)))
    calls = (n for n in nodes if isinstance(n, ast.Call) and _root(n.func) == "hand_on")
    return [keyword.arg for call in calls for keyword in call.keywords if keyword.arg]


@dataclass(frozen=True)
class Cell:
    source: str
    tags: tuple[str, ...]

    def python(self) -> str:
        return _without_magics(self.source)

    def reads(self) -> set[str]:
        return set(_globals_read(symtable.symtable(self.python(), "cell", "exec")))

    def writes(self) -> set[str]:
        symbols = symtable.symtable(self.python(), "cell", "exec").get_symbols()
        bound = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
        return bound | set(_mutated(ast.parse(self.python())))

    def handed_on(self) -> list[str]:
        return _handed_on(self.source) if "hand_on(" in self.source else []


def notebooks() -> list[Path]:
    return sorted(project.NOTEBOOKS.glob("[0-9]*.ipynb"))


def code_cells(notebook: Path) -> list[Cell]:
    cells = (cell for cell in read_json(notebook)["cells"] if cell["cell_type"] == "code")
    return [Cell("".join(c["source"]), tuple(c["metadata"].get("tags", []))) for c in cells]


def parameters(notebook: Path) -> list[Parameter]:
    found = []
    for cell in (cell for cell in code_cells(notebook) if "parameters" in cell.tags):
        lines = cell.source.splitlines()
        for node in ast.parse(cell.source).body:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                name = _root(node.target if isinstance(node, ast.AnnAssign) else node.targets[0])
                kind = ast.unparse(node.annotation) if isinstance(node, ast.AnnAssign) else "Any"
                comment = lines[(node.end_lineno or 1) - 1].partition("  # ")[2]
                found.append(Parameter(name, kind, ast.unparse(node.value), comment))
    return found


def find_handed_on(name: str) -> tuple[Path, int]:
    """The notebook and the number of the code cell that hands `name` on."""
    places: dict[str, list[tuple[Path, int]]] = {}
    for notebook in notebooks():
        for number, cell in enumerate(code_cells(notebook)):
            for handed in cell.handed_on():
                places.setdefault(handed, []).append((notebook, number))
    if name not in places:
        hint = nearest(name, [*places, ""])
        raise OnevecError(f"No chapter hands on {name!r}. Did you mean {hint!r}?")
    if len(places[name]) > 1:
        twice = " and ".join(notebook.name for notebook, _ in places[name])
        raise OnevecError(f"{name!r} is handed on by {twice}. Rename it in one of them.")
    return places[name][0]


def needed_cells(cells: list[Cell], last: int) -> list[Cell]:
    """Cell `last`, the opening cells, and those between that make or change what it reads."""
    started = next(n for n, cell in enumerate(cells) if "chapter.start(" in cell.source)
    needed, read = {last}, cells[last].reads() | {_ANYTHING}
    writes = {number: cells[number].writes() for number in range(started + 1, last)}
    while more := [n for n, names in writes.items() if names & read and n not in needed]:
        needed.update(more)
        read = read.union(*(cells[number].reads() for number in more))
    return cells[: started + 1] + [cells[number] for number in sorted(needed)]
