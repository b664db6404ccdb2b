"""Encoding speed, against sentence-transformers on the same folder and against a peer."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from datasets import Dataset

from onevec.data import sample
from onevec.data.tokenizer import train_tokenizer
from onevec.evaluation.encoders import PretrainedEncoder
from onevec.models.sentence_model import SentenceModel
from onevec.study.chapter import result
from onevec_bench.timing import seconds

BATCH_SIZES = {"cpu": (32, 64, 128, 256), "cuda": (256, 1024, 4096), "mps": (64, 256)}
SENTENCES = {"cpu": 1000, "cuda": 20_000, "mps": 4000}


def _untrained_model(vocabulary: int) -> SentenceModel:
    """V-LARO's shape with random weights, which take as long as trained ones."""
    text = list(sample.table("training").to_numpy().flat)
    corpus = Dataset(pa.table({"text": text, "target": [""] * len(text)}))
    tokenizer = train_tokenizer(corpus, vocabulary)
    return SentenceModel.new(result("vlaro_recipe")[0], tokenizer, seed=0)


def measure_encoding(
    vocabulary: int, device: torch.device, rounds: int, scratch: Path, peer: str = ""
) -> dict[str, Any]:
    """All sides in fp32, on the sample's sentences. Each side's fastest pass counts."""
    _untrained_model(vocabulary).save(scratch / "model")
    pool = sample.table("training").to_numpy().ravel()
    sentences = list(np.random.default_rng(0).choice(pool, SENTENCES[device.type]))
    ours = SentenceModel.load(scratch / "model", device)
    sides: dict[tuple[str, int], Callable[[list[str]], object]] = {("onevec", 0): ours.encode}
    for side, name in {"same folder": str(scratch / "model"), "peer": peer}.items():
        if name:
            model = PretrainedEncoder(name, str(device)).model
            for size in BATCH_SIZES[device.type]:
                sides[side, size] = partial(model.encode, batch_size=size, show_progress_bar=False)
    best: dict[str, float] = {}
    for encode in sides.values():
        encode(sentences[:50])
    for _ in range(2 * rounds):
        for (side, _size), encode in sides.items():
            speed = len(sentences) / seconds(partial(encode, sentences), device)
            best[side] = max(speed, best.get(side, 0))
    figures: dict[str, Any] = {
        "encode_speedup": best["onevec"] / best["same folder"],
        "encode_sentences_per_second": best["onevec"],
        "encode_library_sentences_per_second": best["same folder"],
    }
    if peer:
        figures |= {"peer": peer, "encode_peer_speedup": best["onevec"] / best["peer"]}
    return figures
