"""Encoding and searching a file of any length, one chunk at a time."""

import heapq
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from onevec.errors import ForeignModel, OnevecError, TruncationWarning
from onevec.files import replacing
from onevec.models.device import choose_device
from onevec.models.location import find_folder
from onevec.models.sentence_model import SentenceModel

CHUNK_CHARACTERS = 400_000
ROW_CHARACTERS = 40  # a row counts as at least this long, which bounds a chunk's vectors


class Match(NamedTuple):
    cosine: float
    row: int  # from 1
    text: str


def open_encoder(name: str, device: str) -> Any:
    """A model of ours, or any other that sentence-transformers opens."""
    try:
        return SentenceModel.load(find_folder(name), choose_device(device))
    except ForeignModel:
        from onevec.evaluation.encoders import PretrainedEncoder

        return PretrainedEncoder(name, str(choose_device(device)))


@contextmanager
def one_truncation_warning(silent: bool = False) -> Iterator[None]:
    """Add up the warnings of many calls."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TruncationWarning)
        yield
    cuts = [w.message for w in caught if isinstance(w.message, TruncationWarning)]
    others = [w.message for w in caught if not isinstance(w.message, TruncationWarning)]
    total = [TruncationWarning(sum(cut.count for cut in cuts), cuts[0].limit)] if cuts else []
    for warning in others if silent else [*others, *total]:
        warnings.warn(warning, stacklevel=1)


def _chunks(sentences: Iterable[str]) -> Iterator[list[str]]:
    chunk, size = [], 0
    for sentence in tqdm(sentences, unit=" rows", delay=5, leave=False, disable=None):
        chunk.append(sentence)
        size += max(len(sentence), ROW_CHARACTERS)
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def encode_to_file(model: Any, sentences: Iterable[str], output: Path) -> tuple[int, int]:
    """Write a float32 .npy file, and return how many rows it has, and how many were blank."""
    rows = blank = 0
    with one_truncation_warning(), replacing(output) as scratch, scratch.open("wb") as file:

        def write_header() -> None:
            # numpy leaves room in a header for the number of rows to grow.
            header = {"descr": "<f4", "fortran_order": False, "shape": (rows, model.width)}
            file.seek(0)
            np.lib.format.write_array_header_1_0(file, header)

        write_header()
        for chunk in _chunks(sentences):
            file.write(model.encode(chunk).astype("<f4").tobytes())
            rows, blank = rows + len(chunk), blank + sum(not text.strip() for text in chunk)
        write_header()
    return rows, blank


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def search(model: Any, query: str, sentences: Iterable[str], top: int) -> tuple[list[Match], int]:
    """The nearest sentences by cosine, and the number of rows. A blank row is never found."""
    if not query.strip():
        raise OnevecError("The query is empty.")

    done = 0

    def matches() -> Iterator[Match]:
        nonlocal done
        direction = unit_length(model.encode([query]))[0]
        for chunk in _chunks(sentences):
            cosines = (unit_length(model.encode(chunk)) @ direction).tolist()
            rows = range(done + 1, done + len(chunk) + 1)
            yield from (m for m in map(Match, cosines, rows, chunk) if m.text.strip())
            done += len(chunk)

    with one_truncation_warning():
        return heapq.nlargest(top, matches(), key=lambda match: match.cosine), done
