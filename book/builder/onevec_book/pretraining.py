"""Training away from JupyterLab: with no kernel, and from a small folder of prepared data."""

import shutil
from pathlib import Path
from typing import Any

from onevec.errors import OnevecError, check_choice
from onevec.files import contents, replacing
from onevec.steps.roundtrip import TEST_SETS
from onevec.steps.text import built_in_tasks, read_test_set
from onevec.study import notebooks, params, run, runner, store


def prepare(resolved: dict[str, Any], folder: Path) -> None:
    """The tokens and the tests. The corpus's own text stays behind, as do the held-out hashes."""
    if names := contents(folder):
        raise OnevecError(f"{folder} holds other files, such as {names[0]}. Choose a new folder.")
    runner.run_without_kernel(resolved, [notebooks.makers()["sentences"]])
    run.open_run(resolved)
    text = run.load("sentences")
    run.load("own_tasks")
    built_in_tasks(text.selection, run.load("test_sets"))
    for name in TEST_SETS:  # of phase 4's round trip
        read_test_set(name, run.load("test_sets"))
    with replacing(folder) as scratch:
        for result in store.current().used.values():
            left_out = ["files"] if result in (text.corpus, text.held_out) else []
            target = scratch / "steps" / result.name / result.key
            shutil.copytree(
                result.files.parent, target, ignore=shutil.ignore_patterns(".*", *left_out)
            )


def pretrain(resolved: dict[str, Any], models: list[str], probe: bool) -> dict[str, Path]:
    """Execute the chapters that train these models, or all. Gives one process their folders."""
    saved_as = {
        "bivase": "phase_4",
        "laro": "laros",
        "vlaro": "vlaro",
        "vlaro_pretrained": "vlaro_pretrained",
    }
    variants = params.values_of(resolved)["variants"]
    saved_as |= {name: saved_as.get(name.partition("-")[0], "laros") for name in variants}
    for name in models:
        check_choice("--model", name, list(saved_as))
    results = [saved_as[name] for name in models or saved_as] + ["tasks"] * probe
    runner.run_without_kernel(resolved, [notebooks.makers()[name] for name in results])
    accelerator, folder = store.current().runtime.accelerator(), store.current().folder / "models"
    accelerator.end_training()
    folders = {name: folder / name.replace("vlaro_", "vlaro-") for name in models or saved_as}
    return folders if accelerator.is_main_process else {}
