"""Reading and checking parameters. A mistake fails at once, and names the nearest valid choice.

The notebooks' parameter cells declare them. A profile, a file or `-p` gives other values.
"""

import ast
import re
from collections.abc import Mapping
from copy import deepcopy
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from onevec.data.readers import read_lines
from onevec.data.sources import Source
from onevec.data.task_files import TaskFile
from onevec.errors import OnevecError, nearest
from onevec.files import read_json
from onevec.study import cells, kinds, project
from onevec.study.kinds import PROFILES, RunSettings

# These say where and how a run happens, and not what it finds.
LOCAL = ("output_dir", "published", "reuse_published", "device", "jobs", "checkpoint_seconds")
SHIPPED = project.NOTEBOOKS / "defaults.json"  # tells an edited default from ours
REMOVED = project.NOTEBOOKS / "removed.yaml"  # former parameters, and the values that they have now
_PLAIN = {kind.__name__: kind for kind in (str, int, float, bool)}
_adapter = cache(TypeAdapter)
_ENTRIES: list[Any] = [Source, TaskFile, kinds.BaselineRow, kinds.Grid]


class _Loader(yaml.SafeLoader):
    """Refuses a name given twice, and reads `no` as Norwegian rather than as false."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        names = [name.value for name, _ in node.value]
        if twice := [name for name in names if names.count(name) > 1]:
            raise yaml.YAMLError(f"`{twice[0]}` is given twice.")
        return super().construct_mapping(node, deep)


_Loader.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda _, node: {"true": True, "false": False}.get(node.value.lower(), node.value),
)


@lru_cache(maxsize=16)
def _parsed(text: str) -> Any:
    """A chapter reads the profile again for each result that it asks of another."""
    return yaml.load(text, _Loader)


def parse_yaml(text: str, where: object) -> Any:
    try:
        return deepcopy(_parsed(text))
    except yaml.YAMLError as error:
        raise OnevecError(f"{where} is not valid YAML: {error}") from error


def read_params(name: str | Path) -> dict[str, Any]:
    """What a params file, or the profile of that name, sets: at its top or under `settings`."""
    path = project.PARAMS / f"{name}.yaml" if name in PROFILES else Path(name)
    if not path.is_file():
        hint = nearest(path.stem, PROFILES)
        raise OnevecError(f"{name} is neither a file nor a profile. Did you mean {hint!r}?")
    values = parse_yaml("\n".join(read_lines(path)), path) or {}
    if not isinstance(values, dict) or not isinstance(values.get("settings") or {}, dict):
        raise OnevecError(f"{path} must hold lines of the form `name: value`.")
    return (values.pop("settings", None) or {}) | values


@cache
def _declared(*versions: tuple[Path, int]) -> dict[str, cells.Parameter]:
    return {p.name: p for notebook, _ in versions for p in cells.parameters(notebook)}


def declared() -> dict[str, cells.Parameter]:
    """The parameters of all the notebooks."""
    return _declared(*((path, path.stat().st_mtime_ns) for path in cells.notebooks()))


def field_name(mapping: str, key: str) -> str:
    return f"{mapping.partition('_')[0]}_{key}"


def is_mapping(name: str) -> bool:
    return name in declared() and declared()[name].kind == "Fields"


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """With each key of a mapping such as `laro_architecture` as a name of its own."""
    mappings = {n: v for n, v in values.items() if isinstance(v, dict) and is_mapping(n)}
    fields = {field_name(n, key): v for n, keys in mappings.items() for key, v in keys.items()}
    return fields | {name: value for name, value in values.items() if name not in mappings}


def defaults() -> dict[str, Any]:
    """What the notebooks' parameter cells say now."""
    return flattened({name: ast.literal_eval(p.default) for name, p in declared().items()})


def _kinds() -> dict[str, Any]:
    found = {n: f.rebuild_annotation() for n, f in RunSettings.model_fields.items()}
    for name, parameter in declared().items():
        found[name] = getattr(kinds, parameter.kind, _PLAIN.get(parameter.kind, Any))
        for key in ast.literal_eval(parameter.default) if parameter.kind == "Fields" else []:
            found[field_name(name, key)] = kinds.FIELDS.get(key, Any)
    return found


