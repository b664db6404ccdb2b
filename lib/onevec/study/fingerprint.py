"""Everything that a call depends on: its code, its arguments, and what they refer to.

joblib's `Memory` would hash a function's own text alone, comments included, and miss what it calls.
"""

import ast
import dataclasses
import dis
import importlib
import inspect
import linecache
import re
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from os.path import isfile
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any

import joblib
import numpy as np
import pandas as pd
import torch
from xxhash import xxh3_64_hexdigest

from onevec.errors import OnevecError
from onevec.hashing import content_of, digest
from onevec.study import code
from onevec.study.results import Result

CHECKPOINT_NAMES = ("checkpoint", "start")  # these hold a Hub name, or a folder
LONGEST_READABLE = 400  # characters; a longer list or text is recorded as its hash


@cache
def _installed_in(folder: Path) -> set[str]:
    lists = (path.read_text("utf-8") for path in folder.glob("*.dist-info/RECORD"))
    return {re.split("[/.,]", line)[0] for text in lists for line in text.splitlines()}


@cache
def _is_editable(module: str) -> bool:
    """A notebook's code, or a module of the user's."""
    file = Path(getattr(sys.modules.get(module), "__file__", None) or sysconfig.get_path("stdlib"))
    package = module.split(".")[0]
    installed = file.is_relative_to(sysconfig.get_path("stdlib")) or "-packages" in str(file)
    # `pip install --target` puts a package anywhere, with the list of its files beside it.
    installed = installed or any(package in _installed_in(folder) for folder in file.parents)
    return module == "__main__" or not (installed or package == "onevec")


def _is_edited_function(value: Any) -> bool:
    return isinstance(value, FunctionType) and _is_editable(value.__globals__.get("__name__", ""))


@lru_cache(maxsize=512)
def _syntax(source: str, name: str, line: int) -> tuple[str, list[list[str]], list[code.Name]]:
    """The hash of the function that starts on a line, the names that it reads, and its imports."""
    nodes: list[ast.AST] = []
    for node in ast.walk(ast.parse(source)):
        decorators = getattr(node, "decorator_list", [])
        if isinstance(node, ast.FunctionDef) and (decorators or [node])[0].lineno == line:
            # A result's name has no bearing on its value.
            node.decorator_list = [d for d in decorators if "stored(" not in ast.unparse(d)]
            nodes.append(node)
        elif isinstance(node, ast.Lambda) and node.lineno == line:
            nodes.append(node)
    if not nodes:
        raise OnevecError(f"The source of `{name}` cannot be found, so it can have no key.")
    chains = [chain for node in nodes for chain in code.dotted_names(node)]
    return digest(code.canonical(nodes)), chains, [n for x in nodes for n in code.imported_names(x)]


def _nested(compiled: CodeType) -> Iterator[CodeType]:
    yield compiled
    for constant in compiled.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _bytecode_hash(compiled: CodeType) -> str:
    steps = (step for part in _nested(compiled) for step in dis.get_instructions(part))
    return digest([[s.opname, s.argrepr] for s in steps if not isinstance(s.argval, CodeType)])


@lru_cache(maxsize=512)
def _local_names(compiled: CodeType) -> frozenset[str]:
    """Those that stand for a global nowhere in the function."""
    parts = list(_nested(compiled))
    steps = (step for part in parts for step in dis.get_instructions(part))
    outer = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return frozenset(n for part in parts for n in part.co_varnames + part.co_cellvars) - outer


def _default(field: dataclasses.Field[Any]) -> Any:
    return (
        field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    )


