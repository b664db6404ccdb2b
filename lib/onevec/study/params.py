"""Reading and checking parameters. A mistake fails at once, and names the nearest valid choice.

`params/sample.yaml` has every name, with its default. A notebook's parameter cell has the types.
"""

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
from onevec.hashing import digest
from onevec.study import kinds, notebooks, project
from onevec.study.kinds import PROFILES, RunSettings

# These say where and how a run happens, and not what it finds.
LOCAL = (
    *("output_dir", "published", "reuse_published", "prepared"),
    *("device", "jobs", "checkpoint_seconds", "gradient_checkpointing"),
)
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


def defaults() -> dict[str, Any]:
    return read_params("sample")


def check_names(values: Mapping[str, Any]) -> None:
    names = [*defaults(), "settings"]
    if unknown := [str(name) for name in values if name not in names]:
        hints = (f"Unknown parameter `{n}`. Did you mean `{nearest(n, names)}`?" for n in unknown)
        raise OnevecError("\n".join(hints) + " CHANGELOG.md lists those that were removed.")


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


def typed(values: Mapping[str, Any], types: Mapping[str, Any]) -> dict[str, Any]:
    """Each value as its type. The names inside a mapping of changes must exist too."""
    found, problems = {}, []
    for name, value in values.items():
        try:
            found[name] = _adapter(types.get(name, Any)).validate_python(value)
        except ValidationError as error:
            problems += [_explain(name, each) for each in error.errors()]
    if problems:
        raise OnevecError("\n".join(problems))
    for name, value in found.items():
        nested = {kinds.Changes: [value], kinds.Variants: value}.get(types.get(name, Any), [])
        for changes in nested.values() if isinstance(nested, dict) else nested:
            check_names(changes)
            changes.update(typed(changes, declared_types() if changes else {}))
    return found


def declared_types() -> dict[str, Any]:
    """Of all the chapters' parameters, and of a run's settings."""
    every = (each for path in notebooks.chapters() for each in notebooks.parameters(path))
    known = {kind.__name__: kind for kind in (str, int, float, bool)} | vars(kinds)
    settings = {name: f.rebuild_annotation() for name, f in RunSettings.model_fields.items()}
    return settings | {each.name: known.get(each.kind, Any) for each in every}


def resolve(given: Mapping[str, Any]) -> dict[str, Any]:
    """The profile, and the checked values that replace its own. A name beats `settings`."""
    flat = {name: value for name, value in given.items() if value is not None}
    if not isinstance(settings := flat.pop("settings", {}), dict):
        raise OnevecError(f"`settings` is {settings!r}, and must map names to values.")
    check_names(settings | flat)
    typed({n: v for n, v in (settings | flat).items() if v is not None}, declared_types())
    profile = (settings | flat).get("profile", "sample")
    base = values_of({"profile": profile})
    return (
        {n: v for n, v in settings.items() if v not in (None, base[n])}
        | flat
        | {"profile": profile}
    )


def values_of(resolved: Mapping[str, Any]) -> dict[str, Any]:
    return defaults() | read_params(resolved["profile"]) | dict(resolved)


def departures(resolved: Mapping[str, Any]) -> dict[str, Any]:
    """What differs from the profile, and bears on the results."""
    base = values_of({"profile": resolved["profile"]})
    return {n: value for n, value in resolved.items() if value != base[n] and n not in LOCAL}


def naming(resolved: Mapping[str, Any]) -> dict[str, Any]:
    """As a params file that repeats the run."""
    return {"profile": resolved["profile"]} | departures(resolved)


def in_words(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def run_name(base: str, changes: Mapping[str, Any]) -> str:
    """`sample+bivase_beta=1`, or with a hash where the changes are long or have odd signs."""
    suffix = "".join(f"+{name}={value}" for name, value in sorted(changes.items()))
    return base + (suffix if re.fullmatch(r"[\w+=.-]{,60}", suffix) else f"+{digest(changes)[:8]}")


def folders(resolved: Mapping[str, Any]) -> tuple[Path, Path]:
    """The run's folder, and its cache. Runs that their changes name share the profile's."""
    runs, profile = project.working_folder() / "runs", resolved["profile"]
    if name := resolved.get("output_dir"):
        folder = project.working_folder() / Path(name).expanduser()
        return folder, folder / "steps"
    folder = runs / run_name(profile, departures(resolved))
    return folder, (folder if (folder / "steps").exists() else runs / profile) / "steps"
