"""A misspelt choice is refused where it is made, with the choices."""

import pytest
import tiny
import torch

from onevec import OnevecError
from onevec.data.batching import Batching, TokenisedCorpus, batch_rows
from onevec.data.packing import pack
from onevec.evaluation.probes import capped, split_of
from onevec.models.architecture import Architecture
from onevec.models.encoder import pool
from onevec.models.latent import Latent
from onevec.training.optimizer import Optimisation
from onevec.training.runtime import Runtime
from onevec.training.schedules import RateSchedule

TASK = tiny.task(list("abc"), list("aba"))


@pytest.mark.parametrize(
    ("make", "choices"),
    [
        (lambda: Architecture(pooling="avg"), "mean, max, first, weighted"),
        (lambda: Architecture(latent="normal"), "gaussian, linear, point"),
        (lambda: Architecture(decoder="lstm"), "gru, gru-causal, transformer, none"),
        (lambda: RateSchedule("cyclic"), "cyclical, trapezoid, one-cycle"),
        (lambda: Optimisation(1, 0.1, optimizer="adam"), "adamw, amsgrad, muon"),
        (lambda: Runtime(precision="half"), "auto, fp32, bf16, fp16"),
        (lambda: Latent(4, "normal", False), "gaussian, linear, point"),
        (lambda: pool(torch.ones(1, 2), pack([[1]]), "avg"), "mean, max, first, weighted"),
        (lambda: split_of(TASK, "valid"), "train, dev, test"),
        (lambda: capped(TASK, training=1), "train, dev, test"),
    ],
)
def test_the_error_lists_the_choices(make, choices):
    with pytest.raises(OnevecError, match=f"must be one of: {choices}"):
        make()


def test_a_language_that_the_corpus_lacks(sentences):
    with pytest.raises(OnevecError, match="one of: en, hu"):
        next(batch_rows(TokenisedCorpus(sentences, "train"), Batching(language="es"), 0))
