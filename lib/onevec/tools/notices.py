"""Adding up the warnings of many calls to a model, so that a run gives one of each kind."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from onevec.errors import AlphabetWarning, TruncationWarning, listed


@dataclass
class Notices:
    cut: list[int] = field(default_factory=list)  # the positions of the sentences that were cut
    limit: int = 0
    unread: list[int] = field(default_factory=list)  # and of those in unknown letters

    def add(self, other: "Notices", start: int = 0) -> None:
        """`other` counts its positions from `start`."""
        self.cut += [start + row for row in other.cut]
        self.unread += [start + row for row in other.unread]
        self.limit = self.limit or other.limit

    def warn(self, places: Callable[[list[int]], str] = listed) -> None:
        """`places` says positions as the user knows them."""
        if self.cut:
            warnings.warn(TruncationWarning(self.cut, self.limit, places(self.cut)), stacklevel=2)
        if self.unread:
            warnings.warn(AlphabetWarning(self.unread, places(self.unread)), stacklevel=2)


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
            notices.add(Notices(message.rows, message.limit))
        elif isinstance(message, AlphabetWarning):
            notices.add(Notices(unread=message.rows))
        else:
            warnings.warn(message, stacklevel=1)
