"""Opening the study from a notebook's parameter cells."""

import ast
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from onevec.errors import TruncationWarning
from onevec.study.params import departures, load_params

if TYPE_CHECKING:
    from onevec.study.store import Study

PARAMETER_CELL = "# Parameters"  # papermill starts its injected cell with the same line
SAMPLE_NOTICE = (
    "The sample's sentences are model-written and model-labelled, and its models are tiny. "
    "This page shows the machinery only: its scores say nothing about the methods."
)


def given_parameters(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """What the latest parameter cells assigned, misspelt names included.

    They are found in the kernel's history, so that variables of later cells are not taken for
    parameters when a cell is run again.
    """
    names: list[str] = []
    for source in reversed(namespace["In"]):
        if source.startswith(PARAMETER_CELL):
            nodes = ast.walk(ast.parse(source))
            names += [
                n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            ]
        elif names:
            break
    return {name: namespace[name] for name in names}


def open_study(namespace: Mapping[str, Any]) -> "Study":
    """Check the parameters, and say at the top of the page what it shows."""
    params = load_params(given_parameters(namespace))
    from onevec.study import show, style
    from onevec.study.store import Study

    style.apply()
    # Some test sets hold whole paragraphs, and every model cuts them at its own limit.
    warnings.simplefilter("ignore", TruncationWarning)
    changes = ", ".join(f"{name} = {value}" for name, value in departures(params).items())
    words = [
        f"This page shows the {params.profile} profile{f', with {changes}' if changes else ''}."
    ]
    if params.published:
        words.append("Its results were read back from the published run.")
    else:
        words.append(
            "The last table says which results were computed now, and which were read back."
        )
    if params.evaluation_data == "sample" or "sample" in params.corpora:
        words.append(SAMPLE_NOTICE)
    show.note(" ".join(words))
    return Study(params)
