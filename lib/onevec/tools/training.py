"""`onevec train`: a model of the user's own text, with sizes chosen from that text."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch

from onevec.data.cleaning import REASONS, Cleaning
from onevec.data.corpus import Selection, build_corpus
from onevec.data.sources import Source
from onevec.errors import OnevecError
from onevec.files import only_run
from onevec.models.architecture import Architecture
from onevec.models.autoencoder import Autoencoder
from onevec.models.folder import check_replaceable, weights_hash
from onevec.models.location import DESCRIPTION, find_folder
from onevec.models.sentence_model import SentenceModel
from onevec.study import recipes
from onevec.study.params import load_params, read_params
from onevec.study.results import Output, Result
from onevec.study.steps import data, training
from onevec.study.store import Study, say
from onevec.tools.corpora import TARGET, TEXT, describe
from onevec.training.pretraining import Stage

MIN_ROWS = 20
MIN_STEPS = 40
DEV_ROWS = 1000
CHECKPOINT_SECONDS = 20
# What the bundled model's dev trials chose, and does not depend on a model's size.
TUNED = ("vlaro_joined_share", "vlaro_named_share", "vlaro_ranking_margin", "vlaro_beta")
# Scripts differ in how much one character says, so lengths are judged loosely.
RULES = Cleaning(min_characters=1, max_length_ratio=6)
# Going on from a model, smaller steps and fewer passes keep more of what it knows.
CONTINUING_RATE, CONTINUING_PASSES = 5e-4, 4
# The most useful arithmetic in one training: about 45 minutes of two cores in fp32.
MAX_FLOPS = {"vlaro": 140e12, "laro": 105e12, "bivase": 140e12}


class Size(NamedTuple):
    vocabulary: int
    width: int
    layers: int
    feed_forward: int
    batch_tokens: int
    passes: int


SIZES = {  # by the most bytes of text; a larger model would read too little within `MAX_FLOPS`
    200_000: Size(1024, 128, 2, 256, 1024, 30),
    2_000_000: Size(4096, 256, 2, 512, 2048, 12),
    float("inf"): Size(8192, 256, 2, 512, 4096, 6),
}


def _corpus(files: Path, sources: list[Source], selection: Selection) -> Output:
    report = build_corpus(sources, selection, RULES, set(), files)
    counts = {name: int(report[name].sum()) for name in ("read", *REASONS, "dev", "train")}
    return Output(counts | {"bytes": (files / "train.arrow").stat().st_size})


def _read(study: Study, sources: list[Source], paired: bool) -> Result:
    for source in sources:
        say(f"Reading {describe(source)}")
    selection = Selection((TEXT,), (TARGET,) * paired, dev_rows=DEV_ROWS, seed=study.params.seed)
    kind = "pairs" if paired else "sentences"
    corpus = study.step(kind, _corpus, 1, sources=sources, selection=selection)
    counts = corpus.summary
    dropped = ", ".join(f"{counts[name]:,} for {name}" for name in REASONS if counts[name])
    say(
        f"Of {counts['read']:,} rows, {counts['train']:,} train and {counts['dev']:,} are for "
        f"the dev score. Dropped: {dropped or 'none'}."
    )
    if counts["train"] < MIN_ROWS:
        raise OnevecError(f"Training needs at least {MIN_ROWS} different {kind}.")
    return corpus


def _adapted(files: Path, folder: Path, architecture: Architecture) -> Output:
    """The start's encoder under this recipe, with each of its other parts that fits."""
    start = SentenceModel.load(folder)
    kept = ["width", "layers", "heads", "feed_forward", "embedding_width", "max_tokens", "start"]
    kept += ["pooling", "decoder_layers", "share_embeddings"]
    sizes = {name: getattr(start.architecture, name) for name in kept}
    normed = start.architecture.latent_norm and architecture.latent != "point"
    torch.manual_seed(0)
    adapted = replace(architecture, latent_norm=normed, **sizes)
    model = Autoencoder(adapted, start.autoencoder.encoder)
    shapes = {name: weight.shape for name, weight in model.state_dict().items()}
    weights = start.autoencoder.state_dict().items()
    model.load_state_dict({n: w for n, w in weights if shapes.get(n) == w.shape}, strict=False)
    SentenceModel(model, start.tokenizer).save(files / "model")
    return Output({"max_tokens": adapted.max_tokens}, weights=weights_hash(files / "model"))


def _recipe(study: Study, recipe: str) -> tuple[Architecture, Stage]:
    if recipe == "bivase":
        return recipes.bivase_architecture(study.params), recipes.bivase_stage(study.params, 4)
    return (recipes.laro if recipe == "laro" else recipes.vlaro)(study.params)


