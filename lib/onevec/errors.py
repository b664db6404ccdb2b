"""The exceptions that are meant for the user to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class OnevecError(Exception):
    """A problem that the user can mend. The command line prints it without a traceback."""


class Diverged(OnevecError):
    """Training stopped being finite."""


class CannotLoad(OnevecError):
    """A pretrained model is neither on this machine nor to be had from the Hub."""


def nearest(name: str, choices: Iterable[str]) -> str:
    """The choice that `name` most likely meant."""
    return get_close_matches(name.lower(), list(choices), n=1, cutoff=0)[0]
