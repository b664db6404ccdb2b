"""Large models and large corpora. Each measurement has a process of its own, for a true peak."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import AutoTokenizer

from onevec.bench import synthetic
from onevec.bench.timing import own_memory
from onevec.bench.training import FastSide
from onevec.models.autoencoder import build_autoencoder
from onevec.models.encoder import load_pretrained
from onevec.study import recipes
from onevec.study.schema import RECIPES, Params
from onevec.study.steps import data, training
from onevec.study.store import Study
from onevec.training.pretraining import Pretraining
from onevec.training.runtime import device_load

CORPUS_STEPS = 20


def _alone(measure: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    with (
        TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(measure, Path(scratch), *arguments).result()


def _model(scratch: Path, params: Params, name: str) -> dict[str, Any]:
    study = Study(params).variant(params.variants.get(name, {}))
    p, runtime, paired = study.params, study.runtime, name != "bivase"
    if paired:
        architecture, stage = (recipes.laro if name.startswith("laro") else recipes.vlaro)(p)
    else:
        architecture, stage = (
            recipes.bivase_architecture(p),
            replace(recipes.bivase_stage(p, 4), first_batch=0),
        )
    if architecture.start:
        tokenizer = load_pretrained(AutoTokenizer, architecture.start)
    else:
        tokenizer = synthetic.numbered_tokenizer(p.pair_vocabulary if paired else p.vocabulary)
    synthetic.write_tokens(scratch, 200_000, len(tokenizer), architecture.max_tokens, paired)
    warm_up, steps = (1, 3) if runtime.torch_device().type == "cpu" else (30, 60)
    with own_memory() as memory:
        torch.manual_seed(0)
        model = build_autoencoder(architecture, tokenizer)
        model.recompute_activations(p.gradient_checkpointing)
        side = FastSide(
            Pretraining(model, stage, scratch, f"{name.split('-')[0]}_batch_tokens"), runtime
        )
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


def measure_models(params: Params, names: list[str]) -> dict[str, Any]:
    """A few training steps of each model, on synthetic tokens."""
    return {
        "models": [_alone(_model, params, name) for name in names or [*RECIPES, *params.variants]]
    }


def _corpus(scratch: Path, params: Params, rows: int) -> dict[str, Any]:
    synthetic.write_text(scratch / "text.txt", rows)
    source = {"format": "text", "path": str(scratch / "text.txt"), "languages": "xx"}
    changes = {
        "corpora": [source],
        "languages": "xx",
        "max_sentences": 0,
        "evaluation_data": "sample",
    }
    study = Study(params).variant(changes)
    study.folder = scratch
    with own_memory() as memory:
        corpus = data.corpus(study, "sentences")
        tokens = data.tokens(study, corpus)
        preparing, started = len(memory), time.perf_counter()
        model = training.new_model(recipes.bivase_architecture(params), tokens, 0)
        side = FastSide(
            Pretraining(model.autoencoder, recipes.bivase_stage(params, 1), tokens.files),
            study.runtime,
        )
        side.run(1)
        start_up = time.perf_counter() - started
        side.forget()
        side.run(CORPUS_STEPS)
    return {
        "sentences": rows,
        "kept": corpus.summary["train"],
        "tokens": tokens.summary["text_tokens"],
        "cleaning_seconds": corpus.record["seconds"],
        "tokenising_seconds": tokens.record["seconds"],
        "start_up_seconds": start_up,
        "train_tokens_per_second": side.tokens / side.seconds,
        "preparing_memory_gb": max(memory[:preparing]),
        "training_memory_gb": max(memory[preparing:]),
        "disk_gb": sum(path.stat().st_size for path in scratch.rglob("*.arrow")) / 1e9,
    }


def measure_corpora(params: Params, sizes: list[int]) -> dict[str, Any]:
    """Cleaning, tokenising and the first steps of training, on synthetic text of each size."""
    return {"corpora": [_alone(_corpus, params, rows) for rows in sizes]}
