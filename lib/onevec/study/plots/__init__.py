"""The book's figures. Each function draws one, which the notebook then shows."""

from onevec.study.plots.audit import cosine_spreads, rate_curves, shuffle_buffers
from onevec.study.plots.controls import by_phase, collapse, learning_curves, rate_distortion
from onevec.study.plots.cost import convergence, corpus_scaling, ratios
from onevec.study.plots.data import cleaning, token_lengths
from onevec.study.plots.diagram import architecture
from onevec.study.plots.hover import hover_map
from onevec.study.plots.scores import forest, headline
from onevec.study.plots.searches import confusions, heat_map, trials
from onevec.study.plots.spaces import cosines, joined_spaces, maps, outliers, phase_maps
from onevec.study.plots.training import dev_curves, dimensions, free_bits, losses, schedules
