"""Changes to a batch of pairs that make short, clean training text more like real text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onevec.errors import OnevecError
from onevec.files import read_json

Sentences = list[np.ndarray]

MAX_JOINED_PAIRS = 4
MAX_JOINED_TOKENS = 64
MAX_NAME_TOKENS = 3
SPLIT_ROUNDS = 2
WORD_START = "Ġ"  # how byte-level BPE writes a space


@dataclass(frozen=True)
class Augmentation:
    joined_share: float = 0.0  # of batches
    subword_dropout: float = 0.0  # of tokens
    named_share: float = 0.0  # of the pairs that are ranked and not decoded
    token_dropout: float = 0.0  # of those pairs' tokens


def join(sides: tuple[Sentences, Sentences], size: int) -> tuple[Sentences, ...]:
    """Each `size` pairs as one long pair, between one start mark and one end mark."""

    def one(parts: Sentences) -> np.ndarray:
        return np.concatenate([parts[0][:1], *(part[1:-1] for part in parts), parts[0][-1:]])

    return tuple([one(side[n : n + size]) for n in range(0, len(side), size)] for side in sides)


def thin(sentence: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    """Without a share of the tokens between its marks, so that no one word is relied on."""
    kept = rng.random(len(sentence)) >= rate
    kept[[0, -1]] = True
    return sentence[kept] if kept.sum() > 2 else sentence


class Subwords:
    """What a BPE tokenizer's file says of each token: its two halves, and if it opens a word."""

    def __init__(self, tokenizer_file: Path) -> None:
        model = read_json(tokenizer_file)["model"]
        if model["type"] != "BPE":
            raise OnevecError("`subword_dropout` and `named_share` need a BPE tokenizer.")
        ids = model["vocab"]
        self.halves = np.full((len(ids), 2), -1, np.int32)
        for left, right in model["merges"]:
            self.halves[ids[left + right]] = ids[left], ids[right]
        self.opens_word = np.zeros(len(ids), bool)
        self.opens_word[[n for token, n in ids.items() if token.startswith(WORD_START)]] = True
        merged = self.halves[:, 0] >= 0
        self.openings = np.flatnonzero(merged & self.opens_word)
        self.endings = np.flatnonzero(merged & ~self.opens_word)

    def split(self, sentences: Sentences, rate: float, rng: np.random.Generator) -> Sentences:
        """The same text, with each token's last merge undone at `rate`, and so for its halves."""
        ids, ends = np.concatenate(sentences), np.cumsum([*map(len, sentences)])
        candidates = np.ones(len(ids), bool)
        for _ in range(SPLIT_ROUNDS):
            chosen = candidates & (self.halves[ids, 0] >= 0) & (rng.random(len(ids)) < rate)
            halves, counts = self.halves[ids[chosen]], 1 + chosen
            ids, candidates = np.repeat(ids, counts), np.repeat(chosen, counts)
            ids[candidates] = halves.ravel()
            ends = np.cumsum(counts)[ends - 1]
        return np.split(ids, ends[:-1])

    def with_name(self, pair: Sentences, rng: np.random.Generator) -> Sentences:
        """Both sides with one made-up word, since names and numbers pass through a translation."""
        endings = rng.choice(self.endings, rng.integers(MAX_NAME_TOKENS))
        name = [rng.choice(self.openings), *endings]
        places = ([1, *np.flatnonzero(self.opens_word[side])] for side in pair)
        return [np.insert(side, rng.choice(p), name) for side, p in zip(pair, places, strict=True)]


class Augmenter:
    def __init__(self, settings: Augmentation, tokenizer_file: Path, max_tokens: int) -> None:
        self.settings, self.max_tokens = settings, max_tokens
        if settings.subword_dropout or settings.named_share:
            self.subwords = Subwords(tokenizer_file)

    def joined(
        self, texts: Sentences, targets: Sentences, min_rows: int, rng: np.random.Generator
    ) -> tuple[Sentences, ...]:
        """The batch's pairs, for the encoder and the decoder alike."""
        if rng.random() >= self.settings.joined_share:
            return texts, targets
        room = min(MAX_JOINED_TOKENS, self.max_tokens) // max(map(len, texts + targets))
        size = min(int(rng.integers(2, MAX_JOINED_PAIRS + 1)), room, len(texts) // (2 * min_rows))
        return join((texts, targets), size) if size > 1 else (texts, targets)

    def noised(
        self, texts: Sentences, targets: Sentences, decoded_rows: int, rng: np.random.Generator
    ) -> tuple[Sentences, ...]:
        """What the encoder reads. The first `decoded_rows` keep their wording."""
        sides = [list(texts), list(targets)]
        if rate := self.settings.token_dropout:
            for side in sides:
                side[decoded_rows:] = [
                    thin(sentence, rate, rng) for sentence in side[decoded_rows:]
                ]
        named = rng.random(len(texts)) < self.settings.named_share
        for row in np.flatnonzero(named[decoded_rows:]) + decoded_rows:
            sides[0][row], sides[1][row] = self.subwords.with_name([s[row] for s in sides], rng)
        if rate := self.settings.subword_dropout:
            sides = [self.subwords.split(side, rate, rng) for side in sides]
        return tuple(
            [new if len(new) <= self.max_tokens else old for new, old in zip(*both, strict=True)]
            for both in zip(sides, (texts, targets), strict=True)
        )
