"""Which rows make each batch. The order is a pure function of the seed, so a run can resume."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from onevec.data.corpus import open_split
from onevec.data.packing import cut_by_tokens
from onevec.errors import OnevecError, check_choice

POOL_ROWS = 32_768
PAPER_BUCKETS = ((32, 256), (64, 128), (np.inf, 64))  # (longest sentence, sentences a batch)


@dataclass(frozen=True)
class Batching:
    tokens: int = 2048  # real tokens a batch, both sides of a pair counted; 0: the paper's buckets
    temperature: float = 1.0  # a language is drawn in proportion to its size ** (1 / temperature)
    language: str = ""  # of unpaired sentences, train on this language's alone
    first_batch: int = 0  # a later phase reads on where the one before it stopped
    decoded_share: float = 1.0  # of each batch's rows; ranking uses them all
    copy_share: float = 0.0  # of the decoded pairs: the target is decoded from its own vector
    joined_share: float = 0.0  # of the batches: short pairs are joined, 2 to 4 into one
    named_share: float = 0.0  # of the undecoded pairs: both sides get one made-up word
    scrambled_share: float = 0.0  # of unpaired batches: other lengths, and some random tokens


class TokenColumn:
    """Random access to a memory-mapped Arrow column of token lists, without copying it."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        self._values = [chunk.values.to_numpy() for chunk in column.chunks]
        self._offsets = [chunk.offsets.to_numpy() for chunk in column.chunks]
        self._starts = np.cumsum([0, *map(len, column.chunks)])
        self.lengths = np.concatenate([np.diff(o).astype(np.int16) for o in self._offsets])

    def take(self, rows: np.ndarray) -> list[np.ndarray]:
        chunks = np.searchsorted(self._starts, rows, side="right") - 1
        places = zip(chunks.tolist(), (rows - self._starts[chunks]).tolist(), strict=True)
        return [self._values[c][self._offsets[c][i] : self._offsets[c][i + 1]] for c, i in places]


class TokenisedCorpus:
    def __init__(self, folder: Path, split: str) -> None:
        self._place = folder, split
        table = open_split(folder, split).data.table
        if not len(table):
            raise OnevecError(f"No {split} rows fit the token limit. Raise the limit.")
        self.texts, self.targets = TokenColumn(table["text"]), TokenColumn(table["target"])
        self.lengths = self.texts.lengths + self.targets.lengths
        self.paired = bool(self.targets.lengths[0])
        names = table.select(["language", "target_language"])
        self.groups: dict[tuple[str, str], np.ndarray] = {}
        for row in names.group_by(names.column_names).aggregate([]).to_pylist():
            match = pc.and_(*(pc.equal(names[name], value) for name, value in row.items()))
            rows = np.flatnonzero(match.to_numpy()).astype(np.int32)
            self.groups[row["language"], row["target_language"]] = rows
        self.groups = dict(sorted(self.groups.items()))
        self._names = names

    def __len__(self) -> int:
        return len(self.lengths)

    def __reduce__(self) -> tuple[type, tuple[Path, str]]:
        return TokenisedCorpus, self._place  # a loader's worker maps the file again

    def target_language(self, row: int) -> str:
        return str(self._names["target_language"][row].as_py())


def language_shares(sizes: list[int], temperature: float) -> np.ndarray:
    weights = np.asarray(sizes, float) ** (1 / temperature)
    return weights / weights.sum()


def cut_by_buckets(lengths: np.ndarray, min_rows: int = 1) -> list[np.ndarray]:
    """The paper's three buckets. Within a bucket, lengths are mixed."""
    bucket = np.searchsorted([longest for longest, _ in PAPER_BUCKETS], lengths)
    batches: list[np.ndarray] = []
    for number, (_, size) in enumerate(PAPER_BUCKETS):
        rows = np.flatnonzero(bucket == number)
        batches += np.split(rows, range(size, len(rows), size))
    return [batch for batch in batches if len(batch) >= min_rows]


def batches_per_epoch(corpus: TokenisedCorpus, batching: Batching) -> float:
    if batching.tokens:
        return int(corpus.lengths.sum(dtype=np.int64)) / batching.tokens
    pools = -(-len(corpus) // POOL_ROWS)
    return pools * len(cut_by_buckets(corpus.lengths[::pools]))


def _epochs(
    rows: np.ndarray, corpus: TokenisedCorpus, batching: Batching, min_rows: int, seed: list[int]
) -> Iterator[np.ndarray]:
    if len(rows) < min_rows * (1 if batching.tokens else len(PAPER_BUCKETS)):
        raise OnevecError(f"{len(rows)} rows are too few to share among {min_rows} micro-batches.")
    for epoch in count():
        rng = np.random.default_rng([*seed, epoch])
        for pool in np.array_split(rng.permutation(rows), -(-len(rows) // POOL_ROWS)):
            sizes = corpus.lengths[pool]
            cut = (
                cut_by_tokens(sizes, batching.tokens, min_rows)
                if batching.tokens
                else cut_by_buckets(sizes, min_rows)
            )
            for number in rng.permutation(len(cut)):
                yield pool[rng.permutation(cut[number])]


def batch_rows(
    corpus: TokenisedCorpus, batching: Batching, seed: int, min_rows: int = 1
) -> Iterator[np.ndarray]:
    """An endless stream of batches, as row numbers.

    Pairs come one language at a time, so that the language is no clue in ranking translations.
    """
    groups = list(corpus.groups.values())
    if not corpus.paired:
        if batching.language:
            check_choice("language", batching.language, [name for name, _ in corpus.groups])
        everything = np.arange(len(corpus), dtype=np.int32)
        groups = [corpus.groups[batching.language, ""] if batching.language else everything]
    streams = [
        _epochs(rows, corpus, batching, min_rows, [seed, number])
        for number, rows in enumerate(groups)
    ]
    # Batches hold equal numbers of tokens, so a language's size is counted in tokens too.
    sizes = [int(corpus.lengths[rows].sum(dtype=np.int64)) for rows in groups]
    shares = language_shares(sizes, batching.temperature)
    rng = np.random.default_rng(seed)
    while True:
        yield next(streams[rng.choice(len(streams), p=shares)])
