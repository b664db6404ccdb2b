"""What is generated from the schema: `python -m onevec.study.reference` rewrites it."""

import json
from typing import Any

import nbformat

from onevec.study import project
from onevec.study.notebook import PARAMETER_CELL
from onevec.study.params import flatten, load_params
from onevec.study.schema import FIELDS, SECTIONS

PAGE = project.BOOK / "guide" / "parameters.md"
INTRODUCTION = """\
# Parameters

One schema checks every parameter, whether it comes from a file, from `-p` or from a notebook's
first cell. A misspelt name or a value out of range fails at once, and the message gives the nearest
valid one. A parameter that you leave out comes from the profile. [Running the study](running.md)
shows how to set them, and [Your own data](own-data.md) describes `corpora` and `task_files`.

This page is generated from `lib/onevec/study/schema/`.
"""
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def _allowed(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    bounds = [f"{sign}\u00a0{schema[name]}" for name, sign in _BOUNDS.items() if name in schema]
    kind = {"array": "list", "object": "mapping"}.get(schema["type"], schema["type"])
    return ", ".join([kind, *bounds])


def parameter_page() -> str:
    quick, lines = flatten(load_params({"profile": "quick"})), [INTRODUCTION]
    for prefix, section in SECTIONS:
        lines += [
            f"## {section.__doc__}\n",
            "| Name | In `quick` | Allowed | Meaning |",
            "|---|---|---|---|",
        ]
        for name, schema in section.model_json_schema()["properties"].items():
            value = json.dumps(quick[prefix + name])
            lines.append(
                f"| `{prefix}{name}` | `{value}` | {_allowed(schema)} | {schema['description']} |"
            )
        lines.append("")
    return "\n".join(lines)


def parameter_cell() -> str:
    """Every name is listed, because papermill warns of each one that the cell lacks."""
    header = (
        f"{PARAMETER_CELL}. None takes the profile's value; book/guide/parameters.md explains each."
    )
    return "\n".join(
        [header, 'profile = "sample"', *(f"{name} = None" for name in FIELDS if name != "profile")]
    )


def rewrite() -> None:
    PAGE.write_text(parameter_page(), "utf-8")
    for path in project.NOTEBOOKS.glob("*.ipynb"):
        notebook = nbformat.read(path, 4)
        for cell in notebook.cells:
            if "parameters" in cell.metadata.get("tags", []):
                cell.source = parameter_cell()
        nbformat.write(notebook, path)


if __name__ == "__main__":
    rewrite()
