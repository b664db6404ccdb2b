"""Batched decoding from vectors, and the probability of given sentences. Greedy is one beam."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from onevec.data.packing import Packed
from onevec.models.autoencoder import Autoencoder
from onevec.models.layers import linear


class Sampling:
    def __init__(self, temperature: float, seed: int | None, device: torch.device) -> None:
        own_seed = int(np.random.default_rng(seed).integers(2**62))
        self.temperature, self.generator = (
            temperature,
            torch.Generator(device).manual_seed(own_seed),
        )

    def perturbed(self, log_probabilities: Tensor) -> Tensor:
        """With Gumbel noise added, the best token is a draw from the tempered softmax."""
        uniform = torch.empty_like(log_probabilities).uniform_(1e-20, 1, generator=self.generator)
        return log_probabilities - self.temperature * (-uniform.log()).log()


@torch.no_grad()
def generate(
    model: Autoencoder,
    z: Tensor,
    start: int,
    end: int,
    max_tokens: int,
    beams: int = 1,
    language: int = 0,
    sampling: Sampling | None = None,
) -> list[list[int]]:
    """For each vector, the tokens of the finished beam with the best log-probability per token."""
    decoder = model.decoder
    assert decoder is not None
    weight, bias = decoder.output_layer(model.table)
    cache = decoder.start(z.repeat_interleave(beams, 0))
    waiting = torch.arange(len(z), device=z.device)
    ids = torch.full((len(z) * beams, 1), start, device=z.device)
    scores = torch.full((len(z), beams), -torch.inf, device=z.device)
    scores[:, 0] = 0
    ended = torch.zeros(len(ids), dtype=torch.bool, device=z.device)
    decoded: list[list[int]] = [[] for _ in z]
    for position in range(max_tokens - 1):
        hidden, cache = decoder.step(ids[:, -1], position, cache, model.table, language)
        log_probabilities = linear(hidden, weight, bias).log_softmax(-1)
        if sampling:
            log_probabilities = sampling.perturbed(log_probabilities)
        log_probabilities[ended] = -torch.inf  # an ended beam stays as it is
        log_probabilities[ended, end] = 0
        totals = scores.flatten()[:, None] + log_probabilities
        scores, best = totals.view(len(waiting), -1).topk(beams)
        parents = best // len(bias) + beams * torch.arange(len(waiting), device=z.device)[:, None]
        grown = torch.cat([ids[parents], best[..., None] % len(bias)], -1)
        done = (grown[..., -1] == end).all(1) | (position == max_tokens - 2)
        lengths = (grown[done] != end).sum(-1)
        winners = grown[done][torch.arange(len(lengths)), (scores[done] / lengths).argmax(1)]
        for row, tokens in zip(waiting[done].tolist(), winners.tolist(), strict=True):
            decoded[row] = [token for token in tokens[1:] if token != end]
        if done.all():
            break
        waiting, scores, ids = waiting[~done], scores[~done], grown[~done].flatten(0, 1)
        cache = [part[parents[~done].flatten()] for part in cache]
        ended = ids[:, -1] == end
    return decoded


@torch.no_grad()
def log_likelihoods(model: Autoencoder, z: Tensor, tokens: Packed, language: int = 0) -> Tensor:
    """log p(sentence | z) for each row. It steps as decoding does, so no decoder sees ahead."""
    decoder = model.decoder
    assert decoder is not None
    weight, bias = decoder.output_layer(model.table)
    ids, cache, total = tokens.pad(tokens.ids), decoder.start(z), z.new_zeros(len(z))
    unwritable = (ids >= len(bias)).any(1)  # by a decoder with a smaller vocabulary
    ids = ids.clamp_max(len(bias) - 1)
    for position in range(ids.shape[1] - 1):
        hidden, cache = decoder.step(ids[:, position], position, cache, model.table, language)
        nats = F.cross_entropy(linear(hidden, weight, bias), ids[:, position + 1], reduction="none")
        total -= nats * tokens.mask[:, position + 1]
    return total.masked_fill(unwritable, -torch.inf)
