"""Normalising a sentence, and deciding when two sentences are the same."""

import html
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

import regex
from xxhash import xxh3_64_intdigest

# Joiners (U+200C, U+200D) stay: they are part of the spelling in Persian and Indic scripts.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_ENTITY = re.compile(r"&#?\w+;")
# Punctuation is typed in many ways. Symbols carry meaning, and so does a number's minus sign.
_MEANINGLESS = regex.compile(r"[^\p{L}\p{M}\p{N}\p{Sm}\p{Sc}\p{So}#%]+")
_MINUS = regex.compile(r"(?<=^|[ (])-(?=\d)")
_WORDY = regex.compile(r"[\p{L}\p{M}\p{N}]")
_CLOSING = regex.compile(r"(?<=[^\p{STerm}…])[\p{STerm}…]+$")
# Not 01 or 1.10, which may be codes beside 1 and 1.1.
_NUMBER = re.compile(r"[+-]?(0|[1-9]\d*)([.,]0+|([.,]\d+)?[eE][+-]\d{1,3})?")


def normalise(text: str) -> str:
    """Compose accents, resolve HTML entities, drop invisible marks and collapse white space."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def key(normalised: str) -> int:
    """For corpora: a 64-bit hash that ignores case, punctuation and spacing; 0 without a word."""
    signed = _MINUS.sub("−", normalised) if "-" in normalised else normalised
    folded = _MEANINGLESS.sub("", signed.casefold())
    return xxh3_64_intdigest(folded.encode()) if _WORDY.search(folded) else 0


def identity(text: str) -> str:
    """For a user's rows: alike only where case, spacing or a closing mark is all that differs."""
    return _CLOSING.sub("", "".join(normalise(text).casefold().split()))


def one_spelling(labels: Iterable[str]) -> dict[str, str]:
    """Each label's class. `1` and `1.0` are one, as are composed and combining accents."""
    classes: dict[str | Decimal, list[str]] = {}
    for label in dict.fromkeys(labels):
        plain = normalise(label)
        number = _NUMBER.fullmatch(unicodedata.normalize("NFKC", plain))
        value = Decimal(number[0].replace(",", ".")) if number else plain
        classes.setdefault(value, []).append(label)
    return {label: min(alike, key=len) for alike in classes.values() for label in alike}
