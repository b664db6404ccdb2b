"""Reading and checking parameters. A mistake fails at once, and names the nearest valid choice."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from onevec.data.benchmarks import TATOEBA
from onevec.data.readers import read_lines
from onevec.data.sources import Source
from onevec.data.tasks import TaskFile
from onevec.errors import OnevecError, nearest
from onevec.study.project import PARAMS
from onevec.study.schema import ABLATIONS, FIELDS, PROFILES, RECIPES, Params
from onevec.study.schema.measures import Baseline, Grid

# These say where and how a run happens, and not what it finds.
LOCAL = ("output_dir", "published", "reuse_published", "device", "jobs", "checkpoint_seconds")
ENTRIES: dict[str, type[BaseModel]] = {
    "corpora": Source,
    "task_files": TaskFile,
    "baselines": Baseline,
    "grids": Grid,
}
FLOORS = ("tfidf", "untrained", "mlm", "constant")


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


def parse_yaml(text: str, where: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise OnevecError(f"{where} is not valid YAML: {error}") from error


def read_params(name: str | Path) -> dict[str, Any]:
    """What a params file, or the profile of that name, sets."""
    path = PARAMS / f"{name}.yaml" if name in PROFILES else Path(name)
    if not path.is_file():
        hint = nearest(path.stem, PROFILES)
        raise OnevecError(f"{name} is neither a file nor a profile. Did you mean {hint!r}?")
    values = parse_yaml("\n".join(read_lines(path)), path) or {}
    if not isinstance(values, dict):
        raise OnevecError(f"{path} must hold lines of the form `name: value`.")
    return values


def _explain(error: Any) -> str:
    place, context, given = (
        [str(part) for part in error["loc"]],
        error.get("ctx", {}),
        error["input"],
    )
    name = "_".join(place[:2]) if place[0] in RECIPES else place[0]
    name = ".".join([name, *place[2 if place[0] in RECIPES else 1 :]])
    advice = error["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if error["type"] == "extra_forbidden":
        fields = ENTRIES[place[0]].model_fields
        return f"`{name}` is unknown. Did you mean `{nearest(place[-1], fields)}`?"
    if error["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        advice += f" Did you mean {nearest(str(given), choices)!r}?"
    elif bounds := [context[bound] for bound in ("ge", "le") if bound in context]:
        advice += f" The nearest valid value is {bounds[0]}."
    return f"`{name}`: {advice}" if isinstance(given, dict) else f"`{name}` is {given!r}. {advice}"


def _validate(flat: Mapping[str, Any]) -> Params:
    if unknown := [str(name) for name in flat if name not in FIELDS]:
        hints = (
            f"Unknown parameter `{name}`. Did you mean `{nearest(name, FIELDS)}`?"
            for name in unknown
        )
        raise OnevecError("\n".join(hints))
    nested: dict[str, Any] = {}
    for name, value in flat.items():
        recipe, _, rest = name.partition("_")
        if recipe in RECIPES:
            nested.setdefault(recipe, {})[rest] = value
        else:
            nested[name] = value
    try:
        params = Params(**nested)
    except ValidationError as error:
        raise OnevecError("\n".join(map(_explain, error.errors()))) from None
    for code in set(params.tatoeba_languages) - set(TATOEBA):
        short = {long: short for short, long in TATOEBA.items()}.get(code) or nearest(code, TATOEBA)
        raise OnevecError(f"`tatoeba_languages`: there is no {code!r}. Did you mean {short!r}?")
    if params.min_characters > (longest := min(params.max_characters, params.pair_max_characters)):
        raise OnevecError(f"`min_characters` can be at most the longest allowed, {longest}.")
    return params


def flatten(params: Params) -> dict[str, Any]:
    values = params.model_dump(mode="json")
    for recipe in RECIPES:
        values |= {f"{recipe}_{name}": value for name, value in values.pop(recipe).items()}
    return values


def changed(params: Params, changes: Mapping[str, Any]) -> Params:
    return _validate(flatten(params) | dict(changes))


def load_params(given: Mapping[str, Any]) -> Params:
    """The schema's defaults, then the profile, then what was given. None means not given."""
    given = {name: value for name, value in given.items() if value is not None}
    profile = _validate({"profile": given.get("profile", "sample")}).profile
    params = _validate(read_params(profile) | given)
    for name, changes in params.variants.items():
        if not re.fullmatch(r"v?laro-[\w-]+", name):
            raise OnevecError(f"`variants`: name {name!r} as laro-NAME or vlaro-NAME.")
        if name in ABLATIONS:
            raise OnevecError(
                f"`variants`: {name!r} names a row of the ablation. Choose another name."
            )
        changed(params, changes)
    changed(params, params.controls)
    taken = [*RECIPES, *params.variants, *FLOORS]
    for parameter in ("peers", "baselines"):
        for name in getattr(params, parameter):
            if not re.fullmatch(r"[\w-]+", name) or name in taken:
                raise OnevecError(
                    f"`{parameter}`: {name!r} must be a new name, of letters, digits and hyphens."
                )
            taken.append(name)
    return params


def departures(params: Params) -> dict[str, Any]:
    """What differs from the profile, and bears on the results."""
    base = flatten(load_params({"profile": params.profile}))
    return {n: value for n, value in flatten(params).items() if value != base[n] and n not in LOCAL}
