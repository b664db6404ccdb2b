"""Changes to a batch that make short, clean training text more like real text."""

from pathlib import Path

import numpy as np

from onevec.data.batching import Batching
from onevec.errors import OnevecError
from onevec.files import read_json

Sentences = list[np.ndarray]

MAX_JOINED_PAIRS = 4
MAX_JOINED_TOKENS = 64
MAX_NAME_TOKENS = 3
SPECIAL_TOKENS, BYTES = 4, 256  # the first of a vocabulary of ours
BYTE_ROWS = 0.25  # of the scrambled ones: another script is a long run of bytes
WORD_STARTS = ("Ġ", "▁")  # how byte-level BPE and Unigram write a space


def join(sides: tuple[Sentences, Sentences], size: int) -> tuple[Sentences, ...]:
    """Each `size` pairs as one long pair, between one start mark and one end mark."""

    def one(parts: Sentences) -> np.ndarray:
        return np.concatenate([parts[0][:1], *(part[1:-1] for part in parts), parts[0][-1:]])

    return tuple([one(side[n : n + size]) for n in range(0, len(side), size)] for side in sides)


def scramble(
    sentences: Sentences, length: int, vocabulary: int, rng: np.random.Generator
) -> Sentences:
    """The same text in rows of `length` tokens. In each, a random share is made random."""
    start, end = sentences[0][[0, -1]]
    text = np.concatenate([sentence[1:-1] for sentence in sentences])
    rows = []
    for row in np.split(text, range(length - 2, len(text), length - 2)):
        last = SPECIAL_TOKENS + BYTES if rng.random() < BYTE_ROWS else vocabulary
        random = rng.integers(SPECIAL_TOKENS, last, len(row))
        changed = np.where(rng.random(len(row)) < rng.random(), random, row)
        rows.append(np.concatenate([[start], changed, [end]]))
    return rows


class Subwords:
    """What a tokenizer's file says of each token: if it is a merge, and if it opens a word."""

    def __init__(self, tokenizer_file: Path) -> None:
        model = read_json(tokenizer_file)["model"]
        if model["type"] == "BPE":
            ids, merges = model["vocab"], [left + right for left, right in model["merges"]]
        elif model["type"] == "Unigram":
            ids = {token: number for number, (token, _) in enumerate(model["vocab"])}
            merges = [token for token in ids if len(token) > 1 and not token.startswith("<")]
        else:
            raise OnevecError("`named_share` needs a BPE or a Unigram tokenizer.")
        merged = np.zeros(len(ids), bool)
        merged[[ids[token] for token in merges]] = True
        self.opens_word = np.zeros(len(ids), bool)
        self.opens_word[[n for token, n in ids.items() if token.startswith(WORD_STARTS)]] = True
        self.openings = np.flatnonzero(merged & self.opens_word)
        self.endings = np.flatnonzero(merged & ~self.opens_word)

    def with_name(self, pair: Sentences, rng: np.random.Generator) -> Sentences:
        """Both sides with one made-up word, since names and numbers pass through a translation."""
        endings = rng.choice(self.endings, rng.integers(MAX_NAME_TOKENS))
        name = [rng.choice(self.openings), *endings]
        places = ([1, *np.flatnonzero(self.opens_word[side])] for side in pair)
        return [np.insert(side, rng.choice(p), name) for side, p in zip(pair, places, strict=True)]


class Augmenter:
    def __init__(self, settings: Batching, tokenizer_file: Path, max_tokens: int) -> None:
        self.settings, self.max_tokens = settings, max_tokens
        if settings.named_share:
            self.subwords = Subwords(tokenizer_file)
        self.vocabulary = len(read_json(tokenizer_file)["model"]["vocab"])

    def scrambled(self, sentences: Sentences, min_rows: int, rng: np.random.Generator) -> Sentences:
        """So that a model learns to carry any token at any length, and not to guess it."""
        if rng.random() >= self.settings.scrambled_share:
            return sentences
        # The last positions are in the longest rows alone, so the limit is drawn more often.
        length = min(int(rng.integers(3, int(1.1 * self.max_tokens) + 1)), self.max_tokens)
        rows = scramble(sentences, length, self.vocabulary, rng)
        return rows if len(rows) >= min_rows else sentences

    def joined(
        self, texts: Sentences, targets: Sentences, min_rows: int, rng: np.random.Generator
    ) -> tuple[Sentences, ...]:
        """The batch's pairs, for the encoder and the decoder alike."""
        if rng.random() >= self.settings.joined_share:
            return texts, targets
        room = min(MAX_JOINED_TOKENS, self.max_tokens) // max(map(len, texts + targets))
        size = min(int(rng.integers(2, MAX_JOINED_PAIRS + 1)), room, len(texts) // (2 * min_rows))
        return join((texts, targets), size) if size > 1 else (texts, targets)

    def named(
        self, texts: Sentences, targets: Sentences, decoded_rows: int, rng: np.random.Generator
    ) -> tuple[Sentences, ...]:
        """What the encoder reads. The first `decoded_rows` keep their wording."""
        sides = [list(texts), list(targets)]
        named = rng.random(len(texts)) < self.settings.named_share
        for row in np.flatnonzero(named[decoded_rows:]) + decoded_rows:
            sides[0][row], sides[1][row] = self.subwords.with_name([s[row] for s in sides], rng)
        return tuple(
            [new if len(new) <= self.max_tokens else old for new, old in zip(*both, strict=True)]
            for both in zip(sides, (texts, targets), strict=True)
        )
