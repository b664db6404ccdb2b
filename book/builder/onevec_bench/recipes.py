"""The chapters' three recipes under any parameters, without the data that a chapter would read.

A test holds them equal to those of the cells.
"""

from dataclasses import replace
from typing import Any

from onevec.data.batching import Batching
from onevec.data.cleaning import Cleaning
from onevec.data.corpus import Selection
from onevec.models.architecture import Architecture
from onevec.steps.recipes import Recipe
from onevec.steps.text import Text, hold_out
from onevec.study import params
from onevec.training.losses import KL, Ranking, Reconstruction
from onevec.training.optimizer import Optimisation
from onevec.training.schedules import Ramp, RateSchedule

_NONE: Any = None
_PAIRS = Text("pairs", [], Selection((), ("en",)), Cleaning(), _NONE, 300, 0)
_TRANSLATOR = Architecture(
    max_tokens=300, dropout=0.0, decoder="transformer", target_languages=("en",)
)
_OUTLINES = {
    "bivase": Recipe(
        "bivase",
        Text("sentences", [], Selection(()), Cleaning(), _NONE, 128, 0),
        Architecture(latent_norm=True),
        Batching(),
        Optimisation(0, 0, RateSchedule("cyclical")),
        Reconstruction() + 0.0 * KL(),
    ),
    "laro": Recipe(
        "laro",
        _PAIRS,
        replace(_TRANSLATOR, latent="point"),
        Batching(temperature=2.0),
        Optimisation(0, 0),
        Reconstruction(),
    ),
    "vlaro": Recipe(
        "vlaro",
        _PAIRS,
        _TRANSLATOR,
        Batching(temperature=2.0, copy_share=0.25),
        Optimisation(0, 0),
        Reconstruction() + Ramp(0.0, 0.0, (0.25, 0.75)) * KL(0.2) + 4.0 * Ranking(),
    ),
}


def recipe_of(name: str, values: dict[str, Any]) -> Recipe:
    outline, checked = _OUTLINES[name], params.typed(values, params.declared_types())
    return outline.with_settings({n: checked[n] for n in outline.places() if n in checked})


def with_text(recipe: Recipe, values: dict[str, Any]) -> Recipe:
    """With its corpus and tokens, which are stored in the open run."""
    text = replace(recipe.text, held_out=hold_out(values["evaluation_data"], []))
    return replace(recipe, text=text.cleaned().tokenised(recipe.architecture.start))
