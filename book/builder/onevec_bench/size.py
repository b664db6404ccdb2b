"""Large models and large corpora. Each measurement has a process of its own, for a true peak."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import AutoTokenizer

from onevec.data.tokenizer import load_tokenizer
from onevec.models.autoencoder import build_autoencoder
from onevec.models.encoder import load_pretrained
from onevec.models.sentence_model import SentenceModel
from onevec.study import params, run
from onevec.training.pretraining import Pretraining
from onevec.training.runtime import device_load
from onevec_bench import synthetic
from onevec_bench.recipes import recipe_of, with_text
from onevec_bench.timing import own_memory
from onevec_bench.training import FastSide

CORPUS_STEPS = 20


def _alone(measure: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    with (
        TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(measure, Path(scratch), *arguments).result()


def _model(scratch: Path, resolved: dict[str, Any], name: str) -> dict[str, Any]:
    changed = resolved | params.values_of(resolved)["variants"].get(name, {})
    values, runtime = params.values_of(changed), run.open_run(changed)
    recipe = recipe_of(name.partition("-")[0], values)
    architecture, stage = recipe.architecture, recipe.stage
    paired = bool(architecture.target_languages)
    if architecture.start:
        tokenizer = load_pretrained(AutoTokenizer, architecture.start)
    else:
        tokenizer = synthetic.numbered_tokenizer(
            values["pair_vocabulary" if paired else "vocabulary"]
        )
    synthetic.write_tokens(scratch, 200_000, len(tokenizer), architecture.max_tokens, paired)
    warm_up, steps = (1, 3) if runtime.torch_device().type == "cpu" else (30, 60)
    with own_memory() as memory:
        torch.manual_seed(0)
        model = build_autoencoder(architecture, tokenizer)
        side = FastSide(Pretraining(model, stage, scratch), runtime)
        side.run(warm_up)
        side.forget()
        side.run(steps)
    return {
        "model": name,
        "start": architecture.start,
        "parameters": sum(model.parameter_counts().values()),
        "batch_tokens": stage.batching.tokens,
        "steps": steps,
        "memory_gb": device_load(side.device).get("gpu_memory_gb", max(memory)),
        "tokens_per_second": side.tokens / side.seconds,
        "sentences_per_second": side.sentences / side.seconds,
        "useful_gflops": side.flops / side.seconds / 1e9,
    }


def measure_models(resolved: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """A few training steps of each model, on synthetic tokens."""
    names = names or ["bivase", "laro", "vlaro", *params.values_of(resolved)["variants"]]
    return {"models": [_alone(_model, resolved, name) for name in names]}


def _corpus(scratch: Path, resolved: dict[str, Any], rows: int) -> dict[str, Any]:
    synthetic.write_text(scratch / "text.txt", rows)
    source = {"format": "text", "path": str(scratch / "text.txt"), "languages": "xx"}
    changes = {
        "corpora": [source],
        "languages": "xx",
        "max_sentences": 0,
        "evaluation_data": "sample",
    }
    values = params.values_of(resolved | changes)
    runtime = run.open_run(resolved | changes | {"output_dir": str(scratch / "run")})
    with own_memory() as memory:
        recipe = with_text(recipe_of("bivase", values), values)
        corpus, tokens = recipe.text.corpus, recipe.text.tokens
        architecture, stage = recipe.architecture, recipe.stage
        preparing, started = len(memory), time.perf_counter()
        model = SentenceModel.new(architecture, load_tokenizer(tokens.files), seed=0)
        side = FastSide(Pretraining(model.autoencoder, stage, tokens.files), runtime)
        side.run(1)
        start_up = time.perf_counter() - started
        side.forget()
        side.run(CORPUS_STEPS)
    return {
        "sentences": rows,
        "kept": corpus["train"],
        "tokens": tokens["text_tokens"],
        "cleaning_seconds": corpus.entry["seconds"],
        "tokenising_seconds": tokens.entry["seconds"],
        "start_up_seconds": start_up,
        "train_tokens_per_second": side.tokens / side.seconds,
        "preparing_memory_gb": max(memory[:preparing]),
        "training_memory_gb": max(memory[preparing:]),
        "disk_gb": sum(path.stat().st_size for path in scratch.rglob("*.arrow")) / 1e9,
    }


def measure_corpora(resolved: dict[str, Any], sizes: list[int]) -> dict[str, Any]:
    """Cleaning, tokenising and the first steps of training, on synthetic text of each size."""
    return {"corpora": [_alone(_corpus, resolved, rows) for rows in sizes]}
