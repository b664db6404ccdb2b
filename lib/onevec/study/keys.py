"""What identifies a costly call: its settings in the record, and its key in the cache."""

import copyreg
import dataclasses
import dis
import inspect
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from os.path import expanduser, isfile
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from datasets.fingerprint import Hasher

from onevec.errors import OnevecError
from onevec.files import sha256
from onevec.hashing import content_of, digest
from onevec.study.results import Result
from onevec.training.runtime import Runtime

NUMERICAL = ("data", "models", "training", "evaluation", "steps")
LONGEST_READABLE = 400  # characters; a longer list is recorded as its hash


@cache
def library_hash() -> str:
    files = (p for name in NUMERICAL for p in Path(__file__).parents[1].glob(f"{name}/**/*.*"))
    return digest(sorted(sha256(path) for path in files if path.suffix in (".py", ".tsv")))


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in (value for value in code.co_consts if isinstance(value, CodeType)):
        yield from _globals_read(inner)


class Call:
    """`settings` are its arguments, and the values of the notebook that its code reads."""

    def __init__(self, function: Callable[..., Any], arguments: dict[str, Any]) -> None:
        self.inputs: list[Result] = []
        self.files: dict[str, str] = {}  # the user's own, with their content
        self._code: list[Any] = []
        self._read: dict[str, Any] = {}
        self._name = self._describe(function)
        described = {name: self._describe(value, name) for name, value in arguments.items()}
        self.settings = self._read | described
        self.signature = digest([self.settings, [given.signature for given in self.inputs]])

    @cached_property
    def parts(self) -> dict[str, str]:
        # What these hold of the machine, a folder or a device, must stay out of the key.
        reducers = {
            Result: lambda result: (str, (result.content,)),
            Runtime: lambda runtime: (str, (digest(runtime.identity()),)),
        }
        try:
            with patch.dict(copyreg.dispatch_table, reducers):
                code = Hasher.hash([self._name, *self._code])
        except Exception as error:  # pickling raises many kinds
            raise OnevecError(
                f"`{self._name}` uses a value that cannot be hashed ({error}). Make it inside the "
                "function."
            ) from error
        contents = [[given.content for given in self.inputs], [*self.files.values()]]
        return {"code": code, "inputs": digest(contents), "library": library_hash()}

    @cached_property
    def key(self) -> str:
        return digest([self.settings, self.parts])

    def _describe(self, value: Any, name: str = "") -> Any:
        if isinstance(value, Result):
            self.inputs.append(value)
            return value.name
        if isinstance(value, str | Path):
            self._note_file(Path(expanduser(value)), name in ("checkpoint", "start"))
            return value if isinstance(value, str) else value.name
        if value is None or isinstance(value, int | float):
            return int(value) if isinstance(value, float) and value.is_integer() else value
        if isinstance(value, dict):
            return {str(key): self._describe(part) for key, part in value.items()}
        if isinstance(value, list | tuple | set):
            items = [*map(self._describe, sorted(value) if isinstance(value, set) else value)]
            return items if len(str(items)) <= LONGEST_READABLE else digest(items)
        if isinstance(value, pd.DataFrame | pd.Series):
            return digest(value.to_csv(lineterminator="\n"))
        if isinstance(value, np.ndarray | np.generic):
            return self._describe(value.tolist())
        if isinstance(value, partial):
            return self._describe([value.func, value.args, value.keywords])
        if isinstance(value, MethodType):
            return self._describe([value.__self__, value.__func__])
        if isinstance(value, FunctionType | type) or hasattr(value, "__wrapped__"):
            return self._follow(value)
        return {"class": self._follow(type(value))} | self._fields(value)

    def _fields(self, value: Any) -> dict[str, Any]:
        if hasattr(value, "identity"):
            self._describe(getattr(value, "path", None))
            return self._describe(value.identity())
        if not dataclasses.is_dataclass(value):
            self._code.append(value)
            return {}
        # A default of the library is in its hash. Leaving it out lets the class gain a field.
        own, fields = type(value).__module__.startswith("onevec."), dataclasses.fields(value)
        members = ((field, getattr(value, field.name)) for field in fields)
        return {f.name: self._describe(v, f.name) for f, v in members if not own or v != f.default}

    def _note_file(self, path: Path, may_be_a_word: bool) -> None:
        """Text that names a file, or a model's folder. A bare word is more likely a name."""
        named = may_be_a_word or set(str(path)) & set("./\\")
        if named and path.name and (isfile(path) or isfile(path / "config.json")):  # noqa: PTH113
            self.files[str(path.resolve())] = content_of(path)

    def _follow(self, code: Any) -> str:
        """A function's or class's name. If it is not the library's, it counts with what it reads."""
        code = getattr(code, "__wrapped__", code)
        if code.__module__ == "__main__" and not any(code is seen for seen in self._code):
            self._code.append(code)
            members = vars(code).values() if isinstance(code, type) else [code]
            for function in (each for each in members if isinstance(each, FunctionType)):
                self._note_reads(function)
        return code.__qualname__

    def _note_reads(self, function: FunctionType) -> None:
        space = function.__globals__ if function.__globals__["__name__"] == "__main__" else {}
        read = {name: space[name] for name in _globals_read(function.__code__) if name in space}
        for constant in function.__code__.co_consts:
            self._describe(constant) if isinstance(constant, str) else None  # it may name a file
        for name, value in sorted(read.items()):
            if isinstance(value, FunctionType | type) or hasattr(value, "__wrapped__"):
                self._follow(value)
            elif not (isinstance(value, ModuleType) or inspect.isroutine(value) or name in self._read):
                self._read[name] = self._describe(value, name)
