"""The book's figures. Each function draws one, which the notebook then shows."""

from onevec.study.plots.cost import corpus_scaling, ratios
from onevec.study.plots.data import cleaning, token_lengths
from onevec.study.plots.diagram import architecture
from onevec.study.plots.scores import forest
from onevec.study.plots.spaces import cosines, joined_spaces, maps, outliers, phase_maps
from onevec.study.plots.training import dev_curves, dimensions, free_bits, losses, schedules

__all__ = [
    "architecture",
    "cleaning",
    "corpus_scaling",
    "cosines",
    "dev_curves",
    "dimensions",
    "forest",
    "free_bits",
    "joined_spaces",
    "losses",
    "maps",
    "outliers",
    "phase_maps",
    "ratios",
    "schedules",
    "token_lengths",
]
