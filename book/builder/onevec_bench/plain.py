"""BiVaSE's loss written plainly. It is the benchmark's baseline, and the tests' reference."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from onevec.data.packing import Ids
from onevec.models.autoencoder import Autoencoder
from onevec.models.gru_decoder import GruDecoder


def plain_loss(
    model: Autoencoder, sentences: Sequence[Ids], noise: Tensor, beta: float, floor: float
) -> Tensor:
    """A padded batch, the stock encoder's own forward pass, and logits for every position."""
    decoder, rate = model.decoder, model.architecture.dropout * model.training
    assert isinstance(decoder, GruDecoder)
    rows = [torch.tensor(sentence, dtype=torch.long) for sentence in sentences]
    ids = pad_sequence(rows, batch_first=True).to(noise.device)
    mask = ids != 0
    states = model.encoder(ids, mask).last_hidden_state
    q = model.latent((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
    z = q.sample(noise)
    first, _ = decoder.first(F.dropout(decoder.bridge(model.table(ids[:, :-1])), rate), z[None])
    last = first[torch.arange(len(ids)), mask.sum(1) - 2]
    state = decoder.state_norm(z if decoder.causal else (z + last) / 2)
    second, _ = decoder.second(F.dropout(decoder.first_norm(first), rate), state[None])
    logits = decoder.output(F.dropout(decoder.second_norm(second), rate))
    nats = F.cross_entropy(
        logits.flatten(0, 1), ids[:, 1:].flatten(), ignore_index=0, reduction="sum"
    )
    return (nats + beta * q.kl().clamp_min(floor).sum()) / len(ids)