class Fingerprint:
    """The `signature` is what a cell says. The `key` adds the library's code and what was read."""

    def __init__(self, function: Any, arguments: dict[str, Any]) -> None:
        self.inputs: list[Result] = []
        self._library: set[code.Name] = set()
        self._read: list[Any] = []  # in the key, and not in the signature
        self._foreign: set[str] = set()  # likewise: names from other packages
        self._open: list[int] = []
        described = self.describe(function)
        self.description = described if isinstance(described, dict) else {"code": described}
        self.description |= {name: self._named(name, value) for name, value in arguments.items()}
        self.signature = digest([self.description, [given.signature for given in self.inputs]])

    @cached_property
    def parts(self) -> dict[str, str]:
        """Only when asked for: it takes most of the time, and the published book needs no key."""
        library = self._library_hash()
        read = digest([[given.content for given in self.inputs], self._read])
        return {"inputs": read, "library": library}

    @cached_property
    def key(self) -> str:
        return digest([self.description, self.parts])

    def _library_hash(self) -> str:
        hashes: dict[code.Name, Any] = {}
        while new := [name for name in self._library if name not in hashes]:
            definitions = code.reachable(frozenset(new))
            code.check_unchanged({module for module, _ in definitions})
            for name, hashed in definitions.items():
                if name not in hashes:
                    hashes[name] = [hashed, self._as_loaded(*name)]
        return digest([sorted(hashes.items()), sorted(self._foreign)])

    def _as_loaded(self, module: str, name: str) -> Any:
        """A data file counts by its content, and so does whatever a notebook has patched in."""
        value = vars(sys.modules[module]).get(name)
        if isinstance(value, int | float | str | tuple | dict | Path):
            return self.describe(value)
        members = vars(value).values() if isinstance(value, type) else [value]
        return [self.describe(member) for member in members if _is_edited_function(member)]

    def describe(self, value: Any) -> Any:
        """`value` as JSON, in which any change that could matter shows."""
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, str):
            self._note_file(value)
            return value if len(value) <= LONGEST_READABLE else digest(value)
        if id(value) in self._open:
            return "itself"
        self._open.append(id(value))
        try:
            return self._composite(value)
        finally:
            self._open.pop()

    def _named(self, name: str, value: Any) -> Any:
        if name in CHECKPOINT_NAMES and isinstance(value, str) and value:
            self._note_file(f"{value}/")
        return self.describe(value)

    def _label(self, key: Any) -> str:
        return key if isinstance(key, str) else digest(self.describe(key))

    def _note_file(self, text: str) -> None:
        """Text that names a file or a model's folder. A bare word is more likely a name."""
        if set(text) & set("./\\") and (isfile(text) or isfile(f"{text}/config.json")):  # noqa: PTH113
            self._read.append(content_of(Path(text)))

    def _composite(self, value: Any) -> Any:
        if isinstance(value, Result):
            self.inputs.append(value)
            return value.name
        if isinstance(value, Path):
            return content_of(value) if value.exists() else value.name
        if isinstance(value, dict):
            parts = {self._label(name): self.describe(part) for name, part in value.items()}
            return parts if list(parts) == sorted(parts) else parts | {"": digest(list(parts))}
        if isinstance(value, list | tuple | set | frozenset):
            ordered = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
            items = [self.describe(part) for part in ordered]
            return items if len(str(items)) <= LONGEST_READABLE else digest(items)
        if isinstance(value, pd.DataFrame | pd.Series):
            return digest(value.to_csv(lineterminator="\n"))
        if isinstance(value, torch.Tensor):
            return self.describe(value.detach().cpu().double().numpy())
        if isinstance(value, np.ndarray) and value.dtype != object:
            return digest([value.dtype.str, value.shape, xxh3_64_hexdigest(value.tobytes())])
        if isinstance(value, np.ndarray | np.generic):
            return self.describe(value.tolist())
        if isinstance(value, ModuleType):
            return self._member(value.__name__, "")
        if isinstance(value, type):
            return self._class(value)
        if not isinstance(getattr(value, "__self__", sys), ModuleType | NoneType):
            return self.describe([value.__self__, getattr(value, "__func__", value.__name__)])
        if inspect.isroutine(function := inspect.unwrap(value, stop=_is_edited_function)):
            return self._function(function)
        return self._instance(value)

    def _member(self, module: str, name: str) -> Any:
        """A module's attribute or, with no name, the whole module."""
        if code.is_library(module):
            self._library.add((module, name))
        elif _is_editable(module):
            members = vars(importlib.import_module(module))
            public = {each: value for each, value in members.items() if not each.startswith("__")}
            return self.describe(members.get(name) if name else public)
        else:
            self._foreign.add(f"{module.partition('.')[0]}.{name}")
        return name or module

    def _class(self, kind: type) -> Any:
        if not _is_editable(kind.__module__):
            return self._member(kind.__module__, kind.__qualname__.split(".")[0])
        described = {"bases": self.describe(kind.__bases__)}
        for name, member in vars(kind).items():
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            function = inspect.unwrap(getattr(function, "func", function), stop=_is_edited_function)
            if isinstance(function, FunctionType):
                # Generated methods, as a dataclass has, come from no file or from an installed one.
                if _is_edited_function(function) and linecache.getlines(
                    function.__code__.co_filename
                ):
                    described[name] = self.describe(function)
            elif not name.startswith(("__", "_abc")):
                described[name] = self.describe(member)
        return described

    def _function(self, function: Any) -> Any:
        if not _is_edited_function(function):
            module = getattr(function, "__module__", None) or "builtins"
            self._member(module, function.__qualname__.split(".")[0])
            return function.__qualname__
        compiled, space = function.__code__, function.__globals__
        if space["__name__"] != "__main__":  # its file may have changed since it was imported
            linecache.checkcache(compiled.co_filename)
            self._read.append(_bytecode_hash(compiled))
        source = "".join(linecache.getlines(compiled.co_filename))
        hashed, chains, imports = _syntax(source, function.__name__, compiled.co_firstlineno)
        cells = zip(compiled.co_freevars, function.__closure__ or [], strict=True)
        outer = {chain[0] for chain in chains} - _local_names(compiled)
        read = {name: space[name] for name in outer if name in space}
        read |= {name: cell.cell_contents for name, cell in cells if name != "__class__"}
        described = {"code": hashed}
        for first, *attributes in sorted(chains):
            if isinstance(value := read.get(first), ModuleType):
                module, name = code.through_modules(value, attributes)
                member = self._member(module, name)
                described |= {f"{first}.{name}": member} if _is_editable(module) else {}
            elif first in read and first not in described:
                member = self.describe(value)
                described |= {} if member == first else {first: member}
        for module, name in imports:
            member = self._member(importlib.import_module(module).__name__, name)
            described |= {f"{module}.{name}": member} if _is_editable(module) else {}
        for constant in (value for part in _nested(compiled) for value in part.co_consts):
            if isinstance(constant, str):
                self._note_file(constant)
        defaults = self.describe([function.__defaults__, function.__kwdefaults__])
        return described | ({"defaults": defaults} if any(defaults) else {})

    def _instance(self, value: Any) -> Any:
        kind = type(value)
        described = {"class": self.describe(kind)}
        if code.is_library(kind.__module__) and hasattr(value, "identity"):
            return described | self.describe(dict(sorted(value.identity().items())))
        if dataclasses.is_dataclass(value):
            return described | self._fields(value)
        try:
            state = value.__reduce_ex__(4)
        except TypeError:
            return described | {"state": _pickled_hash(value)}
        parts = [list(part) if isinstance(part, Iterator) else part for part in state]
        return described | {"state": digest(self.describe(parts))}

    def _fields(self, value: Any) -> dict[str, Any]:
        """A library's default is in its hash. Leaving that out lets the class gain a field."""
        described, others = {}, dict(getattr(value, "__dict__", {}))
        for field in dataclasses.fields(value):
            others.pop(field.name, None)
            member, default = self._named(field.name, getattr(value, field.name)), _default(field)
            optional = default is not dataclasses.MISSING and code.is_library(value.__module__)
            if not (optional and member == self.describe(default)):
                described[field.name] = member
        self._read.append(self.describe(others))
        return described


def _pickled_hash(value: Any) -> str:
    try:
        return str(joblib.hash(value))
    except Exception as error:  # pickling raises many kinds
        raise OnevecError(
            f"A stored function uses a {type(value).__name__}, which cannot be part of a key. "
            "Make it inside the function."
        ) from error
