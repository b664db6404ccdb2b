"""`onevec train`: a model of the user's own text, with sizes chosen from that text."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import transformers
from transformers import AutoTokenizer

from onevec import ownership
from onevec.data.cleaning import Cleaning
from onevec.data.corpus import CHUNK_ROWS, Selection, build_corpus, open_split
from onevec.data.sources import Source
from onevec.data.spelling import learn_spelling
from onevec.data.tokenizer import load_tokenizer, train_tokenizer, write_tokens
from onevec.errors import OnevecError
from onevec.files import only_run, read_json, write_json
from onevec.hashing import content_of, digest
from onevec.models.architecture import Architecture
from onevec.models.device import choose_device
from onevec.models.folder import check_replaceable, is_compact
from onevec.models.location import DESCRIPTION, find_folder
from onevec.models.sentence_model import SentenceModel
from onevec.tools.adapting import adapted
from onevec.tools.corpora import TEXT
from onevec.tools.outcome import CARD, outcome, write_card
from onevec.tools.recipes import RECIPES, Recipe
from onevec.training import loop
from onevec.training.pretraining import Pretraining, Stage
from onevec.training.runtime import Runtime
from onevec.version import __version__

DONE = "done.json"
CHECKPOINTS = "steps/stage-*/*/files/training"
COMMAND = "command.json"  # in the work folder: what its last run was asked for
MIN_ROWS = 20
MIN_STEPS = 40
DEV_ROWS = 1000
SPELLING_ROWS = 200_000
CHECKPOINT_SECONDS = 20
RULES = Cleaning(min_characters=1)
CONTINUING_PASSES = 4  # going on from a model, fewer passes keep more of what it knows


@dataclass(frozen=True)
class Step:
    """A finished part of the work: its folder, and the values that it gave."""

    files: Path
    values: dict[str, Any]

    @property
    def model(self) -> Path:
        return self.files / "model"


def _step(folder: Path, make: Callable[..., dict[str, Any]], *arguments: Any) -> Step:
    """`make(files, *arguments)`, unless an earlier run of the same command has finished it."""
    if not (folder / DONE).exists():
        (folder / "files").mkdir(parents=True, exist_ok=True)
        write_json(folder / DONE, make(folder / "files", *arguments))
    return Step(folder / "files", read_json(folder / DONE))


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _corpus(files: Path, sources: list[Source], selection: Selection) -> dict[str, Any]:
    report = build_corpus(sources, selection, RULES, set(), files)
    counts = report.select_dtypes("number").sum().drop("normalised").to_dict()
    return counts | {"bytes": (files / "train.arrow").stat().st_size}


def _account_for(rows: dict[str, int], paired: bool) -> None:
    counts = {n: c for n, c in rows.items() if n not in ("read", "dev", "train", "bytes")}
    dropped = ", ".join(f"{count:,} ({reason})" for reason, count in counts.items() if count)
    _say(
        f"Of {rows['read']:,} rows, {rows['train']:,} train and {rows['dev']:,} are for "
        f"the dev score. Dropped: {dropped or 'none'}."
    )
    if rows["train"] < MIN_ROWS:
        kind = "pairs" if paired else "sentences"
        raise OnevecError(f"Training needs at least {MIN_ROWS} different {kind}.")


def _adapted(files: Path, folder: Path, architecture: Architecture, corpus: Step) -> Any:
    splits = (open_split(corpus.files, split) for split in ("train", "dev"))
    targets = (chunk["target"] for split in splits for chunk in split.iter(CHUNK_ROWS))
    model = adapted(SentenceModel.load(folder), architecture, targets)
    model.save(files / "model")
    return {"max_tokens": model.architecture.max_tokens}


def _tokens(
    files: Path, corpus: Step, limit: int, size: int, paired: bool, start: Step | None
) -> Any:
    if start:
        tokenizer: Any = AutoTokenizer.from_pretrained(start.model)
    else:
        tokenizer = train_tokenizer(open_split(corpus.files, "train"), size, lowercase=paired)
    return write_tokens(
        corpus.files, tokenizer, start.values["max_tokens"] if start else limit, files
    )


def _untrained(files: Path, architecture: Architecture, tokens: Step, seed: int) -> dict[str, Any]:
    SentenceModel.new(architecture, load_tokenizer(tokens.files), seed).save(files / "model")
    return {}


def _trained(files: Path, start: Step, tokens: Step, stage: Stage, runtime: Runtime) -> Any:
    model = SentenceModel.load(start.model)
    objective = Pretraining(model.autoencoder, stage, tokens.files)
    loop.train(objective, stage.optimisation, runtime, files / "training")
    model.save(files / "model")
    return {}


def _steps(recipe: Recipe, start: Step, tokens: Step, stage: Stage, passes: int) -> int:
    total = tokens.values["text_tokens"] + tokens.values["target_tokens"]
    objective = Pretraining(SentenceModel.load(start.model).autoencoder, stage, tokens.files)
    most = recipe.max_flops / objective.flops_per_step()
    return max(MIN_STEPS, int(min(total * passes / stage.batching.tokens, most)))


def _say_if_resuming(work: Path, first_stage: Path, asked: dict[str, Any]) -> None:
    before = read_json(work / COMMAND) if (work / COMMAND).exists() else asked
    write_json(work / COMMAND, asked)
    if (first_stage / DONE).exists() or (first_stage / "files/training/checkpoint.pt").exists():
        _say(f"Resuming from the checkpoint in {work}.")
    elif any(work.glob(f"{CHECKPOINTS}/checkpoint.pt")):
        changed = " and ".join(name for name in asked if asked[name] != before.get(name))
        _say(
            f"Starting anew: the checkpoint in {work} has another {changed or 'version of onevec'}."
        )
    else:
        _say("Starting anew: there is no checkpoint.")


def _train(
    work: Path,
    sources: list[Source],
    recipe: Recipe,
    start: Path | None,
    steps: int,
    seed: int,
    runtime: Runtime,
) -> tuple[Step, list[Step]]:
    """The corpus, and the models from start to end. Each lies under a key of what was asked."""
    asked = {
        "text": [source.identity() for source in sources],
        "seed": seed,
        "start": content_of(start) if start else "",
        "recipe": repr(recipe.architecture),
    }

    def place(name: str, *more: object) -> Path:
        return work / "steps" / name / digest([__version__, asked, repr(more)])

    selection = Selection(
        (TEXT,), recipe.architecture.target_languages, dev_rows=DEV_ROWS, seed=seed
    )
    corpus = _step(place("corpus"), _corpus, sources, selection)
    _account_for(corpus.values, recipe.paired)
    size = next(size for most, size in recipe.sizes.items() if corpus.values["bytes"] <= most)
    architecture = replace(
        recipe.architecture, width=size.width, layers=size.layers, feed_forward=size.feed_forward
    )
    begun = _step(place("start"), _adapted, start, architecture, corpus) if start else None
    limits = architecture.max_tokens, size.vocabulary
    tokens = _step(place("tokens"), _tokens, corpus, *limits, recipe.paired, begun)
    if too_long := tokens.values["too_long"]:
        fate = "dropped" if recipe.paired else "cut"
        _say(f"Rows past the token limit, which are {fate}: {too_long:,}.")
    done = [begun or _step(place("start"), _untrained, architecture, tokens, seed)]
    stages = partial(recipe.stages, size.batch_tokens, seed, continuing=bool(begun))
    passes = CONTINUING_PASSES if begun else size.passes
    steps = steps or (0 if begun else size.steps)
    steps = steps or _steps(recipe, done[0], tokens, stages(MIN_STEPS)[-1], passes)
    _say(f"Training for {steps:,} steps. If it stops, the same command goes on from where it was.")
    plan = stages(steps)
    _say_if_resuming(work, place("stage-1", plan), asked | {"number of steps": steps})
    for number, stage in enumerate(plan, start=1):
        done.append(
            _step(place(f"stage-{number}", plan), _trained, done[-1], tokens, stage, runtime)
        )
    return corpus, done


def _learn_spelling(model: SentenceModel, corpus: Step, paired: bool) -> None:
    split = open_split(corpus.files, "train")
    rows = split[:: -(-len(split) // SPELLING_ROWS)]
    sides = [rows["text"], rows["target"]] if paired else [rows["text"]]
    learn_spelling(model.tokenizer, sides, sides[-1])


def _facts(name: str, sources: list[Source], corpus: Step, start: str | None, seed: int) -> Any:
    files = dict.fromkeys(path.name for source in sources for path in source.local_paths())
    return {
        "Recipe": name,
        "Start": Path(start).name if start else "random weights",
        "Text": f"{corpus.values['train']:,} rows of {', '.join(files)}",
        "Seed": str(seed),
        "Version": f"onevec {__version__}",
    }


def train(
    sources: list[Source],
    name: str,
    output: Path,
    start: str | None = None,
    steps: int = 0,
    seed: int = 0,
    overwrite: bool = False,
    device: str = "auto",
) -> str:
    """Train the recipe of this name, save the model at `output`, and say whether it helped."""

    def check_output() -> None:
        check_replaceable(output)
        inputs = (path.resolve() for source in sources for path in source.local_paths())
        if inside := [path for path in inputs if path.is_relative_to(output.resolve())]:
            raise OnevecError(f"{inside[0]} is an input. Choose another --output.")
        if (output / DESCRIPTION).exists() and not overwrite:
            raise OnevecError(f"{output} holds a model. Choose another --output, or --overwrite.")

    check_output()
    recipe = RECIPES[name]
    targets = tuple(dict.fromkeys(name for source in sources for name in source.languages[1:]))
    recipe = replace(recipe, architecture=replace(recipe.architecture, target_languages=targets))
    start_folder = find_folder(start) if start else None
    work = output.resolve().with_name(f".{output.resolve().name}.training")
    runtime = Runtime(str(choose_device(device)), checkpoint_seconds=CHECKPOINT_SECONDS)
    ownership.claim(work)
    transformers.logging.disable_progress_bar()
    with only_run(work):
        try:
            corpus, stages = _train(work, sources, recipe, start_folder, steps, seed, runtime)
        except OnevecError:
            if not any(work.glob(CHECKPOINTS)):  # nothing to go on from
                shutil.rmtree(work, ignore_errors=True)
            raise
        check_output()
        ends = start_folder or stages[0].model, stages[-1].model
        before, model = (SentenceModel.load(folder, runtime.device) for folder in ends)
        if model.architecture.pooling != "rotary":  # which carries any letters
            _learn_spelling(model, corpus, recipe.paired)
        score = outcome(before, model, open_split(corpus.files, "dev").to_pandas(), bool(start))
        model.save(output, half=start_folder is not None and is_compact(start_folder))
        if not write_card(output, _facts(name, sources, corpus, start, seed), score):
            _say(f"{output / CARD} is not as onevec wrote it, so it stays, without these scores.")
    shutil.rmtree(work, ignore_errors=True)
    return score
