"""The opening chapter's VAE, against the library and against what the chapter says of it."""

import pandas as pd
import pytest
import tiny
import torch
from torch.nn import functional as F

from onevec.data.batching import TokenisedCorpus
from onevec.training.losses import KL, Encoded, Reconstruction
from onevec.training.pretraining import dev_batches


@pytest.mark.parametrize(("beta", "floor"), [(1.0, 0.0), (0.26, 0.2), (0.0, 0.0)])
def test_its_loss_is_the_librarys(run, excerpt, tokenizer, sentences, beta, floor):
    page = excerpt(run(), "00_vae", "def vae_loss(")
    net = tiny.lively(tiny.model(tokenizer)).autoencoder
    _, batch = next(dev_batches(TokenisedCorpus(sentences, "dev"), net))
    encoded, target = Encoded(net, batch, steps=1), batch.decoded
    library = (Reconstruction() + beta * KL(floor))(encoded)

    posterior, inputs = encoded.decoded_posterior, target.inputs
    states = net.decoder(inputs, posterior.sample(target.noise), net.table)
    logits = inputs.pad(F.linear(states, *net.decoder.output_layer(net.table)))
    assert inputs.ragged and page.PAD not in target.labels
    ours = page.vae_loss(logits, inputs.pad(target.labels, page.PAD), *posterior, beta, floor)
    for name, theirs in {"loss": "loss", "cross-entropy": "reconstruction", "KL": "kl"}.items():
        torch.testing.assert_close(ours[name], library[theirs])


def test_the_elbo_collapses_and_each_cure_works(run, excerpt, sample_run):
    page = excerpt(run(), "00_vae", "sentences = [")
    collapsed, *cured = pd.read_csv(sample_run / "tables/toy-scores.csv").to_dict("records")
    assert len(cured) == 2
    entropy = torch.tensor(len(page.sentences)).log().item()
    assert collapsed["KL"] < 0.1 and collapsed["rebuilt"] < 0.05
    assert collapsed["cross-entropy"] == pytest.approx(entropy, abs=0.4)
    for each in cured:
        assert each["rebuilt"] > 0.5 and each["cross-entropy"] < entropy / 3
        assert each["cross-entropy"] + each["KL"] > entropy  # the ELBO is a bound
