"""`python -m onevec_book.bundle` trains the `laptop` profile's `vlaro-pretrained`, and ships it."""

import shutil

from onevec.files import replacing, write_json
from onevec.models.location import BUNDLED
from onevec.study import notebooks, params, run, runner
from onevec.study.record import BUNDLED_TRAINING
from onevec.study.results import ENTRY, Result

CARD = BUNDLED / "README.md"


def ship(trained: Result) -> None:
    """Replace the bundled model and the record of its training. The model card stays."""
    with replacing(BUNDLED) as scratch:
        shutil.copytree(trained.model, scratch)
        shutil.copy(CARD, scratch)
        write_json(scratch / BUNDLED_TRAINING.name / ENTRY, trained.as_entry() | {"files": []})


if __name__ == "__main__":
    resolved = params.resolve({"profile": "laptop", "pretrained_bundled": False})
    runner.run_without_kernel(resolved, [notebooks.makers()["vlaro_pretrained"]])
    run.open_run(resolved)
    ship(run.load("vlaro_pretrained").result)
