"""Made-up corpora with the lengths and word frequencies of real ones."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast

from onevec.data.corpus import CHUNK_ROWS, write_arrow
from onevec.data.tokenizer import SCHEMA

# A log-normal fit to the token counts of the `quick` profile's English and Hungarian corpus.
MEDIAN_TOKENS, LOG_SPREAD = 15, 0.63
WORDS, MEDIAN_WORDS = 50_000, 9


def _lengths(rng: np.random.Generator, rows: int, median: int, longest: int) -> np.ndarray:
    return rng.lognormal(np.log(median), LOG_SPREAD, rows).round().clip(4, longest).astype(np.int32)


def _zipf_lists(rng: np.random.Generator, lengths: np.ndarray, values: pa.Array) -> pa.ListArray:
    ranks = (len(values) ** rng.random(lengths.sum())).astype(np.int32) - 1
    return pa.ListArray.from_arrays(
        np.append(0, lengths.cumsum()).astype(np.int32), values.take(ranks)
    )


def write_tokens(
    folder: Path, rows: int, vocabulary: int, max_tokens: int, paired: bool = False
) -> None:
    """A tokenised corpus, as the training loop reads it."""
    rng, ids = np.random.default_rng(0), pa.array(np.arange(4, vocabulary, dtype=np.int32))
    for split, size in (("train", rows), ("dev", 16)):
        lengths = _lengths(rng, size, MEDIAN_TOKENS, max_tokens)
        translated = (lengths * rng.uniform(0.7, 1.1, size)).astype(np.int32) * paired
        sides = [_zipf_lists(rng, side, ids) for side in (lengths, translated)]
        names = [pa.repeat(name, size) for name in ("xx", "en" * paired)]
        write_arrow(folder / f"{split}.arrow", SCHEMA, [pa.table(sides + names, schema=SCHEMA)])


def numbered_tokenizer(vocabulary: int) -> PreTrainedTokenizerFast:
    """Enough of a tokenizer to size a model."""
    tokenizer = Tokenizer(models.WordLevel({str(n): n for n in range(vocabulary)}, "0"))
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="0")


def write_text(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    syllables = [c + v for c in "bdfghklmnprstvz" for v in "aeiouáő"]
    words = pa.array(["".join(rng.choice(syllables, 1 + len(str(n)) // 2)) for n in range(WORDS)])
    with path.open("w", encoding="utf-8") as file:
        for start in range(0, rows, CHUNK_ROWS):
            lengths = _lengths(rng, min(CHUNK_ROWS, rows - start), MEDIAN_WORDS, 100)
            sentences = pc.binary_join(_zipf_lists(rng, lengths, words), " ")
            file.write(".\n".join(sentences.to_pylist()) + ".\n")
