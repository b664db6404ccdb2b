"""Normalising a sentence, and deciding when two sentences are the same."""

import html
import re
import unicodedata

import regex
from xxhash import xxh3_64_intdigest

# Joiners (U+200C, U+200D) stay: they are part of the spelling in Persian and Indic scripts.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_ENTITY = re.compile(r"&#?\w+;")
_NOT_WORD = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def normalise(text: str) -> str:
    """Compose accents, resolve HTML entities, drop invisible marks and collapse white space."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def key(normalised: str) -> int:
    """A 64-bit hash that ignores case, punctuation and spacing; 0 if nothing else is there."""
    folded = _NOT_WORD.sub("", normalised.casefold())
    return xxh3_64_intdigest(folded.encode()) if folded else 0
