"""`onevec train --from`: a trained model, fitted to another recipe and text."""

import json
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch
from tokenizers.models import Unigram
from torch import Tensor

from onevec.data.packing import token_ids
from onevec.errors import OnevecError
from onevec.models.architecture import Architecture
from onevec.models.autoencoder import Autoencoder
from onevec.models.sentence_model import SentenceModel


@torch.no_grad()
def _bring_forward(model: SentenceModel, targets: Iterable[list[str]]) -> int:
    """Renumber the tokens so that the targets' follow the decoder's, and count the two together.

    A decoder that could write every token would be several times as large and as slow.
    """
    known, backend = model.architecture.decoder_vocabulary, model.tokenizer.backend_tokenizer
    if not isinstance(backend.model, Unigram):  # whose ids are also the order of its merges
        return len(model.tokenizer)
    wanted = np.arange(len(model.tokenizer)) < known
    for chunk in targets:
        wanted[np.concatenate(token_ids(model.tokenizer, chunk, model.architecture.max_tokens))] = 1
    order, old = np.argsort(~wanted, kind="stable"), json.loads(backend.to_str())["model"]
    pieces = [tuple(old["vocab"][number]) for number in order]
    backend.model = Unigram(pieces, old["unk_id"], old["byte_fallback"])
    for table in filter(None, [model.autoencoder.table, model.autoencoder.token_weights]):
        table.weight.copy_(table.weight[order])
    return int(wanted.sum())


def _widened(model: Autoencoder, size: int) -> dict[str, Tensor]:
    """The weights that differ in a decoder of so many tokens. The new ones start as the rarest."""
    weights, known = model.state_dict(), model.architecture.decoder_vocabulary
    table, bias = weights["decoder.table.weight"], weights["decoder.output_bias"]
    words, rarest = model.table.weight.detach(), bias.argsort()[: -(-known // 10)]
    spread = table[rarest].std(0, correction=0).mean() / 2
    new = table[rarest].mean(0) + words[known:size] * spread / words.std()
    return {
        "decoder.table.weight": torch.cat([table, new]),
        "decoder.output_bias": torch.cat([bias, bias.min().expand(len(new))]),
    }


def adapted(
    start: SentenceModel, architecture: Architecture, targets: Iterable[list[str]]
) -> SentenceModel:
    """The start's encoder under this recipe, with each of its other parts that fits."""
    old, weights = start.architecture, {}
    if (old.pooling == "rotary") != (architecture.pooling == "rotary"):
        raise OnevecError("The recipe verbatim and a verbatim start go only with each other.")
    kept = ["width", "layers", "heads", "feed_forward", "embedding_width", "max_tokens", "start"]
    kept += ["pooling", "decoder_layers", "share_embeddings", "slot_width"]
    if architecture.decoder == "transformer" and architecture.latent != "point":
        kept.append("latent_width")
    sizes = {name: getattr(old, name) for name in kept}
    if old.decoder_vocabulary and architecture.decoder == "transformer":
        sizes["decoder_vocabulary"] = _bring_forward(start, targets)
        weights = _widened(start.autoencoder, sizes["decoder_vocabulary"])
    normed = old.latent_norm and architecture.latent != "point"
    torch.manual_seed(0)
    model = Autoencoder(
        replace(architecture, latent_norm=normed, **sizes), start.autoencoder.encoder
    )
    shapes = {name: weight.shape for name, weight in model.state_dict().items()}
    weights = start.autoencoder.state_dict() | weights
    fitting = {name: weight for name, weight in weights.items() if shapes.get(name) == weight.shape}
    model.load_state_dict(fitting, strict=False)
    return SentenceModel(model, start.tokenizer)
