"""An encoder, a pooling, a latent layer and a decoder."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM, PreTrainedTokenizerFast

from onevec.data.packing import Packed
from onevec.errors import OnevecError
from onevec.models.architecture import Architecture
from onevec.models.cross_entropy import summed_cross_entropy
from onevec.models.encoder import (
    BERT_FAMILY,
    TokenWeights,
    build_encoder,
    first_position,
    load_pretrained,
    pool,
    token_states,
)
from onevec.models.gru_decoder import GruDecoder
from onevec.models.latent import Latent, Posterior
from onevec.models.rotary import RotaryLatent, RotaryPooling
from onevec.models.transformer_decoder import TransformerDecoder


class Autoencoder(nn.Module):
    def __init__(self, architecture: Architecture, encoder: Any) -> None:
        super().__init__()
        a, config = architecture, encoder.config
        self.architecture, self.encoder, self.recompute = a, encoder, False
        if hasattr(encoder, "pooler"):  # unused, and kept so that the checkpoint is stock
            encoder.pooler.requires_grad_(False)
        self.token_weights = TokenWeights(config.vocab_size) if a.pooling == "weighted" else None
        self.rotary: RotaryPooling | None = None
        self.latent: Latent | RotaryLatent
        if a.pooling == "rotary":
            self.rotary = RotaryPooling(a.width, a.vector_width, a.slot_width)
            self.latent = RotaryLatent(a.vector_width, a.latent == "gaussian")
        else:
            self.latent = Latent(a.width, a.latent, a.latent_norm, a.latent_width)
        self.decoder: GruDecoder | TransformerDecoder | None = None
        if a.decoder == "transformer":
            self.decoder = TransformerDecoder(config, a)
        elif a.decoder != "none":
            sizes = config.vocab_size, self.table.embedding_dim, a.width
            self.decoder = GruDecoder(*sizes, a.dropout, causal=a.decoder == "gru-causal")

    @property
    def table(self) -> nn.Embedding:
        return self.encoder.get_input_embeddings()

    def pooled(self, states: Tensor, tokens: Packed) -> Tensor:
        if self.rotary is not None:
            return self.rotary.pool(states, tokens)
        weights = None if self.token_weights is None else self.token_weights(tokens.ids)
        return pool(states, tokens, self.architecture.pooling, weights)

    def forward(self, tokens: Packed) -> Posterior:
        return self.latent(self.pooled(token_states(self.encoder, tokens, self.recompute), tokens))

    def reconstruction(
        self, z: Tensor, inputs: Packed, labels: Tensor, language: int = 0
    ) -> Tensor:
        """-log p(target | z), summed over all tokens of the batch."""
        assert self.decoder is not None
        hidden = self.decoder(inputs, z, self.table, language)
        return summed_cross_entropy(hidden, *self.decoder.output_layer(self.table), labels)

    def parameter_counts(self) -> dict[str, int]:
        def count(module: nn.Module | None) -> int:
            return sum(p.numel() for p in module.parameters() if p.requires_grad) if module else 0

        counts = {name: count(getattr(self, name)) for name in ("encoder", "latent", "decoder")}
        return counts | {"latent": counts["latent"] + count(self.rotary)}


def build_autoencoder(
    architecture: Architecture, tokenizer: PreTrainedTokenizerFast
) -> Autoencoder:
    """A model before its training: random, or with both halves from `architecture.start`."""
    encoder = build_encoder(architecture, tokenizer)
    if not architecture.start:
        return Autoencoder(architecture, encoder)
    config = encoder.config
    if config.model_type not in BERT_FAMILY:
        raise OnevecError(f"A start must be one of {BERT_FAMILY}, and not {config.model_type}.")
    if architecture.max_tokens > (room := config.max_position_embeddings - first_position(config)):
        raise OnevecError(f"{architecture.start} takes {room} tokens. Lower `max_tokens`.")
    adopted = replace(
        architecture,
        width=config.hidden_size,
        layers=config.num_hidden_layers,
        decoder_layers=config.num_hidden_layers,
        heads=config.num_attention_heads,
        feed_forward=config.intermediate_size,
    )
    model = Autoencoder(adopted, encoder)
    if isinstance(model.decoder, TransformerDecoder):
        language_model = load_pretrained(
            AutoModelForMaskedLM, architecture.start, dtype=torch.float32
        )
        model.decoder.start_from(language_model, architecture.start_intact)
    return model
