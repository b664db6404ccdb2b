"""A notebook's parameters. A value in its cell, or injected, wins, and None means the profile's."""

import inspect
import linecache
import re
import warnings
from typing import Any

import transformers

from onevec.errors import OnevecError, TruncationWarning
from onevec.study import notebooks, params, run, show, style
from onevec.study.kinds import RunSettings
from onevec.training.runtime import Runtime

_CELL, _BEFORE, _INJECTED = "_cell_values", "_before_injection", "_injected"  # in its globals
OF_THE_RUN = ("profile", "settings", "output_dir", *RunSettings.model_fields)  # for all chapters


def declare(namespace: dict[str, Any]) -> None:
    """End a parameter cell. Its names are gone until `start`, so that injected ones stand out."""
    cell = "".join(linecache.getlines(inspect.stack(0)[1].filename))
    names = [name for name in re.findall(r"(?m)^(\w+) *[:=]", cell) if name in namespace]
    namespace[_CELL] = {name: namespace.pop(name) for name in dict.fromkeys(names)}
    params.check_names(namespace[_CELL])
    for name in params.defaults():
        namespace.pop(name, None)
    namespace[_BEFORE] = set(namespace)


def _check_own(names: list[str], chapter: str) -> None:
    """Typed here, another chapter's parameter would do nothing."""
    declared = {
        path.stem: [p.name for p in notebooks.parameters(path)] for path in notebooks.chapters()
    }
    for name in (name for name in names if name not in declared.get(chapter, [name])):
        for other in (other for other in declared if name in declared[other] and name != "seed"):
            raise OnevecError(
                f"`{name}` is a parameter of {other}. Set it there, or in `settings`."
            )


def start(chapter: str, namespace: dict[str, Any]) -> Runtime:
    """Check the parameters, give each its value, and open the run that they name."""
    if before := namespace.pop(_BEFORE, None):
        new = [name for name in namespace if name not in before and not name.startswith("_")]
        namespace[_INJECTED] = {name: namespace.pop(name) for name in new}
    cell = {name: value for name, value in namespace[_CELL].items() if value is not None}
    of_the_run = {name: cell.pop(name) for name in list(cell) if name in OF_THE_RUN}
    _check_own(list(cell), chapter)
    resolved = params.resolve(of_the_run | namespace[_INJECTED])
    edits = {name: value for name, value in cell.items() if name not in resolved}
    values = params.values_of(resolved) | edits
    own = {name: values[name] for name in namespace[_CELL] if name in values}
    namespace.update(params.typed(own, namespace.get("__annotations__", {})))
    runtime = run.open_run(resolved, chapter, **edits)
    style.apply()
    transformers.logging.disable_progress_bar()
    # Some test sets hold whole paragraphs, and every model cuts them at its own limit.
    warnings.simplefilter("ignore", TruncationWarning)
    show.opening(resolved | edits, own)
    return runtime
