"""Greedy decoding speed of the two models that ship."""

from functools import partial
from typing import Any

import torch

import onevec
from onevec.data.benchmarks import BENCHMARKS
from onevec.evaluation.roundtrip import sentences_in
from onevec_bench.timing import seconds

ALONE = 40  # sentences that are also decoded one at a time


def measure_decoding(device: torch.device, rounds: int, test_sets: str) -> dict[str, Any]:
    """On English NTREX, in each model's own tokens, as it writes them. The fastest pass counts."""
    sentences, figures = sentences_in(BENCHMARKS[test_sets]().ntrex(), "en"), {}
    for name in ("verbatim", "bundled"):
        model = onevec.load(name, str(device))
        vectors = model.encode(sentences)
        written = [len(ids) - 1 for ids in model.token_ids(model.decode(vectors))]
        ways = {
            "": (sum(written), partial(model.decode, vectors)),
            "_one_at_a_time": (sum(written[:ALONE]), partial(_each, model, vectors[:ALONE])),
        }
        for way, (tokens, work) in ways.items():
            fastest = min(seconds(work, device) for _ in range(rounds))
            figures[f"{name}_tokens_per_second{way}"] = tokens / fastest
    return figures


def _each(model: Any, vectors: Any) -> None:
    for vector in vectors:
        model.decode(vector)
