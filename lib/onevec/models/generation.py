"""Batched decoding from vectors. Greedy decoding is a beam of one."""

import torch
from torch import Tensor
from torch.nn import functional as F

from onevec.models.autoencoder import Autoencoder


@torch.no_grad()
def generate(
    model: Autoencoder,
    z: Tensor,
    start: int,
    end: int,
    max_tokens: int,
    beams: int = 1,
    language: int = 0,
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
        log_probabilities = F.linear(hidden, weight, bias).log_softmax(-1)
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
