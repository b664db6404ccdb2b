"""What a tokenizer's settings keep of its text's spelling: the letters, and the usual words.

A tokenizer may fold case and accents. The words give them back to what is decoded.
"""

import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any

import regex

_LETTER = regex.compile(r"\p{L}")
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_INNER_WORD = regex.compile(r"(?<=[\p{L}\p{M}\p{N},] )[\p{L}\p{M}]+")
_OPENING = regex.compile(r"(?:^|(?<=[.!?][\"”»]? ))[^\p{L}\p{N}]*\K\p{Ll}")
MIN_COUNT = 2
ALPHABET_COVERAGE = 0.999  # of a language's letters; the rest are in quotations from others
MAX_FOREIGN_SHARE = 0.2  # of a sentence's letters, which leaves room for a foreign name
WORDS, ALPHABET = "capitalised_words", "alphabet"  # the names of the settings

Fold = Callable[[str], str]


def _fold(tokenizer: Any) -> Fold:
    normalizer = tokenizer.backend_tokenizer.normalizer
    return str if normalizer is None else normalizer.normalize_str


def usual_spellings(
    sentences: Iterable[str], fold: Fold = str.lower, known: Iterable[str] = ()
) -> list[str]:
    """The words whose commonest spelling inside a sentence, or else `known` one, is not folded."""
    counts = Counter(word for sentence in sentences for word in _INNER_WORD.findall(sentence))
    usual: dict[str, str] = {}
    for word in [*(word for word, count in counts.most_common() if count >= MIN_COUNT), *known]:
        usual.setdefault(fold(word), word)
    return sorted(word for folded, word in usual.items() if word != folded)


def restore_spelling(tokenizer: Any, sentences: list[str]) -> list[str]:
    if (words := tokenizer.init_kwargs.get(WORDS)) is None:
        return sentences
    fold = _fold(tokenizer)  # slow beside `lower`, and the list is long
    usual = {word.lower() if word.isascii() else fold(word): word for word in words.split()}

    def spelt(match: regex.Match[str]) -> str:
        # What follows an apostrophe, as in "it's", is an ending and no word.
        ending = regex.match(r"\p{L}['’]", match.string[max(0, match.start() - 2) : match.start()])
        return match[0] if ending and len(match[0]) < 3 else usual.get(match[0], match[0])

    return [_OPENING.sub(lambda m: m[0].upper(), _WORD.sub(spelt, text)) for text in sentences]


def alphabet(sentences: Iterable[str], fold: Fold) -> set[str]:
    """The common letters of one language's text, folded and in lower case."""
    counts: Counter[str] = Counter()
    for character, count in Counter(unicodedata.normalize("NFC", " ".join(sentences))).items():
        counts.update(dict.fromkeys(_LETTER.findall(fold(character).lower()), count))
    letters = dict(counts.most_common())
    enough = ALPHABET_COVERAGE * sum(letters.values())
    before = accumulate(letters.values(), initial=0)
    return {letter for letter, covered in zip(letters, before, strict=False) if covered < enough}


def learn_spelling(tokenizer: Any, read: Iterable[Sequence[str]], written: Iterable[str]) -> None:
    """Add the letters of the languages that a model has `read`, and the words that it writes."""
    settings, fold = tokenizer.init_kwargs, _fold(tokenizer)
    letters = set(settings.get(ALPHABET, "")).union(*(alphabet(text, fold) for text in read))
    settings[ALPHABET] = "".join(sorted(letters))
    if fold("A") == "a":
        settings[WORDS] = " ".join(usual_spellings(written, fold, settings.get(WORDS, "").split()))


def foreign_rows(tokenizer: Any, sentences: Sequence[str]) -> list[int]:
    """The positions of the sentences with many letters outside the tokenizer's alphabet."""
    if not (known := set(tokenizer.init_kwargs.get(ALPHABET, ""))):
        return []
    fold, reads_ascii = _fold(tokenizer), known.issuperset(string.ascii_lowercase)

    def is_foreign(text: str) -> bool:
        if reads_ascii and text.isascii():
            return False
        letters = _LETTER.findall(fold(text).lower())
        return sum(letter not in known for letter in letters) > MAX_FOREIGN_SHARE * len(letters)

    return [row for row, text in enumerate(sentences) if is_foreign(text)]
