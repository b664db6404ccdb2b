"""LARO's decoder: BERT-shaped causal layers that see the source through one vector."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from onevec.data.packing import Packed
from onevec.models.architecture import Architecture
from onevec.models.encoder import first_position
from onevec.models.layers import Linear, attend, dropout, run_layer, split_heads
from onevec.models.rotary import rotate, slot_directions


class DecoderLayer(nn.Module):
    def __init__(self, config: Any, latent_width: int = 0) -> None:
        super().__init__()
        width, eps = config.hidden_size, config.layer_norm_eps
        self.heads, self.rate = config.num_attention_heads, config.hidden_dropout_prob
        self.qkv, self.mix = Linear(width, 3 * width), Linear(width, width)
        # Attention over copies of one vector returns that vector's value, whatever the query.
        # So cross-attention needs no query and no key, and runs once for each sentence.
        self.memory = nn.Sequential(Linear(latent_width or width, width), Linear(width, width))
        self.expand = Linear(width, config.intermediate_size)
        self.contract = Linear(config.intermediate_size, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width, eps) for _ in range(3))

    def _add(self, number: int, hidden: Tensor, change: Tensor) -> Tensor:
        return self.norms[number](hidden + dropout(change, self.rate, self.training))

    def _after_attention(self, hidden: Tensor, mixed: Tensor, memory: Tensor) -> Tensor:
        hidden = self._add(1, self._add(0, hidden, self.mix(mixed)), memory)
        return self._add(2, hidden, self.contract(F.gelu(self.expand(hidden))))

    def forward(self, hidden: Tensor, tokens: Packed, z: Tensor, by_token: bool = False) -> Tensor:
        """`z` has a row for each sentence or, with `by_token`, for each token."""
        mixed = attend(self.qkv(hidden), tokens, self.heads, self.rate * self.training, causal=True)
        memory = self.memory(z) if by_token else self.memory(z).index_select(0, tokens.rows)
        return self._after_attention(hidden, mixed, memory)

    def step(self, hidden: Tensor, memory: Tensor, keys: Tensor, values: Tensor) -> list[Tensor]:
        query, key, value = split_heads(self.qkv(hidden)[:, None], self.heads)
        keys, values = torch.cat([keys, key], 2), torch.cat([values, value], 2)
        mixed = F.scaled_dot_product_attention(query, keys, values).flatten(1)
        return [self._after_attention(hidden, mixed, memory), keys, values]


class TransformerDecoder(nn.Module):
    """Its output layer is tied to its token embeddings: the encoder's, or a table of its own."""

    directions: Tensor | None

    def __init__(self, config: Any, architecture: Architecture) -> None:
        super().__init__()
        a, languages = architecture, len(architecture.target_languages)
        vocabulary = a.decoder_vocabulary or config.vocab_size
        width, eps = config.hidden_size, config.layer_norm_eps
        embedding = getattr(config, "embedding_size", width)
        self.rate, self.offset, self.recompute = (
            config.hidden_dropout_prob,
            first_position(config),
            False,
        )
        self.rotary = a.reading == "rotary"
        slot = a.slot_width * self.rotary
        directions = slot_directions(a.vector_width, slot) if slot else None
        self.register_buffer("directions", directions, persistent=False)
        self.table = None if a.share_embeddings else nn.Embedding(vocabulary, embedding)
        self.positions = nn.Embedding(config.max_position_embeddings, embedding)
        self.languages = nn.Embedding(languages, embedding) if languages > 1 else None
        self.input_norm = nn.LayerNorm(embedding, eps)
        self.widen = nn.Identity() if embedding == width else Linear(embedding, width)
        self.layers: Any = nn.ModuleList(
            DecoderLayer(config, slot or a.latent_width) for _ in range(a.decoder_layers)
        )
        self.head = nn.Sequential(Linear(width, embedding), nn.GELU(), nn.LayerNorm(embedding, eps))
        self.output_bias = nn.Parameter(torch.zeros(vocabulary))
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                nn.init.normal_(module.weight, std=config.initializer_range)
            if isinstance(module, nn.Linear):
                nn.init.zeros_(module.bias)

    def output_layer(self, table: nn.Embedding) -> tuple[Tensor, Tensor]:
        return (self.table or table).weight, self.output_bias

    def _embed(self, ids: Tensor, positions: Tensor, table: nn.Embedding, language: int) -> Tensor:
        inputs = (self.table or table)(ids) + self.positions(positions + self.offset)
        if self.languages is not None:
            inputs = inputs + self.languages.weight[language]
        return self.widen(dropout(self.input_norm(inputs), self.rate, self.training))

    def _read(self, z: Tensor, positions: Tensor) -> Tensor:
        turned = rotate(z, -(positions + 1))  # the token to predict is the next one
        return turned if self.directions is None else turned @ self.directions.T

    def forward(self, tokens: Packed, z: Tensor, table: nn.Embedding, language: int = 0) -> Tensor:
        """The state from which each next token is predicted, (T, embedding width)."""
        hidden = self._embed(tokens.ids, tokens.positions, table, language)
        if self.rotary:
            z = self._read(z.index_select(0, tokens.rows), tokens.positions)
        for layer in self.layers:
            hidden = run_layer(layer, self.recompute, hidden, tokens, z, self.rotary)
        return self.head(hidden)

    def start(self, z: Tensor) -> list[Tensor]:
        """The cache: for each layer, z or what it reads from z, and its keys and values so far."""
        heads, width = self.layers[0].heads, self.layers[0].mix.in_features
        empty = z.new_zeros(len(z), heads, 0, width // heads)
        kept = (z if self.rotary else layer.memory(z) for layer in self.layers)
        return [part for each in kept for part in (each, empty, empty)]

    def step(
        self,
        ids: Tensor,
        position: int,
        cache: list[Tensor],
        table: nn.Embedding,
        language: int = 0,
    ) -> tuple[Tensor, list[Tensor]]:
        positions = torch.full_like(ids, position)
        hidden = self._embed(ids, positions, table, language)
        turned = self._read(cache[0], positions) if self.rotary else None
        grown: list[Tensor] = []
        for number, layer in enumerate(self.layers):
            memory, keys, values = cache[3 * number : 3 * number + 3]
            read = memory if turned is None else layer.memory(turned)
            hidden, keys, values = layer.step(hidden, read, keys, values)
            grown += [memory, keys, values]
        return self.head(hidden), grown

    @torch.no_grad()
    def start_from(self, language_model: Any, intact: bool) -> None:
        """Take the weights of a BERT or RoBERTa language model. What reads z stays new.

        `transformers` puts the new LayerNorm after the pretrained one, which undoes the gains that
        the next block expects. `intact` puts it before, where it changes nothing.
        """
        body = language_model.base_model
        tables = body.embeddings
        self.positions.weight.copy_(
            tables.position_embeddings.weight + tables.token_type_embeddings.weight[0]
        )
        if hasattr(language_model, "lm_head"):
            head = language_model.lm_head
            copies = [(self.head[0], head.dense), (self.head[2], head.layer_norm)]
        else:
            head = language_model.cls.predictions
            copies = [
                (self.head[0], head.transform.dense),
                (self.head[2], head.transform.LayerNorm),
            ]
        self.output_bias.copy_(head.decoder.bias)
        copies.append((self.input_norm, tables.LayerNorm))
        if self.table is not None:
            copies.append((self.table, tables.word_embeddings))
        for ours, theirs in zip(self.layers, body.encoder.layer, strict=True):
            parts = [getattr(theirs.attention.self, name) for name in ("query", "key", "value")]
            ours.qkv.weight.copy_(torch.cat([part.weight for part in parts]))
            ours.qkv.bias.copy_(torch.cat([part.bias for part in parts]))
            copies += [
                (ours.mix, theirs.attention.output.dense),
                (ours.norms[1 if intact else 0], theirs.attention.output.LayerNorm),
                (ours.expand, theirs.intermediate.dense),
                (ours.contract, theirs.output.dense),
                (ours.norms[2], theirs.output.LayerNorm),
            ]
        for target, source in copies:
            target.load_state_dict(source.state_dict())
