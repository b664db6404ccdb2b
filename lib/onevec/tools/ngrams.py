"""How alike texts are in spelling: the cosine of their character TF-IDF."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import regex
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.utils.extmath import row_norms

from onevec.data.text import normalise

LENGTHS = (2, 5)  # of the n-grams
COLUMNS = 2**22  # that n-grams are hashed into
BLOCK_WORDS = 200_000
# A Chinese character counts as a word, and so does a sign or an emoji.
_WORD = regex.compile(r"[[\p{L}\p{M}\p{N}]--\p{Han}]+|\S", regex.VERSION1)


def _words(text: str) -> list[str]:
    # CountVectorizer refuses a collection without one word.
    return _WORD.findall(normalise(text).casefold()) or [""]


class Spelling:
    """No n-gram crosses a word's edge, so texts are kept as words, and words as n-grams.

    That is a fraction of the size of the TF-IDF matrix, and analyses each word only once.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.analyser = HashingVectorizer(
            analyzer="char_wb",
            ngram_range=LENGTHS,
            n_features=COLUMNS,
            alternate_sign=False,
            norm=None,
            dtype=np.float32,
        )
        counter = CountVectorizer(analyzer=_words, dtype=np.float32)
        self.words = counter.fit_transform(texts)
        self.grams = self.analyser.transform(counter.get_feature_names_out())
        holders = np.zeros(COLUMNS, np.float32)
        for block in self._counts(self.grams):
            holders += np.bincount(block.indices, minlength=COLUMNS)
        self.held = holders > 0
        self.idf = 1 + np.log((1 + len(texts)) / (1 + holders))
        self.norms = np.concatenate(
            [_norms(_weighted(block, self.idf)) for block in self._counts(self.grams)]
        )

    def _counts(self, grams: Any) -> Iterator[Any]:
        """How often each text has each of `grams`' columns, for a block of texts at a time."""
        rows = self.words.shape[0]
        step = max(1, BLOCK_WORDS * rows // self.words.nnz)
        return (self.words[start : start + step] @ grams for start in range(0, rows, step))

    def compare(self, queries: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The cosines, (queries, texts), and the share of each query that the collection has.

        The share is of the query's squared weights. It is near 1 in the collection's language.
        """
        counts = self.analyser.transform(" ".join(_words(query)) for query in queries)
        asked = _weighted(counts, self.idf)
        used = np.unique(asked.indices)
        used = used[self.held[used]]
        wanted = asked[:, used].T.toarray() / _norms(asked)
        blocks = (_weighted(block, self.idf[used]) for block in self._counts(self.grams[:, used]))
        cosines = np.concatenate([block @ wanted for block in blocks]).T / self.norms
        return cosines, np.square(wanted).sum(0)


def _weighted(counts: Any, idf: np.ndarray) -> Any:
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    return counts


def _norms(rows: Any) -> np.ndarray:
    return row_norms(rows).clip(1e-12)
