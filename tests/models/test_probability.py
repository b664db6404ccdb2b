"""Sampling from a decoder, and the likelihood of a sentence under it."""

import numpy as np
import pytest
import tiny
import torch
from scipy import stats
from torch.nn import functional as F

from onevec import OnevecError
from onevec.data.packing import pack, pack_shifted
from onevec.models.generation import Sampling, generate, log_likelihoods


@pytest.mark.parametrize("kind", ["bivase-causal", "vlaro", "verbatim"])
def test_the_log_likelihood_is_minus_the_training_loss(tokenizer, kind):
    model = tiny.lively(tiny.model(tokenizer, kind))
    z = model.encode(tiny.SENTENCES)
    expected = [
        -model.autoencoder.reconstruction(torch.tensor(row[None]), *pack_shifted([ids])).item()
        for row, ids in zip(z[::-1], model.token_ids(tiny.SENTENCES), strict=True)
    ]
    np.testing.assert_allclose(model.log_likelihood(z[::-1], tiny.SENTENCES), expected, 1e-4)
    of_one = model.log_likelihood(z[-1], tiny.SENTENCES)
    assert of_one[0] == pytest.approx(expected[0], 1e-4)
    assert model.log_likelihood(z[-1], tiny.SENTENCES[0]) == pytest.approx(expected[0], 1e-4)
    assert model.log_likelihood(z[:0], []).shape == (0,)


def test_the_papers_gru_is_scored_without_seeing_its_target(tokenizer):
    model = tiny.lively(tiny.model(tokenizer, "bivase")).autoencoder
    size = len(tokenizer)
    z = torch.randn(1, 32).expand(size, -1)
    longer = log_likelihoods(model, z, pack([[1, 20, token] for token in range(size)]))
    prefix = log_likelihoods(model, z[:1], pack([[1, 20]]))
    assert longer.logsumexp(0).item() == pytest.approx(prefix.item(), abs=1e-4)


def test_a_token_that_the_decoder_cannot_write_has_no_probability(tokenizer):
    model = tiny.model(tokenizer, "weighted", decoder_vocabulary=270)
    found = model.log_likelihood(model.encode("Hi."), ["", tiny.SENTENCES[1]])
    assert np.isfinite(found[0]) and found[1] == -np.inf


@pytest.mark.parametrize("temperature", [0.7, 1.5])
def test_tokens_are_drawn_from_the_tempered_softmax(tokenizer, temperature):
    model = tiny.lively(tiny.model(tokenizer, "vlaro")).autoencoder
    z, draws = torch.randn(1, 32), 20_000
    hidden = model.decoder(pack([[1]]), z, model.table)
    logits = F.linear(hidden, *model.decoder.output_layer(model.table))[0].detach().double()
    expected = (logits / temperature).softmax(0).numpy() * draws
    sampling = Sampling(temperature, 0, z.device)
    found = generate(model, z.expand(draws, -1), 1, 2, 2, sampling=sampling)
    counts = np.bincount([ids[0] if ids else 2 for ids in found], minlength=len(expected))
    common = expected > 10
    grouped = ([*each[common], each[~common].sum()] for each in (counts + 1e-9, expected + 1e-9))
    assert stats.chisquare(*grouped).pvalue > 0.001


def test_a_seed_repeats_a_sample_and_a_low_temperature_is_greedy(tokenizer):
    model = tiny.lively(tiny.model(tokenizer, "verbatim"))
    z = model.encode(tiny.SENTENCES)

    def drawn(temperature=1.0, **more):
        return model.decode(z, max_tokens=8, temperature=temperature, **more)

    assert drawn(seed=1) == drawn(seed=1) != drawn(seed=2) and drawn() != drawn()
    assert drawn(1e-6) == drawn(0)
    for wrong, message in [({"temperature": -1}, "must be 0 or"), ({"beams": 2}, "one beam")]:
        with pytest.raises(OnevecError, match=message):
            drawn(**wrong)
    with pytest.raises(OnevecError, match="4 vectors for 2 sentences"):
        model.log_likelihood(z, ["a", "b"])
