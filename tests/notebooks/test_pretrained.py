"""The surgery of the chapter on a pretrained start, against the model that it cuts."""

import numpy as np
import pytest
import tiny
import torch
from chapters import functions

from onevec.data.packing import pack
from onevec.models.encoder import token_states

TOKENS = pack([[1, 30, 41, 7, 2], [1, 99, 2]])


@pytest.fixture
def cells():
    return functions("12_pretrained", "principal_axes", "cut_encoder", "whitening")


@pytest.mark.parametrize("table_width", [32, 12])
def test_a_cut_keeps_what_the_kept_layers_computed(cells, tokenizer, tmp_path, table_width):
    """A table of rank 11 loses nothing at a width of 12, since one axis goes to the mean."""
    whole = tiny.lively(tiny.model(tokenizer, "vlaro", layers=3)).autoencoder.encoder
    axes = torch.randn(11, 32)
    for table in whole.embeddings.children():
        if isinstance(table, torch.nn.Embedding):
            table.weight.data = torch.randn(len(table.weight), 11) @ axes
    whole.save_pretrained(tmp_path)
    words = whole.embeddings.word_embeddings.weight
    cut = cells.cut_encoder(str(tmp_path), words, (0, 2), table_width).eval()
    del whole.encoder.layer[1]
    expected = token_states(whole, TOKENS)
    torch.testing.assert_close(token_states(cut, TOKENS), expected, atol=1e-4, rtol=1e-4)
    stock = cut(TOKENS.pad(TOKENS.ids), TOKENS.mask)[0]
    torch.testing.assert_close(TOKENS.unpad(stock), expected, atol=1e-4, rtol=1e-4)
    assert cut.embeddings.word_embeddings.embedding_dim == table_width


def test_whitening_evens_out_the_axes_by_its_power(cells):
    torch.manual_seed(0)
    rows = torch.randn(20_000, 3) * torch.tensor([1.0, 2.0, 1.5])
    spreads = [(rows @ cells.whitening(rows, 4, power)).std(0) for power in (0.0, 0.5)]
    np.testing.assert_allclose(spreads, [[2, 1.5, 1, 0], [1, 1, 1, 0]], atol=0.03)
