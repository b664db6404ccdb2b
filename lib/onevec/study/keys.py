"""What identifies a costly call: its settings in the record, and its key in the cache."""

import dataclasses
import dis
import inspect
import linecache
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from os.path import expanduser, isfile
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from datasets.fingerprint import Hasher

from onevec.errors import OnevecError
from onevec.files import sha256
from onevec.hashing import content_of, digest
from onevec.study.results import Result

NUMERICAL = ("data", "models", "training", "evaluation", "steps")
FOLDERS = ("checkpoint", "start")  # these hold a Hub name, or a folder
LONGEST_READABLE = 400  # characters; a longer list is recorded as its hash


@cache
def library_hash() -> str:
    files = (p for name in NUMERICAL for p in Path(__file__).parents[1].glob(f"{name}/**/*.*"))
    return digest(sorted(sha256(path) for path in files if path.suffix in (".py", ".tsv")))


def _names(code: CodeType, operation: str) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == operation)
    for inner in (value for value in code.co_consts if isinstance(value, CodeType)):
        yield from _names(inner, operation)


def _without_places(code: CodeType) -> CodeType:
    """So that a comment, or another layout, changes no hash."""
    inner = (_without_places(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_consts=tuple(inner), co_linetable=b"", co_filename="")


def _default(field: dataclasses.Field[Any]) -> Any:
    return (
        field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    )


def _is_code(value: Any) -> bool:
    unbound = isinstance(getattr(value, "__self__", None), ModuleType | None)
    return callable(value) and hasattr(value, "__qualname__") and unbound


class Call:
    """`settings` are its arguments, and the values of the notebook that its code reads."""

    def __init__(self, function: Callable[..., Any], arguments: dict[str, Any]) -> None:
        self.inputs: list[Result] = []
        self.files: dict[str, str] = {}  # the user's own, with their content
        self._code: list[Any] = []  # and whatever else has no place in the settings
        self._read: dict[str, Any] = {}
        self._functions: list[FunctionType] = []
        self._followed: set[int] = set()
        self._name = self._describe(function)
        described = {name: self._describe(value, name) for name, value in arguments.items()}
        self.settings = self._read | described
        self.signature = digest([self.settings, [given.signature for given in self.inputs]])

    @cached_property
    def parts(self) -> dict[str, str]:
        try:
            code = Hasher.hash(self._code)
        except Exception as error:  # pickling raises many kinds
            raise OnevecError(
                f"`{self._name}` uses a value that cannot be hashed ({error}). Make it inside the "
                "function."
            ) from error
        contents = [[given.content for given in self.inputs], [*self.files.values()]]
        return {"code": code, "inputs": digest(contents), "library": library_hash()}

    @property
    def source(self) -> str:
        """Its code and its inputs', without comments and layout. It is alike in every Python."""
        texts = [re.sub(r"#.*|\s", "", inspect.getsource(each)) for each in self._functions]
        return digest([texts, [given.source for given in self.inputs]])

    @cached_property
    def key(self) -> str:
        return digest([self.settings, self.parts])

    def _describe(self, value: Any, name: str = "") -> Any:
        if isinstance(value, Result):
            self.inputs.append(value)
            return value.name
        if isinstance(value, str | Path):
            self._note_file(Path(expanduser(value)), name in FOLDERS)  # noqa: PTH111
            return value if isinstance(value, str) else value.name
        if value is None or isinstance(value, int | float):
            return int(value) if isinstance(value, float) and value.is_integer() else value
        if isinstance(value, dict):
            self._code.append([*map(str, value)])  # the settings do not keep its order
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
        if _is_code(value):
            return self._follow(value)
        return {"class": self._follow(type(value))} | self._fields(value)

    def _fields(self, value: Any) -> dict[str, Any]:
        if hasattr(value, "identity"):
            self._describe(getattr(value, "path", None))
            return self._describe(value.identity())
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        if type(value).__module__ == "__main__":  # whose class is counted already
            others = sorted(set(vars(value)) - {field.name for field in fields})
            self._code.append(self._describe({name: getattr(value, name) for name in others}))
        elif not dataclasses.is_dataclass(value):
            self._code.append(value)
        # A default of the library is in its hash. Leaving it out lets the class gain a field.
        own = type(value).__module__.startswith("onevec.")
        members = ((field, getattr(value, field.name)) for field in fields)
        return {
            f.name: self._describe(v, f.name) for f, v in members if not own or v != _default(f)
        }

    def _note_file(self, path: Path, may_be_a_word: bool) -> None:
        """Text that names a file, or a model's folder. A bare word is more likely a name."""
        named = may_be_a_word or set(str(path)) & set("./\\")
        if named and path.name and (isfile(path) or isfile(path / "config.json")):  # noqa: PTH113
            self.files[str(path.resolve())] = content_of(path)

    def _follow(self, code: Any) -> str:
        """A function's or class's name. A notebook's own counts with all that it reads."""
        code = inspect.unwrap(
            code, stop=lambda each: getattr(each, "__globals__", {}).get("__name__") == "__main__"
        )
        if id(code) not in self._followed:
            self._followed.add(id(code))
            self._note_module(module := getattr(code, "__module__", None))
            self._code.append(code.__qualname__)
            if module == "__main__":
                self._follow_class(code) if isinstance(code, type) else self._follow_function(code)
        return str(code.__qualname__)

    def _note_module(self, name: str | None) -> None:
        """One of the user's own, in the working folder, counts by its file too."""
        self._code.append(name)
        self._note_file(Path(f"{name}.py"), True)

    def _follow_class(self, kind: type) -> None:
        for name, member in [*vars(kind).items(), ("bases", kind.__bases__)]:
            inner = (getattr(member, part, None) for part in ("fget", "func", "__func__"))
            member = next(filter(None, inner), member)
            if isinstance(member, FunctionType) or not name.startswith("_"):
                self._code.append(self._describe(member))

    def _follow_function(self, function: FunctionType) -> None:
        if linecache.getlines(function.__code__.co_filename):
            self._functions.append(function)
        elif function.__name__.startswith("__"):  # generated, as by a dataclass
            return
        self._code.append(_without_places(function.__code__))
        closure = [cell.cell_contents for cell in function.__closure__ or []]
        texts = [each for each in function.__code__.co_consts if isinstance(each, str)]
        self._code.append(
            self._describe([function.__defaults__, function.__kwdefaults__, closure, texts])
        )
        for name in _names(function.__code__, "IMPORT_NAME"):
            self._note_module(name)
        read = set(_names(function.__code__, "LOAD_GLOBAL"))
        for name in sorted(read & set(function.__globals__)):
            if isinstance(value := function.__globals__[name], ModuleType):
                self._note_module(value.__name__)
            elif _is_code(value):
                self._follow(value)
            elif name not in self._read:
                self._read[name] = self._describe(value, name)
