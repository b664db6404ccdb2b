"""Where the notebooks, the profiles and the book's sources are: in the wheel, or the checkout."""

from pathlib import Path

_PACKAGED = Path(__file__).parents[1] / "project"
IN_CHECKOUT = not _PACKAGED.is_dir()
ROOT = Path(__file__).parents[3] if IN_CHECKOUT else _PACKAGED
NOTEBOOKS, PARAMS, BOOK = ROOT / "notebooks", ROOT / "params", ROOT / "book"
RESULTS = BOOK / "results"
USES = NOTEBOOKS / "use"  # for the user's own files, and outside the study


def working_folder() -> Path:
    """JupyterLab starts a kernel beside its notebook; a run should not move with it."""
    return ROOT if Path.cwd() in (NOTEBOOKS, USES) else Path.cwd()
