"""Where the project's own files are: in the wheel, or in the checkout."""

from pathlib import Path

_PACKAGED = Path(__file__).parent / "project"
IN_CHECKOUT = not _PACKAGED.is_dir()
ROOT = Path(__file__).parents[2] if IN_CHECKOUT else _PACKAGED
USES = ROOT / "notebooks" / "use"  # for the user's own files, and outside the study
RESULTS = ROOT / "book" / "results"
MEASUREMENTS = RESULTS / "measurements"


def working_folder() -> Path:
    """JupyterLab starts a kernel beside its notebook; a run should not move with it."""
    return ROOT if Path.cwd() in (USES.parent, USES) else Path.cwd()
