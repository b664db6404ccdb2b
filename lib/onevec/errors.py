"""The exceptions that are meant for the user to read."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from difflib import get_close_matches
from typing import Any, Literal, get_args, get_origin


class OnevecError(Exception):
    """A problem that the user can mend. The command line prints it without a traceback."""


class Diverged(OnevecError):
    """Training stopped being finite."""


class CannotLoad(OnevecError):
    """A pretrained model is neither on this machine nor to be had from the Hub."""


class ForeignModel(OnevecError):
    """A model that onevec did not save."""


class TruncationWarning(UserWarning):
    """Text past a model's token limit was left out."""

    def __init__(self, count: int, limit: int) -> None:
        super().__init__(count, limit)
        self.count, self.limit = count, limit

    def __str__(self) -> str:
        sentences = "1 sentence was" if self.count == 1 else f"{self.count:,} sentences were"
        return f"{sentences} cut to the model's limit of {self.limit} tokens."


class AlphabetWarning(UserWarning):
    """Sentences are written in letters that a model never read."""

    def __init__(self, rows: Sequence[int], first: int = 0, unit: str = "position") -> None:
        self.rows, self.first, self.unit = [int(row) for row in rows], first, unit
        super().__init__(self.rows, first, unit)

    def places(self) -> str:
        named = ", ".join(f"{self.unit} {row + self.first}" for row in self.rows[:10])
        return f"{named} and {len(self.rows) - 10:,} more" if len(self.rows) > 10 else named

    def __str__(self) -> str:
        return (
            f"The model has not learnt the letters of {self.places()}, "
            "so their vectors mean nothing."
        )


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise OnevecError(f"`{name}` is {value!r}, and must be one of: {', '.join(choices)}.")


def check_choices(settings: Any) -> None:
    """Hold each `Literal` field of a dataclass to its choices."""
    for field in fields(settings):
        if get_origin(field.type) is Literal:
            check_choice(field.name, getattr(settings, field.name), get_args(field.type))


def nearest(name: str, choices: Iterable[str]) -> str:
    """The choice that `name` most likely meant."""
    return get_close_matches(name.lower(), list(choices), n=1, cutoff=0)[0]
