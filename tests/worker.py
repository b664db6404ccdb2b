"""A training process that the tests start, alone or in a pair, and that can kill itself."""

# ruff: noqa: E402
from onevec import collector

collector.relax()  # before the slow imports

import hashlib
import multiprocessing
import os
import random
import signal
import sys
import threading
import time
from dataclasses import replace
from itertools import count
from pathlib import Path

import tiny
import torch
from tqdm import tqdm
from transformers import AutoTokenizer

from onevec.data.batching import Batching
from onevec.training.loop import Stepper, train
from onevec.training.losses import KL, Ranking, Reconstruction
from onevec.training.optimizer import Optimisation
from onevec.training.pretraining import Pretraining, Stage
from onevec.training.runtime import Runtime
from onevec.training.schedules import Ramp

RUNTIME = Runtime("cpu", "fp32", checkpoint_seconds=0, progress=False)


def objective(tokenizer, tokens, kind, dropout=0.0, **settings):
    model = tiny.model(tokenizer, kind, dropout=dropout).autoencoder
    loss, batching = Reconstruction(), Batching(600)
    if model.architecture.latent == "gaussian":
        loss += Ramp(0.1, 0.3) * KL(0.2)
    if kind == "vlaro":
        loss += 4 * Ranking(margin=0.2)
        batching = Batching(600, decoded_share=0.5, copy_share=0.3)
    optimisation = Optimisation(
        **{"steps": 12, "rate": 3e-3, "optimizer": "muon", "evaluations": 2} | settings
    )
    return Pretraining(model, Stage(loss, batching, optimisation), tokens)


def first_gradients(objective, runtime=RUNTIME):
    stepper = Stepper(objective, objective.stage.optimisation, runtime)
    figures = stepper.backward(0, next(objective.batches(0, stepper.share, stepper.device)))
    return stepper.fetch([figures])[0], tiny.gradients(objective)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def main(tokens, folder, kind, fate):
    """`fate` is `finish`, `step:N` (die inside that step) or `save:N` (inside that checkpoint).

    With `term:N` the last process is asked to end in that step, and no checkpoint is due before.
    """
    tokenizer, folder = AutoTokenizer.from_pretrained(Path(tokens) / "tokenizer"), Path(folder)
    if fate == "finish":
        found = first_gradients(objective(tokenizer, Path(tokens), kind))
        if RUNTIME.accelerator().is_main_process:
            torch.save(found, folder / "gradients.pt")
    trained, save = objective(tokenizer, Path(tokens), kind, dropout=0.1), torch.save

    def dying_save(state, path):
        save(state, path)
        if fate == f"save:{state['step']}":
            os.truncate(path, 100)
            die()

    torch.save = dying_save
    trained.register_forward_hook(
        lambda _, batch, __: die() if fate == f"step:{batch[0].step}" else None
    )
    asked = RUNTIME.accelerator().is_last_process
    trained.register_forward_hook(
        lambda _, batch, __: (
            signal.raise_signal(signal.SIGTERM)
            if asked and fate == f"term:{batch[0].step}"
            else None
        )
    )
    runtime = replace(RUNTIME, checkpoint_seconds=1e9) if fate.startswith("term") else RUNTIME
    history = train(trained, trained.stage.optimisation, runtime, folder)
    if RUNTIME.accelerator().is_main_process:
        save(trained.state_dict(), folder / "weights.pt")
        history.drop(columns="seconds").to_csv(folder / "history.csv")
    RUNTIME.accelerator().end_training()


def kill_often(tokens, folder, kills):
    """Kill trainings at random moments until each ends, and leave the hash of each outcome."""
    tokenizer, rng = AutoTokenizer.from_pretrained(Path(tokens) / "tokenizer"), random.Random(0)
    fresh = objective(tokenizer, Path(tokens), "vlaro", dropout=0.1, steps=24)
    tqdm.set_lock(threading.RLock())  # a killed child would keep the lock that all children share
    warm = objective(tokenizer, Path(tokens), "vlaro", steps=2)
    train(warm, warm.stage.optimisation, RUNTIME, Path(folder) / "warm")  # loads what is lazy

    def finish(place):
        history = train(fresh, fresh.stage.optimisation, RUNTIME, place)
        weights = b"".join(weight.numpy().tobytes() for weight in fresh.state_dict().values())
        log = history.drop(columns="seconds").to_csv().encode()
        (place / "hash").write_text(hashlib.sha256(weights + log).hexdigest())

    def survives(place, seconds):
        process = multiprocessing.get_context("fork").Process(target=finish, args=[place])
        process.start()
        process.join(seconds)
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        return process.exitcode == 0

    started = time.perf_counter()
    survives(Path(folder) / "0", None)
    whole, left = time.perf_counter() - started, int(kills)
    for number in count(1):
        while not survives(Path(folder) / str(number), rng.uniform(0, whole / 4) if left else None):
            left -= 1
        if not left:
            return


if __name__ == "__main__":
    {"train": main, "kill": kill_often}[sys.argv[1]](*sys.argv[2:])