def known_names() -> set[str]:
    return {*_kinds(), *removed()}


@cache
def removed() -> dict[str, Any]:
    return dict(read_params(REMOVED))


def _explain(name: str, error: Any) -> str:
    place, context, given = [name, *map(str, error["loc"])], error.get("ctx", {}), error["input"]
    name = ".".join(place)
    advice = error["msg"].removeprefix("Value error, ").rstrip(".")
    advice += "" if advice.endswith("?") else "."
    if error["type"] == "extra_forbidden":
        fields = [field for entry in _ENTRIES for field in entry.model_fields]
        return f"`{name}` is unknown. Did you mean `{nearest(place[-1], fields)}`?"
    if error["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        advice += f" Did you mean {nearest(str(given), choices)!r}?"
    elif bounds := [context[bound] for bound in ("ge", "le") if bound in context]:
        advice += f" The nearest valid value is {bounds[0]}."
    return f"`{name}`: {advice}" if isinstance(given, dict) else f"`{name}` is {given!r}. {advice}"


def typed(values: Mapping[str, Any]) -> dict[str, Any]:
    """Each value as its declared type."""
    types, found, problems = _kinds(), {}, []
    for name, value in values.items():
        try:
            found[name] = _adapter(types.get(name, Any)).validate_python(value)
        except ValidationError as error:
            problems += [_explain(name, each) for each in error.errors()]
    if problems:
        raise OnevecError("\n".join(problems))
    return found


def checked(values: Mapping[str, Any]) -> dict[str, Any]:
    """Flat names that exist, with valid values. None means not given."""
    types, found = _kinds(), {}
    for name, value in flattened(values).items():
        if name not in types and name in removed():
            if removed()[name] is not None and value not in (None, removed()[name]):
                raise OnevecError(
                    f"`{name}` is no parameter any more, and the notebooks now have "
                    f"{removed()[name]!r}. CHANGELOG.md says which cell to edit instead."
                )
        elif name not in types:
            hint = nearest(str(name), types)
            raise OnevecError(f"Unknown parameter `{name}`. Did you mean `{hint}`?")
        elif value is not None:
            found[name] = value
    typed(found)
    for name, value in found.items():
        if (kind := getattr(declared().get(name), "kind", "")) == "Changes":
            found[name] = checked(value)
        elif kind == "Variants":
            found[name] = {variant: checked(changes) for variant, changes in value.items()}
    return found


def resolve(given: Mapping[str, Any], cell: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """What differs from the profile. An edit in the `cell` beats it, and `given` beats both."""
    shipped, given = read_json(SHIPPED), checked(given)
    edited = {n: v for n, v in flattened(cell or {}).items() if n not in shipped or v != shipped[n]}
    # A key that was added to a mapping is a parameter, also before the notebook is saved.
    unsaved = {name: edited.pop(name) for name in set(edited) - set(_kinds()) - set(cell or {})}
    edited = checked(edited) | unsaved
    settings = edited.pop("settings", {}) | given.pop("settings", {})
    profile = (settings | edited | given).get("profile", shipped["profile"])
    base = read_params(profile)
    settings = {n: value for n, value in settings.items() if n not in base or value != base[n]}
    return edited | settings | given | {"profile": profile}


def values_of(resolved: Mapping[str, Any]) -> dict[str, Any]:
    """Every parameter and setting of a run, for code that has no parameter cell."""
    return (
        RunSettings().model_dump() | defaults() | read_params(resolved["profile"]) | dict(resolved)
    )


def departures(resolved: Mapping[str, Any]) -> dict[str, Any]:
    """What differs from the profile, and bears on the results."""
    base = RunSettings().model_dump() | read_json(SHIPPED) | read_params(resolved["profile"])
    return {n: value for n, value in resolved.items() if value != base.get(n) and n not in LOCAL}


def output_folder(resolved: Mapping[str, Any]) -> Path:
    name = resolved.get("output_dir") or f"runs/{resolved['profile']}"
    return project.working_folder() / Path(name).expanduser()
