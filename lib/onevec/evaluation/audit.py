"""Measurements that test the papers' claims about their own models."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import regex
import torch
from scipy.stats import rankdata
from torch.nn import functional as F

from onevec.data.packing import pack_shifted
from onevec.models.encoder import pool, token_states
from onevec.models.sentence_model import SentenceModel

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


@torch.no_grad()
def decoder_leak(model: SentenceModel, sentences: list[str]) -> pd.DataFrame:
    """For each sentence, under its own mean: its cost in nats as training scores it, its cost when
    each token is scored from those before it alone, and how far the first prediction moves (in
    total variation) when the last token that the decoder reads is changed."""
    net, parts = model.autoencoder, []
    assert net.decoder is not None
    output = net.decoder.output_layer(net.table)
    for rows, tokens in model.batches(sentences):
        z, (inputs, labels) = (
            net(tokens).mean,
            pack_shifted(model.token_ids([sentences[r] for r in rows])),
        )
        inputs, labels = inputs.to(model.device), labels.to(model.device)
        ends = inputs.lengths.cumsum(0)
        logits = F.linear(net.decoder(inputs, z, net.table), *output)
        edited = inputs.ids.index_copy(0, ends - 1, (inputs.ids[ends - 1] + 1) % len(output[1]))
        first = ends - inputs.lengths
        moved = F.linear(net.decoder(inputs._replace(ids=edited), z, net.table)[first], *output)
        cache, states = net.decoder.start(z), []
        for position, ids in enumerate(inputs.pad(inputs.ids).T):
            state, cache = net.decoder.step(ids, position, cache, net.table)
            states.append(state)
        stepwise = F.linear(inputs.unpad(torch.stack(states, 1)), *output)
        figures = {
            name: inputs.pad(F.cross_entropy(values, labels, reduction="none")).sum(1)
            for name, values in {"as_trained": logits, "from_the_prefix": stepwise}.items()
        }
        figures["moved"] = (logits[first].softmax(-1) - moved.softmax(-1)).abs().sum(1) / 2
        parts.append(pd.DataFrame({k: v.cpu().numpy() for k, v in figures.items()}, index=rows))
    return pd.concat(parts).sort_index()


def sorted_by_label(
    task: pd.DataFrame, positive_shares: tuple[float, float], seed: int
) -> pd.DataFrame:
    """The same binary task, with its training rows in two parts that have these shares of the
    greater label. The parts' sizes follow from the share in the whole."""
    train = task[task["split"] == "train"].sample(frac=1, random_state=seed)
    positive = train["label"] == train["label"].max()
    high, low = positive_shares
    size = len(train) * np.clip((positive.mean() - low) / (high - low), 0, 1)
    early = train.groupby(positive).cumcount() < size * np.where(positive, high, 1 - high)
    parts = [train[side].sample(frac=1, random_state=seed) for side in (early, ~early)]
    return pd.concat([*parts, task[task["split"] != "train"]])


def shuffled_words(sentence: str, rng: np.random.Generator) -> str | None:
    """The inner words in another order, so that the capital and the full stop stay in place."""
    words = sentence.split()
    inner = words[1:-1]
    if len(set(inner)) < 2:
        return None
    while inner == words[1:-1]:
        inner = list(rng.permutation(inner))
    return " ".join([words[0], *inner, words[-1]])


def auc_by_label(odd: np.ndarray, values: np.ndarray, strata: np.ndarray) -> float:
    """The chance that an odd sentence outscores a normal one of the same stratum."""
    odds, normals = (np.bincount(strata, side) for side in (odd, ~odd))
    if not (pairs := odds @ normals):
        return 0.5
    # Mann and Whitney's count, less the wins that come from lying in a higher stratum.
    ranks = rankdata(strata * len(values) + np.unique(values, return_inverse=True)[1])
    wins = ranks[odd].sum() - odds.sum() * (odds.sum() + 1) / 2
    return float((wins - odds @ (normals.cumsum() - normals)) / pairs)


@torch.no_grad()
def distances(model: SentenceModel, sentences: list[str]) -> pd.DataFrame:
    """How far each sentence lies from the origin, by three measures, and its number of tokens."""
    net, parts = model.autoencoder, []
    for rows, tokens in model.batches(sentences):
        pooled = pool(token_states(net.encoder, tokens), tokens, net.architecture.pooling)
        posterior = net.latent(pooled)
        figures = {
            "kl": posterior.kl().sum(1),
            "norm": posterior.mean.norm(dim=1),
            "norm_before_layernorm": net.latent.mean(pooled).norm(dim=1),
            "tokens": tokens.lengths,
        }
        parts.append(pd.DataFrame({k: v.cpu().numpy() for k, v in figures.items()}, index=rows))
    return pd.concat(parts).sort_index()


def _word_pairs(sentence: str) -> list[tuple[str, str]]:
    return list(pairwise(["", *_WORD.findall(sentence.casefold()), ""]))


def attested(sentences: Sequence[str], corpus: Iterable[str]) -> pd.DataFrame:
    """For each sentence, the share of its words, and of its pairs of neighbours, that the corpus
    has. A sentence's two ends count as neighbours. One without words scores 0."""
    pairs = [_word_pairs(sentence) for sentence in sentences]
    wanted = {pair for own in pairs for pair in own}
    words = {word for word, _ in wanted}
    known_pairs, known_words = set(), set()
    for line in corpus:
        own = _word_pairs(line)
        known_pairs |= wanted.intersection(own)
        known_words |= words.intersection(word for word, _ in own)
    rows = [
        (
            len(own) - 1,
            sum(word in known_words for word, _ in own[1:]) / max(1, len(own) - 1),
            sum(pair in known_pairs for pair in own) / len(own) * (len(own) > 1),
        )
        for own in pairs
    ]
    return pd.DataFrame(rows, columns=["words", "known_words", "known_pairs"])
