"""Where the notebooks, the profiles and the book's sources are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel carries its own copy; an editable install uses the checkout's.
ROOT = _PACKAGE / "project" if (_PACKAGE / "project").is_dir() else _PACKAGE.parent.parent
NOTEBOOKS, PARAMS, BOOK = ROOT / "notebooks", ROOT / "params", ROOT / "book"
RESULTS = BOOK / "results"
