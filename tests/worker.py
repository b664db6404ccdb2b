"""A training process that the tests start, alone or in a pair, and that can kill itself."""

import os
import signal
import sys
from pathlib import Path

import tiny
import torch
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
    return stepper.mean([figures]), tiny.gradients(objective)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def main(tokens, folder, kind, fate):
    """`fate` is `finish`, `step:N` (die inside that step) or `save:N` (inside that checkpoint)."""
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
    history = train(trained, trained.stage.optimisation, RUNTIME, folder)
    if RUNTIME.accelerator().is_main_process:
        save(trained.state_dict(), folder / "weights.pt")
        history.drop(columns="seconds").to_csv(folder / "history.csv")
    RUNTIME.accelerator().end_training()


if __name__ == "__main__":
    main(*sys.argv[1:])
