"""Where the notebooks, the profiles and the book's sources are: in the checkout."""

from pathlib import Path

ROOT = Path(__file__).parents[3]
NOTEBOOKS, PARAMS, BOOK = ROOT / "notebooks", ROOT / "params", ROOT / "book"
RESULTS = BOOK / "results"
