"""What one chapter passes to the next, as JSON: data and the library's settings, and never code."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from onevec.errors import OnevecError
from onevec.study.results import Result


def to_json(value: Any) -> Any:
    kind = type(value)
    if value is None or kind in (str, int, float, bool):
        return value
    if kind is list:
        return [*map(to_json, value)]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Result):
        return {"result": value.reference()}
    if isinstance(value, np.ndarray):
        return {"array": value.tolist()}
    if isinstance(value, pd.DataFrame):
        return {"table": to_json(value.to_dict("tight"))}
    if isinstance(value, pd.Series):
        return {"series": to_json(value.to_dict())}
    if kind in (tuple, dict):
        return {kind.__name__: [*map(to_json, value.items() if kind is dict else value)]}
    names = getattr(kind, "model_fields", None) or getattr(kind, "__dataclass_fields__", None)
    if names is not None and kind.__module__.startswith("onevec."):
        fields = {name: to_json(getattr(value, name)) for name in names}
        return {"class": f"{kind.__module__}:{kind.__name__}", "fields": fields}
    raise OnevecError(
        f"A {kind.__name__} cannot be saved for other chapters. Save tables, values, results "
        "or the library's settings, and put shared code into a module."
    )


def from_json(data: Any, find: Callable[[dict[str, str]], Result]) -> Any:
    def back(part: Any) -> Any:
        return from_json(part, find)

    match data:
        case list():
            return [*map(back, data)]
        case {"result": reference}:
            return find(reference)
        case {"array": items}:
            return np.array(items)
        case {"table": parts}:
            return pd.DataFrame.from_dict(back(parts), "tight")
        case {"series": items}:
            return pd.Series(back(items))
        case {"tuple": items}:
            return tuple(back(items))
        case {"dict": items}:
            return dict(back(items))
        case {"class": name, "fields": fields} if name.startswith("onevec."):
            kind = resolve_name(name)
            if isinstance(kind, type) and kind.__module__.startswith("onevec."):
                return kind(**{field: back(part) for field, part in fields.items()})
    return data
