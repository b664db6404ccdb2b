"""Where the study's notebooks, profiles and pages are."""

from onevec.places import IN_CHECKOUT, ROOT, USES, working_folder

__all__ = [
    "BOOK",
    "IN_CHECKOUT",
    "NOTEBOOKS",
    "PARAMS",
    "RESULTS",
    "ROOT",
    "USES",
    "working_folder",
]

NOTEBOOKS, PARAMS, BOOK = ROOT / "notebooks", ROOT / "params", ROOT / "book"
RESULTS = BOOK / "results"
