"""The bundled model as a step of the study: `python -m onevec.study.bundle` trains and ships it."""

import shutil

from onevec.errors import OnevecError
from onevec.files import replacing
from onevec.models.folder import weights_hash
from onevec.models.location import BUNDLED
from onevec.study import project
from onevec.study.params import LOCAL, flatten, load_params
from onevec.study.results import Result, copy_result, write_table
from onevec.study.store import Study

PROFILE = "laptop"
STEP = project.RESULTS / "bundled"
CARD = BUNDLED / "README.md"


def settings(study: Study) -> Study:
    """The same store, under the parameters that trained the bundled model."""
    values = flatten(load_params({"profile": PROFILE}))
    return study.variant({name: value for name, value in values.items() if name not in LOCAL})


def result(study: Study) -> Result:
    trained = study.note(STEP, "bundled")
    if weights_hash(BUNDLED) != trained.record["weights"]:
        raise OnevecError(f"The weights in {BUNDLED} have been changed. Install onevec again.")
    trained.model = BUNDLED
    return trained


def ship(trained: Result) -> None:
    """Replace the bundled model and its step's record. The model card stays."""
    with replacing(BUNDLED) as scratch:
        shutil.copytree(trained.model, scratch)
        shutil.copy(CARD, scratch)
    copy_result(trained.folder, STEP)


def main() -> None:
    # The steps import this module, to find the bundled model.
    from onevec.study.steps import crosslingual, subjects, training

    study = Study(load_params({"profile": PROFILE}))
    ship(training.translator(study.variant({"vlaro_bundled": False}), "vlaro"))
    shipped = subjects.Subject("vlaro", result(study))
    scored = [crosslingual.retrieval(study, shipped), crosslingual.translation(study, shipped)]
    write_table(subjects.scores_of(scored), STEP / "scores.csv")


if __name__ == "__main__":
    main()
