"""Reading and editing the notebooks, as a reader would."""

import ast
import subprocess
import symtable
import sys
from types import SimpleNamespace

from onevec.study import notebooks, project, store

# Few steps and rows: for tests that ask what ran, and not what it learnt.
SMALL = {
    **dict.fromkeys(["bivase_steps", "laro_steps", "vlaro_steps"], 4),
    **dict.fromkeys(
        ["pretrained_steps", "pretrained_recovery_steps", "pretrained_decoder_steps"], 4
    ),
    **dict.fromkeys(["bivase_width", "laro_width", "vlaro_width"], 16),
    **{"dev_sentences": 5, "dev_pairs": 5, "dev_evaluations": 1},
}


def path(stem):
    return project.NOTEBOOKS / f"{stem}.ipynb"


def functions(stem, *names):
    """Plain functions of a notebook, with its imports, and without running its experiments."""
    imports, *rest = notebooks.code_cells(path(stem))
    nodes = (node for cell in rest for node in ast.parse(cell.source).body)
    wanted = [node for node in nodes if getattr(node, "name", None) in names]
    namespace = {}
    exec(imports.source + "\n" + "\n".join(map(ast.unparse, wanted)), namespace)
    return SimpleNamespace(**namespace)


def names_in(cells):
    """The names that these cells read, and the global ones that they assign."""
    source = "\n".join(cell.source for cell in cells)
    read = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    symbols = symtable.symtable(source, "cells", "exec").get_symbols()
    return read, {symbol.get_name() for symbol in symbols if symbol.is_assigned()}


def edit(stem, old, new):
    """Replace text that occurs once in a notebook's cells, and save it."""
    import nbformat  # here, since `make gpu-check` runs without it

    notebook = nbformat.read(path(stem), 4)
    (cell,) = (cell for cell in notebook.cells if old in cell.source)
    assert cell.source.count(old) == 1
    cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, path(stem))


def computed():
    return [result.name for result in store.current().used.values() if result.origin == "computed"]


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=1500, **options)
