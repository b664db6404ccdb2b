"""The manual's page of parameters, which `python -m onevec_book.reference` rewrites."""

import json

from onevec.study import notebooks, params, project
from onevec.study.kinds import RunSettings

INTRODUCTION = """\
# Parameters

A notebook's parameter cell lists the parameters that it uses, and `papermill --help-notebook FILE`
prints them. Their defaults are in `params/sample.yaml`. A misspelt name or a value out of range
fails at once, and the message gives the nearest valid one.
[Running the study](running.md) shows how to set them, and [Your own data](own-data.md) describes
`corpora` and `task_files`.

Any other choice, such as a loss weight, is written in the cell that uses it.

This page is generated from the notebooks. A parameter stands under the chapter that declares it.
"""


def _table(rows: list[tuple[str, object, str]]) -> list[str]:
    lines = [f"| `{name}` | `{json.dumps(value)}` | {meaning} |" for name, value, meaning in rows]
    return ["| Name | Default | Meaning |", "|---|---|---|", *lines, ""]


def parameter_page() -> str:
    lines, listed, defaults = [INTRODUCTION], set(), params.defaults() | {"settings": {}}
    for notebook in notebooks.chapters():
        new = [each for each in notebooks.parameters(notebook) if each.name not in listed]
        listed.update(each.name for each in new)
        if new:
            lines.append(f"## `{notebook.stem}`\n")
            lines += _table([(p.name, defaults[p.name], p.comment) for p in new])
    lines += ["## Settings of a run\n", f"{RunSettings.__doc__}\n"]
    fields = RunSettings.model_fields.items()
    return "\n".join(lines + _table([(n, defaults[n], f.description or "") for n, f in fields]))


if __name__ == "__main__":
    (project.BOOK / "guide" / "parameters.md").write_text(parameter_page(), "utf-8")