def _sized(study: Study, recipe: str, size: Size) -> Study:
    sizes = {name: getattr(size, name) for name in ("width", "layers", "feed_forward")}
    # Only ranking gains from a large batch. A decoder gains more from many steps.
    sizes["batch_tokens"] = min(size.batch_tokens, 1024) if recipe != "vlaro" else size.batch_tokens
    changes: dict[str, Any] = {f"{recipe}_{name}": value for name, value in sizes.items()}
    return study.variant(
        changes | dict.fromkeys(["vocabulary", "pair_vocabulary"], size.vocabulary)
    )


def _steps(study: Study, recipe: str, tokens: Result, size: Size, start: Result | None) -> int:
    architecture, stage = _recipe(study, recipe)
    model = (
        SentenceModel.load(start.model) if start else training.new_model(architecture, tokens, 0)
    )
    one_pass = tokens.summary["text_tokens"] + tokens.summary["target_tokens"]
    wanted = one_pass * (CONTINUING_PASSES if start else size.passes) / stage.batching.tokens
    afforded = MAX_FLOPS[recipe] / training.flops_per_step(model, stage, tokens)
    return max(MIN_STEPS, int(min(wanted, afforded)))


def _train(
    study: Study, recipe: str, corpus: Result, start: Path | None, steps: int
) -> list[Result]:
    size = next(size for most, size in SIZES.items() if corpus.summary["bytes"] <= most)
    study, after = _sized(study, recipe, size), None
    if start is not None:
        after = study.step(
            "start",
            lambda files, weights, architecture: _adapted(files, start, architecture),
            1,
            weights=weights_hash(start),
            architecture=_recipe(study, recipe)[0],
        )
        limits = dict.fromkeys(["max_tokens", "pair_max_tokens"], after.summary["max_tokens"])
        study = study.variant(limits | {f"{recipe}_rate": CONTINUING_RATE})
    tokens = data.tokens(study, corpus, str(after.model) if after else "")
    if too_long := tokens.summary["too_long"]:
        fate = "cut" if recipe == "bivase" else "dropped"
        say(f"Rows past the token limit, which are {fate}: {too_long:,}.")
    steps = steps or _steps(study, recipe, tokens, size, after)
    study = study.variant({f"{recipe}_steps": steps})
    say(f"Training for {steps:,} steps. If it stops, the same command goes on from where it was.")
    architecture, stage = _recipe(study, recipe)
    if recipe != "bivase":
        if after:  # its latent has a prior already, and β need not start again from 0
            stage = replace(stage, kl=replace(stage.kl, beta_start=stage.kl.beta_end))
        return [training.pretrain(study, recipe, architecture, stage, tokens, after)]
    phases: list[Result] = []
    for phase in recipes.PHASES:
        stage = recipes.bivase_stage(study.params, phase, phases[-1].summary if phases else None)
        after = training.pretrain(
            study, f"bivase-phase-{phase}", architecture, stage, tokens, after
        )
        phases.append(after)
    return phases


def _dev_score(stages: list[Result], rows: int) -> str:
    first, last = (stages[n]["history"].query("split == 'dev'").iloc[n] for n in (0, -1))
    if "retrieval_error" in last:
        return (
            f"Dev retrieval accuracy: {1 - last['retrieval_error']:.3f} among {rows:,} pairs "
            f"(before training: {1 - first['retrieval_error']:.3f})."
        )
    return (
        f"Dev reconstruction loss: {last['reconstruction']:.1f} nats a sentence over {rows:,} "
        f"(before training: {first['reconstruction']:.1f}), with a KL of {last['kl']:.1f}."
    )


def train(
    sources: list[Source],
    recipe: str,
    output: Path,
    start: str | None = None,
    steps: int = 0,
    seed: int = 0,
    overwrite: bool = False,
) -> str:
    """Train, save the model at `output`, and return its dev score in words."""

    def check_output() -> None:
        check_replaceable(output)
        if (output / DESCRIPTION).exists() and not overwrite:
            raise OnevecError(f"{output} holds a model. Choose another --output, or --overwrite.")

    check_output()
    start_folder = find_folder(start) if start else None
    work = output.resolve().with_name(f".{output.resolve().name}.training")
    own = {"target_languages": [TARGET], "checkpoint_seconds": CHECKPOINT_SECONDS}
    own |= {"laro_pooling": "mean"}  # from scratch, it does far better than the first token
    tuned = {name: value for name, value in read_params("laptop").items() if name in TUNED}
    given = {"profile": "quick", "output_dir": str(work), "seed": seed} | own | tuned
    study = Study(load_params(given), announce=False)
    with only_run(work):
        try:
            corpus = _read(study, sources, paired=recipe != "bivase")
            stages = _train(study, recipe, corpus, start_folder, steps)
        except OnevecError:
            if not any(work.glob("steps/*/*/files/training")):  # nothing to go on from
                shutil.rmtree(work, ignore_errors=True)
            raise
        check_output()
        SentenceModel.load(stages[-1].model).save(output)
        score = _dev_score(stages, corpus.summary["dev"])
    shutil.rmtree(work, ignore_errors=True)
    return score
