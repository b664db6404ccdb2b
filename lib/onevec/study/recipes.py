"""The three recipes: from parameters to an architecture and its stages of training."""

from typing import Any

from onevec.data.batching import Batching
from onevec.models.architecture import Architecture
from onevec.study.schema import Params
from onevec.study.schema.models import Recipe, Translator
from onevec.training.augmentation import Augmentation
from onevec.training.collation import Losses
from onevec.training.optimizer import Optimisation
from onevec.training.pretraining import Stage
from onevec.training.schedules import KlSchedule, RateSchedule, split_steps

PHASES = (1, 2, 3, 4)


def _architecture(recipe: Recipe, **parts: Any) -> Architecture:
    shared = {"width", "layers", "heads", "feed_forward", "embedding_width", "pooling", "dropout"}
    return Architecture(**recipe.model_dump(include=shared), **parts)


def _optimisation(params: Params, recipe: Recipe, steps: int) -> Optimisation:
    shared = {
        "rate",
        "optimizer",
        "embedding_rate_factor",
        "weight_decay",
        "plateau_patience",
        "plateau_tolerance",
    }
    cyclical = recipe.schedule == "cyclical"
    return Optimisation(
        steps=steps,
        schedule=RateSchedule("cyclical", recipe.cycles)
        if cyclical
        else RateSchedule(warmup=recipe.warmup),
        accumulation=params.accumulation,
        evaluations=params.dev_evaluations,
        seed=params.seed,
        **recipe.model_dump(include=shared),
    )


def bivase_architecture(params: Params) -> Architecture:
    recipe = params.bivase
    return _architecture(
        recipe, max_tokens=params.max_tokens, latent_norm=recipe.latent_norm, decoder=recipe.decoder
    )


def bivase_stage(
    params: Params, phase: int, before: dict[str, Any] | None = None, language: str = ""
) -> Stage:
    """`before` is the summary of the phase before, which the plateau rule may have cut short."""
    recipe = params.bivase
    steps = [max(1, count) for count in split_steps(recipe.steps, recipe.phase_shares)]
    reached = before["beta"] if before else recipe.beta
    kl = {
        1: KlSchedule(),
        2: KlSchedule(recipe.first_beta, recipe.first_beta, recipe.first_floor),
        3: KlSchedule(recipe.first_beta, recipe.beta, recipe.floor),
        4: KlSchedule(reached, reached, recipe.floor),
    }
    return Stage(
        _optimisation(params, recipe, steps[phase - 1]),
        Batching(recipe.batch_tokens, language=language),
        kl=kl[phase] if recipe.staged else KlSchedule(recipe.beta, recipe.beta, recipe.floor),
        first_batch=before["batches"] if before else sum(steps[: phase - 1]),
    )


def mlm(params: Params) -> tuple[Architecture, Stage]:
    """BiVaSE's encoder, batches and steps, as a masked language model in one stretch."""
    recipe = params.bivase.model_copy(update={"schedule": "trapezoid"})
    architecture = _architecture(
        recipe, max_tokens=params.max_tokens, latent="point", decoder="none"
    )
    optimisation = _optimisation(params, recipe, recipe.steps)
    return architecture, Stage(optimisation, Batching(recipe.batch_tokens), masked=True)


def _translator(params: Params, recipe: Translator, **parts: Any) -> Architecture:
    return _architecture(
        recipe,
        max_tokens=params.pair_max_tokens,
        target_languages=tuple(params.target_languages),
        **recipe.model_dump(
            include={"start", "start_intact", "decoder_layers", "share_embeddings"}
        ),
        **parts,
    )


def laro(params: Params) -> tuple[Architecture, Stage]:
    recipe = params.laro
    stage = Stage(
        _optimisation(params, recipe, recipe.steps),
        Batching(recipe.batch_tokens, params.pair_temperature),
        Losses(copy_share=recipe.copy_share),
    )
    return _translator(params, recipe, latent="point", decoder="transformer"), stage


def vlaro(params: Params) -> tuple[Architecture, Stage]:
    recipe = params.vlaro
    shared = {"decoded_share", "copy_share", "ranking_weight", "ranking_scale", "ranking_margin"}
    stage = Stage(
        _optimisation(params, recipe, recipe.steps),
        Batching(
            recipe.batch_tokens,
            params.pair_temperature,
            **recipe.model_dump(include={"hard_negatives", "long_repeats"}),
        ),
        Losses(recipe.translation_weight, **recipe.model_dump(include=shared)),
        KlSchedule(0.0, recipe.beta, recipe.floor, ramp=(0.25, 0.75)),
        augmentation=Augmentation(
            recipe.joined_share, recipe.subword_dropout, recipe.named_share, recipe.token_dropout
        ),
    )
    if not recipe.translation_weight:
        return _translator(params, recipe, latent="linear", decoder="none"), stage
    return _translator(params, recipe, latent="gaussian", decoder="transformer"), stage
