"""A model's whole recipe, and the same recipe under other parameters."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Self

from onevec.data.batching import Batching
from onevec.data.cleaning import Cleaning
from onevec.data.corpus import Selection
from onevec.errors import OnevecError
from onevec.models.architecture import Architecture
from onevec.steps.text import Text
from onevec.training.losses import Loss, Ranking
from onevec.training.optimizer import Optimisation
from onevec.training.pretraining import Stage
from onevec.training.schedules import Ramp, RateSchedule

Places = dict[str, tuple[type, str]]  # for each parameter, the class and the field that it sets


def _places(kind: type, *same: str, **other: str) -> Places:
    return {
        name: (kind, field) for name, field in (dict(zip(same, same, strict=True)) | other).items()
    }


OF_A_MODEL = (  # after its name, as in `laro_width`
    _places(Architecture, "width", "layers", "heads", "feed_forward", "dropout", "pooling")
    | _places(
        Architecture, "decoder", "decoder_layers", "start", "start_intact", "share_embeddings"
    )
    | _places(Batching, "copy_share", "decoded_share", "joined_share", "named_share")
    | _places(Batching, batch_tokens="tokens")
    | _places(Optimisation, "steps", "rate", "optimizer", "embedding_rate_factor")
    | _places(Optimisation, "weight_decay", "plateau_patience")
    | _places(RateSchedule, "cycles", "warmup")
    | _places(Ramp, beta="end")
    | _places(Ranking, ranking_margin="margin")
)
OF_ANY = (
    _places(Optimisation, "seed", dev_evaluations="evaluations")
    | _places(Text, "corpora")
    | _places(Selection, data_seed="seed")
    | _places(Cleaning, "max_length_ratio", "min_score")
)
OF_SENTENCES = (
    _places(Selection, "languages", max_sentences="max_rows", dev_sentences="dev_rows")
    | _places(Cleaning, "max_characters")
    | _places(Text, "vocabulary")
)
OF_PAIRS = (
    _places(Selection, "target_languages", pair_languages="languages")
    | _places(Selection, max_pairs="max_rows", dev_pairs="dev_rows")
    | _places(Text, pair_vocabulary="vocabulary", pair_lowercase="lowercase")
)


def _set_within(value: Any, new: Mapping[type, dict[str, Any]]) -> Any:
    if not is_dataclass(value) or isinstance(value, type):
        return value
    parts = {field.name: _set_within(getattr(value, field.name), new) for field in fields(value)}
    return replace(value, **parts | new.get(type(value), {}))


@dataclass(frozen=True)
class Recipe:
    name: str  # which begins the names of its parameters
    text: Text
    architecture: Architecture
    batching: Batching
    optimisation: Optimisation
    loss: Loss | None = None  # it may be a notebook's own class, so a saved recipe has none

    @property
    def stage(self) -> Stage:
        assert self.loss is not None
        return Stage(self.loss, self.batching, self.optimisation)

    def places(self) -> Places:
        of_text = OF_PAIRS if self.architecture.target_languages else OF_SENTENCES
        return {f"{self.name}_{n}": place for n, place in OF_A_MODEL.items()} | OF_ANY | of_text

    def with_settings(self, changes: Mapping[str, Any], others: Collection[str] = ()) -> Self:
        """`others` are parameters that the caller applies. The text is not made again."""
        places, new = self.places(), defaultdict[type, dict[str, Any]](dict)
        for name in (name for name in changes if name not in others):
            if name not in places:
                raise OnevecError(f"`{name}` is no part of {self.name}'s recipe.")
            (kind, field), value = places[name], changes[name]
            new[kind][field] = tuple(value) if field.endswith("languages") else value
        if targets := new[Selection].get("target_languages"):
            new[Architecture]["target_languages"] = targets
        return _set_within(self, new)

    def changed(self, changes: Mapping[str, Any], others: Collection[str] = ()) -> Self:
        """With these parameters, and its corpus and tokens made again if they depend on one."""
        recipe = self.with_settings(changes, others)
        if (recipe.text, recipe.architecture.start) == (self.text, self.architecture.start):
            return recipe
        return replace(recipe, text=recipe.text.cleaned().tokenised(recipe.architecture.start))
