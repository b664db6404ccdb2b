"""What follows from the parameter cells: `python -m onevec_book.reference` rewrites it."""

import ast
import json

from onevec.files import write_json
from onevec.study import cells, params, project
from onevec.study.kinds import RunSettings

PAGE = project.BOOK / "guide" / "parameters.md"
INTRODUCTION = """\
# Parameters

A notebook's parameter cell lists the parameters that it uses, and `papermill --help-notebook FILE`
prints them. Their defaults are the `sample` profile. A misspelt name or a value out of range fails
at once, and the message gives the nearest valid one. [Running the study](running.md) shows how to
set them, and [Your own data](own-data.md) describes `corpora` and `task_files`.

Any other choice, such as a loss weight or a probe's strengths, is written in the cell that uses it.
A key of a mapping can be set alone: `laro_pooling` is the key `pooling` of `laro_architecture`.

This page is generated from the notebooks. A parameter stands under the first chapter that has it.
"""


def _table(rows: list[tuple[str, object, str]]) -> list[str]:
    lines = [f"| `{name}` | `{json.dumps(value)}` | {meaning} |" for name, value, meaning in rows]
    return ["| Name | Default | Meaning |", "|---|---|---|", *lines, ""]


def parameter_page() -> str:
    lines, listed = [INTRODUCTION], set()
    for notebook in cells.notebooks():
        new = [each for each in cells.parameters(notebook) if each.name not in listed]
        listed.update(each.name for each in new)
        if new:
            lines.append(f"## `{notebook.stem}`\n")
            lines += _table([(p.name, ast.literal_eval(p.default), p.comment) for p in new])
    lines += ["## Settings of a run\n", f"{RunSettings.__doc__}\n"]
    fields = RunSettings.model_fields.items()
    return "\n".join(lines + _table([(n, f.default, f.description or "") for n, f in fields]))


if __name__ == "__main__":
    PAGE.write_text(parameter_page(), "utf-8")
    write_json(params.SHIPPED, params.defaults())
