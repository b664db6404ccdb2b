"""Encoding speed, against sentence-transformers on the same folder and against a peer."""

from collections.abc import Callable
from functools import partial
from itertools import product
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from onevec.data import sample
from onevec.evaluation.crosslingual import paired_cosines
from onevec.evaluation.encoders import PretrainedEncoder
from onevec.models.device import has_fast_bf16
from onevec.models.location import BUNDLED
from onevec.models.sentence_model import SentenceModel
from onevec_bench.timing import seconds

BATCH_SIZES = {"cpu": (32, 64, 128, 256), "cuda": (256, 1024, 4096), "mps": (64, 256)}
SENTENCES = {"cpu": 1000, "cuda": 20_000, "mps": 4000}


def _in_given_order(model: SentenceModel, sentences: list[str], rows: int = 64) -> np.ndarray:
    """Batches of mixed lengths, to show what sorting by length buys."""
    with torch.no_grad():
        parts = (model.features(sentences[n : n + rows]) for n in range(0, len(sentences), rows))
        return torch.cat([model(part.to(model.device)) for part in parts]).cpu().numpy()


def measure_encoding(device: torch.device, rounds: int, peer: str = "") -> dict[str, Any]:
    """On the sample, and in fp32 unless a side is named bf16. Each side's fastest pass counts."""
    pool = sample.table("training").to_numpy().ravel()
    sentences = list(np.random.default_rng(0).choice(pool, SENTENCES[device.type]))
    ours = SentenceModel.load(BUNDLED, device)
    sides: dict[tuple[str, int], Callable[[list[str]], Any]] = {
        ("onevec", 0): ours.encode,
        ("unsorted", 0): partial(_in_given_order, ours),
    }
    if has_fast_bf16(device):
        sides["bf16", 0] = SentenceModel.load(BUNDLED, device, "bf16").encode
    with TemporaryDirectory() as folder:
        ours.save(folder)  # since sentence-transformers cannot read 8 bits
        names = {"same folder": folder, "peer": peer}
        others = {
            side: PretrainedEncoder(name, str(device)) for side, name in names.items() if name
        }
    for (side, other), size in product(others.items(), BATCH_SIZES[device.type]):
        sides[side, size] = partial(other.model.encode, batch_size=size, show_progress_bar=False)
    best: dict[str, float] = {}
    for encode in sides.values():
        encode(sentences[:50])
    for _ in range(2 * rounds):
        for (side, _size), encode in sides.items():
            speed = len(sentences) / seconds(partial(encode, sentences), device)
            best[side] = max(speed, best.get(side, 0))
    both_orders = ours.encode(sentences), _in_given_order(ours, sentences)
    figures: dict[str, Any] = {
        "encode_speedup": best["onevec"] / best["same folder"],
        "encode_sentences_per_second": best["onevec"],
        "encode_library_sentences_per_second": best["same folder"],
        "encode_sorting_speedup": best["onevec"] / best["unsorted"],
        "encode_sorting_least_cosine": float(paired_cosines(*both_orders).min()),
    }
    if "bf16" in best:
        cosines = paired_cosines(both_orders[0], sides["bf16", 0](sentences))
        figures["encode_bf16_speedup"] = best["bf16"] / best["onevec"]
        figures["encode_bf16_least_cosine"] = float(cosines.min())
    if peer:
        figures |= {"peer": peer, "encode_peer_speedup": best["onevec"] / best["peer"]}
    return figures
