"""Searching a collection by its vectors and its spelling together."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.extmath import safe_sparse_dot

from onevec.errors import OnevecError, listed
from onevec.models.sentence_model import SentenceModel, checked
from onevec.tools.cache import VectorCache
from onevec.tools.encoding import chunks, encode_chunk, open_encoder
from onevec.tools.ngrams import Spelling
from onevec.tools.notices import Notices, gathered

# What one standard deviation of the vectors' cosine is worth in TF-IDF cosine. It was chosen on
# SQuAD's training questions, and on training pairs of Tatoeba and WMT.
VECTOR_WEIGHT = 0.01
BLOCK_QUERIES, BLOCK_SCORES = 256, 10**7


class Match(NamedTuple):
    query: int  # from 0, as is the row
    rank: int  # from 1
    row: int
    score: float
    cosine: float


def standardised(cosines: np.ndarray) -> np.ndarray:
    """Within each query, so that a model's own scale of cosines does not matter."""
    spread = cosines.std(1, keepdims=True).clip(1e-5)  # below that, it is rounding
    return (cosines - cosines.mean(1, keepdims=True)) / spread


class Index:
    """Texts that are encoded once, to be searched many times.

    `model` is a name or folder, or anything with `encode`. Without `spelling`, a score is the
    vectors' cosine. With `cache`, the vectors are kept on disk, as `onevec search` keeps them.
    `device` and `precision` are as for `load`, and a model that is open already keeps its own.
    """

    def __init__(
        self,
        texts: Iterable[str],
        model: Any = "bundled",
        *,
        spelling: bool = True,
        cache: bool = False,
        device: str = "cpu",
        precision: str = "auto",
    ) -> None:
        if isinstance(texts, str):
            raise OnevecError("Give a list of texts to search, and not one string.")
        self.texts = checked(texts)
        self._rows = np.flatnonzero([bool(text.strip()) for text in self.texts])
        if not len(self._rows):
            raise OnevecError("There are no texts to search.")
        if cache and not isinstance(model, str | Path):
            raise OnevecError("`cache` needs a model's name or folder, and not a loaded model.")
        kept = VectorCache(model, device, precision) if cache else None
        self.model = kept.model if kept else open_encoder(model, device, precision)
        if isinstance(self.model, SentenceModel) and self.model.architecture.pooling == "rotary":
            raise OnevecError("A verbatim model's vectors hold no meaning to search by.")
        self._vectors, notices = self._encode(kept)
        self._spelling = Spelling([self.texts[row] for row in self._rows]) if spelling else None
        notices.warn()

    def _encode(self, cache: VectorCache | None) -> tuple[list[Any], Notices]:
        """The vectors stay in their chunks, since joining them would take twice the memory."""
        parts, notices, done = [], Notices(), 0
        for chunk in chunks(self.texts):
            vectors, more = cache.encode(chunk) if cache else encode_chunk(self.model, chunk, True)
            parts.append(vectors)
            notices.add(more, done)
            done += len(chunk)
        if cache:
            cache.trim()
        return parts, notices

    def _blocks(self, queries: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Scores and cosines of the texts that are not blank, for some queries at a time."""
        if blank := [number for number, query in enumerate(queries) if not query.strip()]:
            raise OnevecError(f"The query at position {blank[0]} is empty.")
        step, notices = max(1, min(BLOCK_QUERIES, BLOCK_SCORES // len(self.texts))), Notices()
        for start in range(0, len(queries), step):
            block = queries[start : start + step]
            asked, more = encode_chunk(self.model, block, unit=True)
            notices.add(more, start)
            products = [safe_sparse_dot(asked, v.T, dense_output=True) for v in self._vectors]
            scores = cosines = np.hstack(products)[:, self._rows]
            if self._spelling:
                meaning = standardised(cosines)
                meaning[more.unread] = 0
                alike, known = self._spelling.compare(block)
                # For a query in another language, most shared spelling is chance.
                scores = known[:, None] ** 2 * alike + VECTOR_WEIGHT * meaning
            yield scores, cosines
        notices.warn(lambda rows: listed(rows, unit="query"))

    def _matches(self, queries: list[str], top: int) -> Iterator[Match]:
        pairs = (pair for block in self._blocks(queries) for pair in zip(*block, strict=True))
        for query, (scores, cosines) in enumerate(pairs):
            for rank, n in enumerate(np.argsort(-scores, kind="stable")[:top], start=1):
                yield Match(query, rank, int(self._rows[n]), float(scores[n]), float(cosines[n]))

    def scores(self, queries: Iterable[str]) -> np.ndarray:
        """(queries, texts). Higher is better, and a blank text has minus infinity."""
        asked, done = checked(queries), 0
        scores = np.full((len(asked), len(self.texts)), -np.inf, np.float32)
        for block, _ in self._blocks(asked):
            scores[done : done + len(block), self._rows] = block
            done += len(block)
        return scores

    def search(self, queries: Iterable[str], top: int = 5) -> pd.DataFrame:
        """Each query's best texts: `query`, `rank` (from 1), `row` (from 0), `score` and `text`."""
        if not isinstance(top, int | np.integer) or top < 1:
            raise OnevecError(f"`top` is {top!r}, and must be a whole number of at least 1.")
        asked = checked(queries)
        found = [
            (asked[m.query], m.rank, m.row, m.score, self.texts[m.row])
            for m in self._matches(asked, top)
        ]
        return pd.DataFrame(found, columns=["query", "rank", "row", "score", "text"])


def search_rows(
    queries: list[str], texts: list[str], model: str, top: int, **options: Any
) -> list[Match]:
    """For the command, which skips blank queries, and warns once of the texts and the queries."""
    queries = checked(queries)
    numbers = [number for number, query in enumerate(queries) if query.strip()]
    with gathered() as of_texts:
        index = Index(texts, model, **options)
    with gathered() as of_queries:
        matches = list(index._matches([queries[number] for number in numbers], top))

    def places(positions: list[int]) -> str:
        rows = [n for n in positions if n < len(texts)]
        asked = [numbers[n - len(texts)] for n in positions if n >= len(texts)]
        which = listed(asked, 1, "query") if len(queries) > 1 else "the query" * len(asked)
        return ", and ".join(filter(None, [listed(rows, 1, "row"), which]))

    of_texts.add(of_queries, len(texts))
    of_texts.warn(places)
    return [match._replace(query=numbers[match.query]) for match in matches]
