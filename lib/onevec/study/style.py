"""One look for every figure, and one colour and one label for each model."""

import re
from zlib import crc32

import matplotlib as mpl
import seaborn as sns

# Okabe and Ito's colour-blind-safe palette.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#F0E442",
    "#999999",
)
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW, GREY]
MODEL_COLOURS = {
    "bivase": BLUE,
    "laro": ORANGE,
    "vlaro": GREEN,
    "vlaro-pretrained": "#117733",
    "verbatim": "#AA4499",
    "labse": PURPLE,
    "minilm": SKY,
    "bert": RED,
    "xlm-r": "#332288",
    "mbert": "#882255",
    "hubert": "#44AA99",
    "mlm": "#999933",
    "bivase-small-long": ORANGE,
    "bivase-ae": "#CC6677",
    "bivase-beta-1": "#AA4499",
    "bivase-noise": "#DDAA33",
    "bivase-low-beta": "#88CCEE",
    "bivase-free-bits": "#661100",
    "bivase-annealed": "#999933",
    "reconstruction": SKY,
    "variational": BLUE,
    "translation": ORANGE,
    "variational-translation": RED,
    "ranking": PURPLE,
    "translation-and-ranking": GREEN,
    "untrained": GREY,
    "constant": GREY,
    "tfidf": "#000000",
}
LABELS = {
    "bivase": "BiVaSE",
    "laro": "LARO",
    "vlaro": "V-LARO",
    "vlaro-pretrained": "the bundled model",
    "verbatim": "the verbatim model",
    "labse": "LaBSE",
    "minilm": "MiniLM",
    "bert": "BERT",
    "xlm-r": "XLM-R",
    "mbert": "multilingual BERT",
    "hubert": "huBERT",
    "tfidf": "character TF-IDF",
    "untrained": "untrained encoder",
    "untrained-small": "untrained encoder",
    "laro-mean": "LARO, mean pooling",
    "laro-warm": "the warm LARO",
    "laro-cold-first": "random weights, first token",
    "laro-cold-mean": "random weights, mean",
    "laro-distilroberta": "LARO from distilroberta",
    "variational-translation": "variational translation",
    "translation-and-ranking": "translation and ranking",
    "bivase-small": "small VAE",
    "bivase-small-long": "small VAE, trained for longer",
    "bivase-ae": "plain autoencoder",
    "bivase-noise": "noise, no KL term",
    "bivase-beta-1": "no guard",
    "bivase-low-beta": "low β",
    "bivase-free-bits": "free bits",
    "bivase-annealed": "annealing",
    "en": "English",
    "hu": "Hungarian",
    "es": "Spanish",
    "de": "German",
    "fr": "French",
    "fi": "Finnish",
    "pl": "Polish",
    "nl": "Dutch",
    "tatoeba": "Tatoeba",
    "ntrex": "NTREX",
    "somo": "SOMO",
}
LANGUAGE_COLOURS = {"en": SKY, "hu": RED, "es": "#332288"}
TENSE_COLOURS = {"past": PURPLE, "present": GREEN, "future": "#000000"}
MARKERS = "osD^vP<X"


def colour(model: str) -> str:
    """A variant with no colour of its own has its recipe's."""
    known = MODEL_COLOURS.get(model) or MODEL_COLOURS.get(re.split("[- ]", model)[0])
    return known or PALETTE[crc32(model.encode()) % len(PALETTE)]


def label(name: str) -> str:
    """A model, a language or a test as a figure names it. Tables keep the names of `scores.csv`."""
    return LABELS.get(name, name)


def apply() -> None:
    sns.set_theme(style="ticks", palette=PALETTE, font_scale=0.9)
    mpl.rcParams.update(
        {
            "figure.constrained_layout.use": True,
            "figure.dpi": 120,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "text.parse_math": False,  # a "$" in a label is text
        }
    )
