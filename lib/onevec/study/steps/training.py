"""Pre-training each model of the study."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from onevec.models.architecture import Architecture
from onevec.models.autoencoder import build_autoencoder
from onevec.models.cost import training_flops
from onevec.models.folder import weights_hash
from onevec.models.sentence_model import SentenceModel
from onevec.study import bundle, recipes
from onevec.study.results import Output, Result
from onevec.study.schema import ABLATIONS
from onevec.study.steps import data
from onevec.study.store import Study
from onevec.training.loop import train
from onevec.training.masking import MaskedLanguage
from onevec.training.pretraining import Pretraining, Stage
from onevec.training.runtime import Runtime, explaining_memory


def load_model(trained: Result, runtime: Runtime) -> SentenceModel:
    return SentenceModel.load(trained.model, runtime.torch_device())


def new_model(architecture: Architecture, tokens: Result, seed: int) -> SentenceModel:
    torch.manual_seed(seed)
    tokenizer = data.load_tokenizer(tokens)
    return SentenceModel(build_autoencoder(architecture, tokenizer), tokenizer)


def _keep(model: SentenceModel, files: Path, half: bool = False) -> Output:
    model.save(files / "model", half)
    summary = {"parameters": model.autoencoder.parameter_counts(), "width": model.width}
    return Output(summary, weights=weights_hash(files / "model"))


def _untrained(files: Path, architecture: Architecture, tokens: Result, seed: int) -> Output:
    return _keep(new_model(architecture, tokens, seed), files)


def untrained(study: Study, name: str = "untrained") -> Result:
    """BiVaSE before its first step."""
    tokens = data.tokens(study, data.corpus(study, "sentences"))
    architecture = recipes.bivase_architecture(study.params)
    return study.step(
        name, _untrained, 1, architecture=architecture, tokens=tokens, seed=study.params.seed
    )


def flops_per_step(model: SentenceModel, stage: Stage, tokens: Result) -> float:
    """Expected useful arithmetic in one batch."""
    texts, targets = tokens.summary["text_tokens"], tokens.summary["target_tokens"]
    if not targets:
        return training_flops(model.autoencoder, stage.batching.tokens, stage.batching.tokens)
    losses, batches = stage.losses, (texts + targets) / max(1, stage.batching.tokens)
    unranked = losses.decoded_share * (texts + losses.copy_share * (targets - texts))
    encoded = texts + targets if losses.ranking_weight else unranked
    decoded = losses.decoded_share * (targets - tokens.summary["rows"])
    return training_flops(model.autoencoder, encoded, decoded) / batches


def pretrain(
    study: Study,
    name: str,
    architecture: Architecture,
    stage: Stage,
    tokens: Result,
    after: Result | None = None,
    half: bool = False,
) -> Result:
    """Train a new model through `stage`, or go on from the weights that `after` ended with."""
    batch_parameter = (
        f"{name.split('-')[0] if tokens.summary['target_tokens'] else 'bivase'}_batch_tokens"
    )

    def compute(
        files: Path,
        architecture: Architecture,
        stage: Stage,
        tokens: Result,
        after: Result | None,
        runtime: Runtime,
        half: bool = False,
    ) -> Output:
        settings = stage.optimisation
        with explaining_memory(batch_parameter):
            model = (
                load_model(after, runtime)
                if after
                else new_model(architecture, tokens, settings.seed)
            )
            model.autoencoder.recompute_activations(runtime.gradient_checkpointing)
            objective = (
                MaskedLanguage(model, stage, tokens.files)
                if stage.masked
                else Pretraining(model.autoencoder, stage, tokens.files, batch_parameter)
            )
            history = train(objective, settings, runtime, files / "training")
        if not runtime.accelerator().is_main_process:
            return Output()
        output, steps = _keep(model, files, half), int(history["step"].max())
        output.tables["history"] = history
        output.summary |= {
            "steps": steps,
            "batches": stage.first_batch + steps,
            "beta": round(stage.kl.beta(steps - 1, settings.steps), 8),
            "training_seconds": round(float(history["seconds"].sum()), 1),
            "processes": runtime.accelerator().num_processes,
            "epochs": steps
            * stage.batching.tokens
            / (tokens.summary["text_tokens"] + tokens.summary["target_tokens"]),
            "pretrained": bool(architecture.start),
        }
        return output

    inputs: dict[str, Any] = {"architecture": architecture, "stage": stage}
    inputs |= {"tokens": tokens, "after": after}
    inputs |= {"half": True} if half else {}
    together = True
    return study.step(
        name, compute, 1, together, runtime=replace(study.runtime, label=name), **inputs
    )


def bivase(study: Study, phase: int = 4, name: str = "bivase", language: str = "") -> Result:
    """BiVaSE at the end of a phase. With `language`, it trains on that language alone."""
    before = bivase(study, phase - 1, name, language) if phase > 1 else None
    stage = recipes.bivase_stage(study.params, phase, before.summary if before else None, language)
    tokens = data.tokens(study, data.corpus(study, "sentences"))
    return pretrain(
        study,
        f"{name}-phase-{phase}",
        recipes.bivase_architecture(study.params),
        stage,
        tokens,
        before,
    )


def recipe(study: Study, name: str) -> tuple[Architecture, Stage, Result]:
    architecture, stage = (recipes.laro if name.startswith("laro") else recipes.vlaro)(study.params)
    return architecture, stage, data.tokens(study, data.corpus(study, "pairs"), architecture.start)


def _is_bundled(study: Study, name: str) -> bool:
    return name == "vlaro" and study.params.vlaro.bundled


def settings(study: Study, name: str) -> Study:
    """The study under the parameters that train the model of this name."""
    if _is_bundled(study, name):
        return bundle.settings(study)
    return study.variant(study.params.variants.get(name, {}))


def translator(study: Study, name: str) -> Result:
    """`laro`, `vlaro`, or one of the `variants`."""
    if _is_bundled(study, name):
        return bundle.result(study)
    study = settings(study, name)
    half = name.startswith("vlaro") and study.params.vlaro.half_weights
    return pretrain(study, name, *recipe(study, name), half=half)


def translator_names(study: Study, base: str) -> list[str]:
    return [base, *(name for name in study.params.variants if name.startswith(f"{base}-"))]


def _costs(files: Path, rows: dict[str, tuple[Architecture, Stage, Result]]) -> Output:
    return Output(
        {
            name: flops_per_step(new_model(a, tokens, 0), stage, tokens)
            for name, (a, stage, tokens) in rows.items()
        }
    )


def ablation(study: Study) -> tuple[dict[str, Result], dict[str, float]]:
    """V-LARO with each loss left out in turn, at equal arithmetic, and each row's FLOPs a step."""
    if not (budget := study.params.vlaro.ablation_steps):
        return {}, {}
    studies = {
        name: study.variant(changes | {"vlaro_steps": max(4, budget)})
        for name, changes in ABLATIONS.items()
    }
    rows = {name: recipe(variant, name) for name, variant in studies.items()}
    costs = study.step("vlaro-ablation-costs", _costs, 1, rows=rows).summary
    steps = {
        name: max(4, round(budget * costs["vlaro-small"] / cost)) for name, cost in costs.items()
    }
    trained = {
        name: translator(studies[name].variant({"vlaro_steps": steps[name]}), name)
        for name in studies
    }
    return trained, costs
