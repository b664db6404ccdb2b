"""The filters that each row passes on its own, in the role of Bifixer and Bicleaner."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from onevec.data.sources import Row
from onevec.data.text import key, normalise

# Very short translations differ in length by chance, so the ratio counts from this offset.
RATIO_SMOOTHING = 10
REASONS = ("no words", "length", "length ratio", "low score", "evaluation sentence", "duplicate")


@dataclass(frozen=True)
class Cleaning:
    min_characters: int = 2
    max_characters: int = 1000
    max_length_ratio: float = 2.5
    min_score: float = 0.4


class CleanRow(NamedTuple):
    texts: list[str]
    keys: list[int]


def typical_ratio(rows: Iterable[Row]) -> float:
    """How much longer a corpus's second side is: Chinese takes a third of English's characters.

    It is rounded to a power of two, so that it does not depend on which rows were looked at.
    """
    lengths = ([len(text) for text in row.texts] for row in rows)
    logs = [math.log2(sides[-1] / sides[0]) for sides in lengths if min(sides)]
    return 2.0 ** round(statistics.median(logs or [0]))


def clean(
    row: Row, rules: Cleaning, held_out: set[int], counts: Counter[str], ratio: float = 1.0
) -> CleanRow | None:
    """The normalised row, or None if a filter drops it. `counts` records what happened."""
    texts = [normalise(text) for text in row.texts]
    keys = [key(text) for text in texts]
    shortest, longest = min(map(len, texts)), max(map(len, texts))
    # Both sides' lengths, in the characters of the wordier one.
    low, high = sorted([len(texts[0]) * max(ratio, 1), len(texts[-1]) / min(ratio, 1)])
    if not all(keys):
        reason = "no words"
    elif shortest < rules.min_characters or longest > rules.max_characters:
        reason = "length"
    elif (high + RATIO_SMOOTHING) / (low + RATIO_SMOOTHING) > rules.max_length_ratio:
        reason = "length ratio"
    elif row.score is not None and not row.score >= rules.min_score:
        reason = "low score"
    elif not held_out.isdisjoint(keys):
        reason = "evaluation sentence"
    else:
        return CleanRow(texts, keys)
    counts[reason] += 1
    return None
