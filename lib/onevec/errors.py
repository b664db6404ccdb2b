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


def listed(rows: Sequence[int], first: int = 0, unit: str = "position") -> str:
    named = ", ".join(f"{unit} {row + first}" for row in rows[:10])
    return f"{named} and {len(rows) - 10:,} more" if len(rows) > 10 else named


class TruncationWarning(UserWarning):
    """Text past a model's token limit was left out. `rows` are those sentences' positions."""

    def __init__(self, rows: Sequence[int], limit: int, places: str = "") -> None:
        self.rows, self.limit, self.places = [*map(int, rows)], limit, places or listed(rows)
        super().__init__(self.rows, limit, places)

    def __str__(self) -> str:
        sentences = (
            "1 sentence was" if len(self.rows) == 1 else f"{len(self.rows):,} sentences were"
        )
        return f"{sentences} cut to the model's limit of {self.limit} tokens: {self.places}."


class AlphabetWarning(UserWarning):
    """The sentences at the positions `rows` are written in letters that a model never read."""

    def __init__(self, rows: Sequence[int], places: str = "") -> None:
        self.rows, self.places = [*map(int, rows)], places or listed(rows)
        super().__init__(self.rows, places)

    def __str__(self) -> str:
        return (
            f"The model has not learnt the letters of {self.places}, so their vectors mean nothing."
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
