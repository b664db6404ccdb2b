"""Tiny models and corpora, made from the bundled sample."""

import numpy as np
import pandas as pd
import torch

from onevec.data.cleaning import Cleaning
from onevec.data.corpus import Selection, build_corpus, open_split
from onevec.data.sources import resolve
from onevec.data.tokenizer import tokenise_corpus, train_tokenizer
from onevec.models.architecture import Architecture
from onevec.models.autoencoder import build_autoencoder
from onevec.models.sentence_model import SentenceModel

SIZES = {"width": 32, "layers": 2, "heads": 2, "feed_forward": 64, "dropout": 0.0, "max_tokens": 64}
TRANSLATOR = {"decoder": "transformer", "target_languages": ("en",)}
KINDS = {
    "bivase": {"latent_norm": True},
    "bivase-causal": {"latent_norm": True, "decoder": "gru-causal", "pooling": "max"},
    "laro": TRANSLATOR | {"latent": "point", "pooling": "first"},
    "albert": TRANSLATOR | {"latent": "point", "embedding_width": 16, "share_embeddings": False},
    "vlaro": TRANSLATOR,
    "weighted": TRANSLATOR | {"pooling": "weighted", "share_embeddings": False},
    "rotary-reading": TRANSLATOR | {"reading": "rotary"},
    "verbatim": {"pooling": "rotary", "decoder": "transformer", "reading": "rotary"},
    "slots": {"pooling": "rotary", "decoder": "transformer", "reading": "rotary"}
    | {"latent_width": 256, "slot_width": 4},
    "ranking-only": TRANSLATOR | {"latent": "linear", "decoder": "none"},
}
SENTENCES = [
    "Hi.",
    "The soup was cold, and nobody came back for more.",
    "Ma esik az eső.",
    "¿Qué tal?",
]


def model(tokenizer, kind="bivase", seed=0, **changes):
    torch.manual_seed(seed)
    architecture = Architecture(**SIZES | KINDS[kind] | changes)
    return SentenceModel(build_autoencoder(architecture, tokenizer), tokenizer)


def lively(model):
    """Larger weights than at initialisation, so that outputs depend visibly on inputs."""
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.add_(torch.randn_like(weight) * (0.02 if "log_variance" in name else 0.15))
    return model


def tokenised(folder, selection, tokenizer=None):
    """Writes token files to `folder`, and returns the tokenizer."""
    text = folder / "text"
    text.mkdir(parents=True)
    build_corpus(resolve(["sample"], []), selection, Cleaning(), set(), text)
    tokenizer = tokenizer or train_tokenizer(open_split(text, "train"), 500)
    for split in ("train", "dev"):
        tokenise_corpus(open_split(text, split), tokenizer, 64, folder / f"{split}.arrow")
    return tokenizer


def task(texts, labels):
    splits = np.resize(["train", "dev", "test"], len(texts))
    return pd.DataFrame({"text": texts, "label": labels, "split": splits})


def gradients(module):
    return {name: p.grad.clone() for name, p in module.named_parameters() if p.grad is not None}


MONOLINGUAL = Selection(("en", "hu"), dev_rows=10)
PAIRED = Selection(("hu", "es"), ("en",), dev_rows=10)
