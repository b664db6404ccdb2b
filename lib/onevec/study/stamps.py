"""Which code of each chapter the published record stands for."""

from pathlib import Path

from onevec.errors import OnevecError
from onevec.files import read_json, write_json
from onevec.study import notebooks, project
from onevec.study.provenance import commit

FILE = "code.json"


def check(chapter: str) -> None:
    stamps, path = read_json(project.RESULTS / FILE), project.NOTEBOOKS / f"{chapter}.ipynb"
    if chapter in stamps and stamps[chapter]["code"] != notebooks.code_hash(path):
        raise OnevecError(
            f"The cells of {chapter} are not those of the published run. If the edit changes no "
            "recorded result, say so with `onevec stamp`. Otherwise run and publish it again."
        )


def stamp(results: Path) -> list[str]:
    """Let the record stand for today's cells too. Returns the chapters that had changed."""
    stamps = read_json(results / FILE)
    now = {path.stem: notebooks.code_hash(path) for path in notebooks.chapters()}
    changed = [name for name in stamps if name in now and stamps[name]["code"] != now[name]]
    for name in changed:
        stamps[name] |= {"code": now[name], "stamped": commit()}
    write_json(results / FILE, stamps)
    return changed
