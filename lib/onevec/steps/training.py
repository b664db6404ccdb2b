"""Building and training a model, and BiVaSE's phases."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from onevec.data import sample
from onevec.data.batching import Batching, TokenisedCorpus, batches_per_epoch
from onevec.data.tokenizer import load_tokenizer
from onevec.evaluation.latent import latent_statistics, neighbours, project
from onevec.evaluation.models import Trained
from onevec.models.architecture import Architecture
from onevec.models.sentence_model import SentenceModel
from onevec.steps.recipes import Recipe
from onevec.steps.text import Text
from onevec.study.results import Result
from onevec.study.store import WORK, current, files, stored
from onevec.training.loop import train
from onevec.training.losses import Loss
from onevec.training.optimizer import Optimisation
from onevec.training.pretraining import Pretraining, Stage, save_model
from onevec.training.schedules import Ramp, split_steps


@stored("{name}", all_processes=True)
def initialise(name: str, architecture: Architecture, tokens: Result, seed: int) -> dict[str, Any]:
    model = SentenceModel.new(architecture, load_tokenizer(tokens.files), seed)
    return {"seed": seed, **save_model(model, files() / "model", current().runtime)}


@stored("{name}", all_processes=True)
def pretrain(
    name: str, start: Result | Architecture, tokens: Result, stage: Stage, half: bool = False
) -> dict[str, Any]:
    """Train a stored model further, or a new one. With `half`, its weights are kept in fp16."""
    if isinstance(start, Result):
        model = SentenceModel.load(start.model)
    else:
        model = SentenceModel.new(start, load_tokenizer(tokens.files), stage.optimisation.seed)
    objective, runtime = Pretraining(model.autoencoder, stage, tokens.files), current().runtime
    history = train(objective, stage.optimisation, runtime, files() / WORK)
    sizes = save_model(model, files() / "model", runtime, half)
    return {"history": history, **objective.summary(history), **sizes}


@dataclass(frozen=True)
class Translator:
    """A model with the pairs that it learnt from, whose languages are those of its tests."""

    model: Trained
    pairs: Text

    @classmethod
    def trained(cls, name: str, recipe: Recipe, half: bool = False) -> "Translator":
        found = pretrain(name, recipe.architecture, recipe.text.tokens, recipe.stage, half)
        return cls(Trained(name, found), recipe.text)


@stored("epoch-length")
def epoch_length(tokens: Result, batching: Batching) -> dict[str, Any]:
    return {"steps": batches_per_epoch(TokenisedCorpus(tokens.files, "train"), batching)}


@stored("{name}-cost")
def step_cost(
    name: str, architecture: Architecture, loss: Loss, batching: Batching, tokens: Result
) -> dict[str, Any]:
    model = SentenceModel.new(architecture, load_tokenizer(tokens.files), seed=0)
    one_step = Stage(loss, batching, Optimisation(steps=1, rate=0.0))
    return {"flops": round(Pretraining(model.autoencoder, one_step, tokens.files).flops_per_step())}


@dataclass(frozen=True)
class Plan:
    """How long BiVaSE's phases are."""

    steps: int
    shares: list[float]
    max_epochs: float = 0  # above 0, fewer steps are taken if they would read more

    def lengths(self, tokens: Result, batching: Batching) -> list[int]:
        total = self.steps
        if self.max_epochs:
            epoch = epoch_length(tokens, Batching(batching.tokens))["steps"]
            total = min(total, int(self.max_epochs * epoch))
        return [max(1, steps) for steps in split_steps(total, self.shares)]


@dataclass(frozen=True)
class Phase:
    """A finished phase, with all that the next one needs, and with the phases before it."""

    recipe: Recipe
    plan: Plan
    beta: float | Ramp
    floor: float
    trained: Result
    before: "Phase | None" = None

    @property
    def lengths(self) -> list[int]:
        return self.plan.lengths(self.recipe.text.tokens, self.recipe.batching)

    def followed_by(
        self, stage: Stage, beta: float | Ramp, floor: float, trained: Result
    ) -> "Phase":
        recipe = replace(self.recipe, batching=stage.batching, optimisation=stage.optimisation)
        return Phase(recipe, self.plan, beta, floor, trained, self)

    def model(self) -> Trained:
        number = len(self.lineage())
        return Trained(
            "bivase" if number == len(self.plan.shares) else f"bivase-phase-{number}", self.trained
        )

    def last_beta(self) -> float:
        """Where the phase ended, which the plateau rule may have made early."""
        if not isinstance(self.beta, Ramp):
            return self.beta
        return round(self.beta(self.trained["steps"] - 1, self.recipe.optimisation.steps), 8)

    def lineage(self) -> dict[int, "Phase"]:
        """By number, from the first phase to this one."""
        earlier = self.before.lineage() if self.before else {}
        return earlier | {len(earlier) + 1: self}

    def use(self) -> Result:
        text = self.recipe.text
        return measure_latent(self.trained, text.tokens, self.floor, text.languages)


@stored("{trained.name}-statistics")
def measure_latent(
    trained: Result, tokens: Result, floor: float, languages: list[str]
) -> dict[str, Any]:
    """On the dev set. It also rebuilds some of the sample's sentences in these `languages`."""
    model = SentenceModel.load(trained.model, current().runtime.torch_device())
    values, dimensions = latent_statistics(model.autoencoder, tokens.files, floor)
    shown = sample.shown(languages).query("triple in (8, 75, 140, 205, 262)")
    rebuilt = shown[["language", "text"]].assign(decoded=model.decode(model.encode(shown["text"])))
    return {**values, "dimensions": dimensions, "reconstructions": rebuilt}


def latent_table(phases: dict[int, Phase]) -> pd.DataFrame:
    values = pd.DataFrame({f"phase {n}": phase.use().values for n, phase in phases.items()}).T
    rows = {
        "tokens per sentence": values["tokens_per_sentence"],
        "cross-entropy (nats per sentence)": values["reconstruction"],
        "the same with z shuffled": values["reconstruction_shuffled"],
        "ratio of the two": values["reconstruction_shuffled"] / values["reconstruction"],
        "KL (nats)": values["kl"],
        "clamped KL (nats)": values["kl_clamped"],
        "active units": values["active_units"].astype(int).astype(object),
        "mutual information (nats)": values["mutual_information"],
        "its ceiling, log N": np.log(values["sentences"]),
    }
    return pd.DataFrame(rows).T.rename_axis("on the dev set")


@stored("{trained.name}-map")
def map_space(trained: Result, languages: list[str], seed: int) -> dict[str, Any]:
    rows = sample.shown(languages)
    model = SentenceModel.load(trained.model, current().runtime.torch_device())
    nearest, _ = neighbours(vectors := model.encode(rows["text"]), count=10)
    language, tense, triple = (rows[name].to_numpy() for name in ("language", "tense", "triple"))
    return {
        "points": project(vectors, seed).round(3),
        "same_language": (language[nearest] == language[:, None]).mean(),
        "same_tense": (tense[nearest] == tense[:, None]).mean(),
        "translation_first": (triple[nearest[:, 0]] == triple).mean(),
    }
