"""What the rules of the round trip measure."""

from collections.abc import Callable
from itertools import pairwise
from operator import itemgetter

from onevec.study import measurements
from onevec.study.style import label
from onevec_book.facts import Facts
from onevec_book.figures import Figure
from onevec_book.verdicts import Figures

WIRINGS = {
    "reading": "reading alone",
    "writing": "writing alone",
    "neither": "no rotation",
    "gru": "BiVaSE's GRU",
}


def _single(value: float) -> Figure:
    """Of one run on a fixed dev set."""
    return Figure(value, value, value)


def _rebuilds(f: Facts) -> Figures:
    names = "bivase", "laro", "vlaro-pretrained"
    return {label(name): f.score(name, "ntrex", "en", "exact", "round-trip") for name in names}


def _rotation(f: Facts) -> Figures:
    exact = f.saved("wiring_exact")
    return {
        words: Figure.estimated(exact["both"] - exact[name], 2) for name, words in WIRINGS.items()
    }


def _passes_paper(f: Facts) -> Figures:
    ours = f.saved("tradeoff").set_index("model").loc["rotary"]
    paper = measurements.papers().query("task == 'phase-4'").set_index("metric")["value"]
    return {
        "cross-entropy": _single(ours["reconstruction"] / paper["cross-entropy"]),
        "clamped KL": _single(ours["kl_clamped"] / paper["kl"]),
    }


def _capacity(f: Facts) -> Figures:
    held = f.saved("capacities")
    widths = [name for name in held.index if name.isdecimal()]
    return {f"{a} to {b}": _single(held[b] / held[a]) for a, b in pairwise(widths)}


def _meaning(f: Facts) -> Figures:
    return {
        "XQuAD": f.over_tfidf("verbatim", "xquad", ("xquad", "en"), lambda row: 1 / row["rank"]),
        "SIB-200": f.over_tfidf(
            "verbatim", "topics-frozen", ("sib200", "en"), itemgetter("correct")
        ),
        "Tatoeba": f.over_tfidf(
            "verbatim", "retrieval", ("tatoeba", "hu"), itemgetter("into_english")
        ),
        "the eight tasks": f.lead("verbatim-frozen", "tfidf-frozen").mean,
    }


MEASURES: dict[str, Callable[[Facts], Figures]] = {
    "rebuilds": _rebuilds,
    "rotation": _rotation,
    "passes-paper": _passes_paper,
    "capacity": _capacity,
    "wording-and-meaning": _meaning,
}
