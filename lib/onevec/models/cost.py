"""Useful arithmetic: the weight products that real tokens need, forward and backward."""

from torch import nn

from onevec.models.autoencoder import Autoencoder

FLOPS_PER_WEIGHT = 6  # a multiply and an add: once forward, twice backward


def _weights(module: nn.Module, skip: str = "") -> int:
    layers = (m for name, m in module.named_modules() if not (skip and skip in name))
    products = (layer for layer in layers if isinstance(layer, nn.Linear | nn.GRU))
    return sum(p.numel() for layer in products for p in layer.parameters() if p.ndim == 2)


def training_flops(model: Autoencoder, encoded_tokens: float, decoded_tokens: float) -> float:
    """Attention scores, per-sentence layers and the optimizer are left out."""
    a = model.architecture
    encoder = _weights(model.encoder.encoder) * (a.layers if a.embedding_width else 1)
    encoder += 0 if model.rotary is None else _weights(model.rotary)
    once_a_sentence = "memory" if a.reading == "constant" else ""
    decoder = 0 if model.decoder is None else _weights(model.decoder, skip=once_a_sentence)
    if a.decoder == "transformer":
        assert model.decoder is not None
        decoder += model.decoder.output_layer(model.table)[0].numel()
    return FLOPS_PER_WEIGHT * (encoder * encoded_tokens + decoder * decoded_tokens)
