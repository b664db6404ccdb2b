"""Adding up the warnings of many calls to a model, so that a run gives one of each kind."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from onevec.errors import AlphabetWarning, TruncationWarning


class PlacedAlphabetWarning(AlphabetWarning):
    """For places of several kinds, such as a file's rows and the query."""

    def __init__(self, rows: Sequence[int], named: Sequence[str]) -> None:
        super().__init__(rows)
        self.named = named
        self.args = (self.rows, named)

    def places(self) -> str:
        return ", and of ".join(self.named)


@dataclass
class Notices:
    cut: int = 0  # how many sentences were cut, and to how many tokens
    limit: int = 0
    unread: list[int] = field(default_factory=list)  # the positions of those in unknown letters

    def add(self, other: "Notices", start: int = 0) -> None:
        """`other` counts its positions from `start`."""
        self.cut, self.limit = self.cut + other.cut, self.limit or other.limit
        self.unread += [start + row for row in other.unread]

    def warn_of_cuts(self) -> None:
        if self.cut:
            warnings.warn(TruncationWarning(self.cut, self.limit), stacklevel=2)

    def warn(self, first: int = 0, unit: str = "position") -> None:
        self.warn_of_cuts()
        if self.unread:
            warnings.warn(AlphabetWarning(self.unread, first, unit), stacklevel=2)


@contextmanager
def gathered() -> Iterator[Notices]:
    """Holds the two warnings back, and has them when the block ends. Others pass."""
    notices = Notices()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TruncationWarning)
        warnings.simplefilter("always", AlphabetWarning)
        yield notices
    for message in (warning.message for warning in caught):
        if isinstance(message, TruncationWarning):
            notices.add(Notices(message.count, message.limit))
        elif isinstance(message, AlphabetWarning):
            notices.add(Notices(unread=list(message.rows)))
        else:
            warnings.warn(message, stacklevel=1)
