"""Hashing code by its syntax tree, and finding the library code that a name can run."""

import ast
import copy
import importlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from onevec.errors import OnevecError
from onevec.hashing import digest

Name = tuple[str, str]  # a module, and one of its top-level names

_PACKAGE = Path(__file__).parents[1]
# Read at once, so that a key describes the code that this process runs.
_SOURCES = {path: path.read_bytes() for path in _PACKAGE.rglob("*.py")}
_NO_EFFECT = ("returns", "type_comment", "kind", "ctx")


def is_library(module: str) -> bool:
    """`study` stores and shows results, and has no part in their values."""
    package, part, *_ = [*module.split("."), ""]
    return package == "onevec" and part != "study"


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def canonical(node: Any) -> Any:
    """A syntax tree without layout, docstrings or signatures' types, alike in every Python."""
    if isinstance(node, list):
        return [canonical(part) for part in node if not _is_docstring(part)]
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.JoinedStr):  # some Pythons put empty pieces into an f-string
        return ["f", *(canonical(part) for part in node.values if getattr(part, "value", 1) != "")]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = ((name, value) for name, value in ast.iter_fields(node) if name not in _NO_EFFECT)
    return [type(node).__name__, {n: canonical(v) for n, v in fields if v not in (None, [])}]


def dotted_names(node: ast.AST) -> Iterator[list[str]]:
    """Each name that the code reads, with the attributes that it takes from it."""
    chain, base = [], node
    while isinstance(base, ast.Attribute):
        chain.append(base.attr)
        base = base.value
    if isinstance(base, ast.Name):
        yield [base.id, *reversed(chain)]
    elif not isinstance(base, ast.arg):
        for child in ast.iter_child_nodes(base):
            if child is not getattr(base, "returns", None):
                yield from dotted_names(child)


def imported_names(node: ast.AST) -> Iterator[Name]:
    """An empty name stands for a whole module."""
    for part in ast.walk(node):
        if isinstance(part, ast.ImportFrom):
            yield from ((part.module or "", alias.name) for alias in part.names)
        elif isinstance(part, ast.Import):
            yield from ((alias.name, "") for alias in part.names)


def through_modules(module: ModuleType, attributes: list[str]) -> Name:
    """The first of `attributes` that is no module, and the module that has it."""
    for name in attributes:
        if not isinstance(value := getattr(module, name, None), ModuleType):
            return module.__name__, name
        module = value
    return module.__name__, ""


def _path(module: str) -> Path:
    return Path(importlib.import_module(module).__file__ or "")


@cache
def _statements(module: str) -> dict[str, list[ast.stmt]]:
    """The top-level statements that define each name."""
    found: dict[str, list[ast.stmt]] = {}
    for node in ast.parse(_SOURCES.get(_path(module)) or _path(module).read_bytes()).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                alone = copy.copy(node)
                alone.names = [alias]
                found.setdefault(alias.asname or alias.name.split(".")[0], []).append(alone)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            found.setdefault(node.name, []).append(node)
        else:
            for part in ast.walk(node):
                if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                    found.setdefault(part.id, []).append(node)
    return found


@cache
def _definition(module: str, name: str) -> tuple[str, frozenset[Name]]:
    """The hash of a name's statements, and the library names that they use."""
    loaded, statements = importlib.import_module(module), _statements(module)
    if not name:
        return "", frozenset((module, each) for each in statements)
    nodes, used = statements.get(name, []), set[Name]()
    for node in nodes:
        used.update(imported_names(node))
        chains = (chain for chain in dotted_names(node) if chain[0] in statements)
        used.update(through_modules(loaded, chain) for chain in chains)
    if not nodes and isinstance(submodule := getattr(loaded, name, None), ModuleType):
        used.add((submodule.__name__, ""))
    return digest(canonical(nodes)), frozenset(each for each in used if is_library(each[0]))


@cache
def reachable(roots: frozenset[Name]) -> dict[Name, str]:
    """Every definition that these can run, with its hash."""
    found: dict[Name, str] = {}
    waiting = list(roots)
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name], used = _definition(*name)
            waiting += used
    return dict(sorted(found.items()))


def check_unchanged(modules: Iterable[str]) -> None:
    for path in map(_path, modules):
        now = path.read_bytes()
        before = _SOURCES.get(path, now)
        if before != now and canonical(ast.parse(before)) != canonical(ast.parse(now)):
            raise OnevecError(
                f"{path} has changed since this process loaded it. Restart the kernel, or run the "
                "command again: what is finished stays stored."
            )
