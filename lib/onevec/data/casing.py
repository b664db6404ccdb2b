"""Giving capitals back to what a lower-casing model decodes."""

from collections import Counter
from collections.abc import Iterable

import regex

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_INNER_WORD = regex.compile(r"(?<=[\p{L}\p{M}\p{N},] )[\p{L}\p{M}]+")
_OPENING = regex.compile(r"(?:^|(?<=[.!?][\"”»]? ))[^\p{L}\p{N}]*\K\p{Ll}")
MIN_COUNT = 2


def capitalised_words(sentences: Iterable[str]) -> list[str]:
    """The words that mostly have a capital inside a sentence, each in its commonest spelling."""
    counts = Counter(word for sentence in sentences for word in _INNER_WORD.findall(sentence))
    usual: dict[str, str] = {}
    for word, count in counts.most_common():
        if count >= MIN_COUNT:
            usual.setdefault(word.lower(), word)
    return sorted(word for lower, word in usual.items() if word != lower)


def restore_capitals(sentences: Iterable[str], words: Iterable[str]) -> list[str]:
    usual = {word.lower(): word for word in words}

    def spelt(match: regex.Match[str]) -> str:
        # What follows an apostrophe, as in "it's", is an ending and no word.
        ending = regex.match(r"\p{L}['’]", match.string[max(0, match.start() - 2) : match.start()])
        return match[0] if ending and len(match[0]) < 3 else usual.get(match[0], match[0])

    return [_OPENING.sub(lambda m: m[0].upper(), _WORD.sub(spelt, text)) for text in sentences]
