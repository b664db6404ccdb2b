"""Encoding a file of any length with any model, one chunk at a time."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.preprocessing import normalize
from tqdm import tqdm

from onevec.errors import ForeignModel, OnevecError, listed
from onevec.files import check_replaces_only, replacing
from onevec.models.device import choose_device
from onevec.models.location import find_folder
from onevec.models.sentence_model import SentenceModel
from onevec.tools.notices import Notices, gathered

CHUNK_CHARACTERS = 400_000
ROW_CHARACTERS = 40  # a row counts as at least this long, which bounds a chunk's vectors
NPY_OPENING = b"\x93NUMPY\x01\x00v\x00{'descr': '<f4', 'fortran_order': False, 'shape': ("


def open_encoder(model: Any, device: str, precision: str = "fp32") -> Any:
    """A model of ours, any other that sentence-transformers opens, or one that is open already."""
    if not isinstance(model, str | Path):
        if not callable(getattr(model, "encode", None)):
            raise OnevecError(f"A model is a name, a folder, or has `encode`: not {model!r:.40}.")
        return model
    try:
        return SentenceModel.load(find_folder(model), choose_device(device), precision)
    except ForeignModel:
        from onevec.evaluation.encoders import PretrainedEncoder

        return PretrainedEncoder(str(model), str(choose_device(device)), precision)


def named_models(models: Any) -> dict[str, Any]:
    """From one model, a list of them, or a dict that names them."""
    if not isinstance(models, Mapping):
        given = enumerate(models if isinstance(models, list | tuple) else [models], start=1)
        models = {each if isinstance(each, str | Path) else f"model {n}": each for n, each in given}
    if not models:
        raise OnevecError("Give at least one model.")
    return {str(name): model for name, model in models.items()}


class Remembering:
    """An encoder that encodes no sentence twice, for tests that share their text."""

    def __init__(self, encoder: Any) -> None:
        self.encoder, self.known = encoder, dict[str, np.ndarray]()

    def learn(self, texts: list[str]) -> Notices:
        vectors, notices = encode_chunk(self.encoder, texts)
        dense = vectors.toarray() if issparse(vectors) else vectors
        self.known.update(zip(texts, dense, strict=True))
        return notices

    def encode(self, sentences: Iterable[str]) -> np.ndarray:
        texts = list(sentences)
        if new := [text for text in dict.fromkeys(texts) if text not in self.known]:
            self.learn(new)
        return np.array([self.known[text] for text in texts])


def chunks(sentences: Iterable[str]) -> Iterator[list[str]]:
    chunk, size = [], 0
    for sentence in tqdm(sentences, unit=" rows", delay=5, leave=False, disable=None):
        chunk.append(sentence)
        size += max(len(sentence), ROW_CHARACTERS)
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def encode_chunk(model: Any, chunk: list[str], unit: bool = False) -> tuple[Any, Notices]:
    """Float32 vectors, sparse if the model's are, and what the model warned of."""
    with gathered() as notices:
        found = model.encode(chunk)
    vectors = found.tocsr().astype(np.float32) if issparse(found) else np.asarray(found, np.float32)
    if vectors.ndim != 2 or vectors.shape[0] != len(chunk):
        raise OnevecError(f"The model gave the shape {vectors.shape} for {len(chunk)} sentences.")
    if not np.isfinite(vectors.data if issparse(vectors) else vectors).all():
        raise OnevecError("The model gave a vector that is not finite.")
    return normalize(vectors) if unit else vectors, notices


def encode_to_file(
    model: Any, sentences: Iterable[str], output: Path, unit: bool = False
) -> tuple[int, int]:
    """Write a float32 .npy file, and return how many rows it has, and how many were blank."""
    check_replaces_only(output, NPY_OPENING)
    rows, blank, notices = 0, 0, Notices()
    with replacing(output) as scratch, scratch.open("wb") as file:

        def write_header() -> None:
            # numpy leaves room in a header for the number of rows to grow.
            header = {"descr": "<f4", "fortran_order": False, "shape": (rows, model.width)}
            file.seek(0)
            np.lib.format.write_array_header_1_0(file, header)

        write_header()
        for chunk in chunks(sentences):
            vectors, more = encode_chunk(model, chunk, unit)
            file.write(vectors.astype("<f4").tobytes())
            notices.add(more, rows)
            rows, blank = rows + len(chunk), blank + sum(not text.strip() for text in chunk)
        write_header()
    notices.warn(lambda rows: listed(rows, 1, "row"))
    return rows, blank
