"""A stock `transformers` encoder, run on packed tokens, and pooling."""

from typing import Any, get_args

import torch
from torch import Tensor, nn
from transformers import AlbertConfig, AutoModel, BertConfig, PreTrainedTokenizerFast

from onevec.data.packing import Packed
from onevec.errors import CannotLoad, OnevecError, check_choice
from onevec.models.architecture import Architecture, Pooling
from onevec.models.hub import REVISIONS
from onevec.models.layers import attend, dropout, project, run_layer

BERT_FAMILY = ("bert", "roberta", "xlm-roberta")


def build_encoder(architecture: Architecture, tokenizer: PreTrainedTokenizerFast) -> Any:
    a = architecture
    rates: dict[str, Any] = {
        "hidden_dropout_prob": a.dropout,
        "attention_probs_dropout_prob": a.dropout,
    }
    if a.start:
        return load_pretrained(AutoModel, a.start, dtype=torch.float32, **rates)
    sizes: dict[str, Any] = {
        "vocab_size": len(tokenizer),
        "hidden_size": a.width,
        "num_hidden_layers": a.layers,
        "num_attention_heads": a.heads,
        "intermediate_size": a.feed_forward,
        "max_position_embeddings": a.max_tokens,
        "pad_token_id": tokenizer.pad_token_id,
        "hidden_act": "gelu",
    }
    if a.embedding_width:
        return AutoModel.from_config(
            AlbertConfig(embedding_size=a.embedding_width, **sizes, **rates)
        )
    return AutoModel.from_config(BertConfig(**sizes, **rates))


def in_memory(model: Any) -> Any:
    """transformers maps weights from their file, so they would change when the file does."""
    for weight in [*model.parameters(), *model.buffers()] if isinstance(model, nn.Module) else []:
        if weight.is_cpu:
            weight.data = weight.data.clone()
    return model


def load_pretrained(auto_class: Any, name: str, **settings: Any) -> Any:
    try:
        return in_memory(
            auto_class.from_pretrained(name, revision=REVISIONS.get(name, "main"), **settings)
        )
    except (OSError, ValueError) as error:
        raise CannotLoad(f"Cannot load {name!r}: {str(error).splitlines()[0]}") from error


def first_position(config: Any) -> int:
    """RoBERTa counts positions from just past its padding index."""
    return config.pad_token_id + 1 if config.model_type.endswith("roberta") else 0


def bert_layer(layer: Any, hidden: Tensor, tokens: Packed) -> Tensor:
    """What a stock BERT layer computes, with its weights, on real tokens only."""
    attention, mix, output = layer.attention.self, layer.attention.output, layer.output
    qkv = project(hidden, attention.query, attention.key, attention.value)
    mixed = attend(qkv, tokens, attention.num_attention_heads, attention.dropout.p * layer.training)
    hidden = mix.LayerNorm(
        hidden + dropout(project(mixed, mix.dense), mix.dropout.p, layer.training)
    )
    inner = layer.intermediate.intermediate_act_fn(project(hidden, layer.intermediate.dense))
    change = project(inner, output.dense)
    return output.LayerNorm(hidden + dropout(change, output.dropout.p, layer.training))


def token_states(encoder: Any, tokens: Packed, recompute: bool = False) -> Tensor:
    """The encoder's output for each real token, (T, width)."""
    if encoder.config.model_type not in BERT_FAMILY:
        grid = tokens.pad(tokens.ids, encoder.config.pad_token_id)
        return tokens.unpad(run_layer(lambda: encoder(grid, tokens.mask)[0], recompute))
    tables = encoder.embeddings
    hidden = (
        tables.word_embeddings(tokens.ids)
        + tables.position_embeddings(tokens.positions + first_position(encoder.config))
        + tables.token_type_embeddings.weight[0]
    )
    hidden = dropout(tables.LayerNorm(hidden), tables.dropout.p, encoder.training)
    for layer in encoder.encoder.layer:
        hidden = run_layer(bert_layer, recompute, layer, hidden, tokens)
    return hidden


class TokenWeights(nn.Embedding):
    """A learnt, positive weight for each token of the vocabulary, at first 1."""

    # Logarithms over this are as small as embeddings, and so learn at the embeddings' rate.
    SCALE = 10

    def __init__(self, vocabulary: int) -> None:
        super().__init__(vocabulary, 1, _weight=torch.zeros(vocabulary, 1))

    def forward(self, ids: Tensor) -> Tensor:
        return (self.SCALE * super().forward(ids)).exp()


def pool(states: Tensor, tokens: Packed, how: Pooling, weights: Tensor | None = None) -> Tensor:
    """One vector for each sentence, from its real tokens only. `weights` has a row for each."""
    check_choice("pooling", how, get_args(Pooling))
    if (how == "weighted") != (weights is not None):
        raise OnevecError("The pooling 'weighted' needs `weights`, and no other takes them.")
    if how == "rotary":
        raise OnevecError("The pooling 'rotary' has weights. Use `Autoencoder.pooled`.")
    if weights is not None:
        return tokens.pad(states * weights).sum(1) / tokens.pad(weights).sum(1)
    if how == "mean":
        return tokens.pad(states).sum(1) / tokens.lengths[:, None]
    if how == "max":
        return tokens.pad(states, -torch.inf).amax(1)
    return states[tokens.lengths.cumsum(0) - tokens.lengths]
