"""A decoder with few tokens gains those of its new targets, and nothing else changes."""

import numpy as np
import tiny

import onevec
from onevec.data.folding import folding_tokenizer
from onevec.tools.adapting import adapted

WORDS = ["the", "soup", "was", "cold", "rain", "ma", "esik", "az", "eso", "hoy", "llueve"]


def test_the_decoder_gains_only_the_targets_tokens_and_no_vector_moves(tmp_path):
    tokenizer = folding_tokenizer({f"▁{word}": -2.0 for word in WORDS})
    start = tiny.lively(tiny.model(tokenizer, "weighted", decoder_vocabulary=8, latent_width=24))
    texts = ["The soup was cold", "hoy llueve", "Ma esik az eső", "unknown ☂"]
    before, known = start.encode(texts[:3]), start.token_ids(texts[:1])
    adapted(start, start.architecture, [["az eső"], ["llueve"]]).save(tmp_path)

    model = onevec.load(tmp_path)
    assert model.architecture.decoder_vocabulary == 8 + 3
    assert model.token_ids(texts[:1]) == known
    np.testing.assert_allclose(model.encode(texts[:3]), before, atol=1e-5)
    writable = np.isfinite(model.log_likelihood(before[0], ["az eső llueve", "hoy"]))
    assert writable.tolist() == [True, False]
