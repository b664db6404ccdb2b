"""The one training loop, for pre-training and fine-tuning alike."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device
from torch import Tensor, nn
from tqdm import tqdm

from onevec.errors import Diverged
from onevec.models.autoencoder import Autoencoder
from onevec.models.transformer_decoder import TransformerDecoder
from onevec.training.checkpoints import load_checkpoint, save_checkpoint
from onevec.training.interrupts import Stopped, deferred_interrupts
from onevec.training.optimizer import Optimisation, build_optimizer
from onevec.training.runtime import Runtime, device_load, explaining_memory, tensor_float_32
from onevec.training.schedules import reached_plateau

LOG_POINTS = 100
PROGRESS_DELAY_SECONDS = 5  # a search's many short trials need no bars
MAX_STEPS_BETWEEN_LOGS = 100
STEPS_BETWEEN_VOTES = 5  # a vote among several processes waits for the device


class Share(NamedTuple):
    """This process's part of each batch."""

    rank: int = 0
    processes: int = 1
    accumulation: int = 1


class Objective(nn.Module):
    """What is trained, on what.

    `forward` takes a micro-batch and returns its part of each whole-batch figure, `loss` among
    them. The parts of all micro-batches and processes add up to the figure.
    """

    batch_parameter = "batch_tokens"  # what to lower when memory runs out

    def batches(self, start: int, share: Share, device: torch.device) -> Iterator[list[Any]]:
        """The micro-batches of each step from `start` on. They must depend on the step alone."""
        raise NotImplementedError

    def evaluate(self, step: int, device: torch.device) -> dict[str, float]:
        """Dev figures. The plateau rule watches the first."""
        raise NotImplementedError


class Stepper:
    """One optimizer step at a time. Nothing in a step waits for the device."""

    def __init__(self, objective: Objective, settings: Optimisation, runtime: Runtime) -> None:
        self.settings, self.runtime = settings, runtime
        self.accelerator, self.device = runtime.accelerator(), runtime.torch_device()
        self.copies_ahead = self.device.type == "cuda"  # MPS may read a batch that has been freed
        self.share = Share(
            self.accelerator.process_index, self.accelerator.num_processes, runtime.accumulation
        )
        self.objective = objective.to(self.device).train()
        for part in objective.modules():
            if isinstance(part, Autoencoder | TransformerDecoder):
                part.recompute = runtime.gradient_checkpointing
        self.wrapped = self.accelerator.prepare_model(objective)
        precision = runtime.chosen_precision()
        self.optimizer = build_optimizer(objective, settings, precision)
        self.scaler = torch.GradScaler(self.device.type, enabled=precision == "fp16")

    def rate_share(self, step: int) -> float:
        return self.settings.schedule(step, self.settings.steps)

    def backward(self, step: int, micro_batches: list[Any]) -> dict[str, Tensor]:
        # Seeding each step makes dropout repeatable without storing any generator's state.
        seed = np.random.SeedSequence([self.settings.seed, step, self.share.rank])
        torch.manual_seed(int(seed.generate_state(1)[0]))
        totals: dict[str, Tensor] = {}
        for number, batch in enumerate(micro_batches, start=1):
            last = number == len(micro_batches)
            with nullcontext() if last else self.accelerator.no_sync(self.wrapped):
                with self.runtime.autocast():
                    figures = self.wrapped(send_to_device(batch, self.device, self.copies_ahead))
                # Processes average their gradients, and the parts must add up instead.
                self.accelerator.backward(self.scaler.scale(figures["loss"] * self.share.processes))
            totals = {name: value.detach() + totals.get(name, 0) for name, value in figures.items()}
        return totals

    def __call__(self, step: int, micro_batches: list[Any]) -> dict[str, Tensor]:
        with tensor_float_32(self.device), explaining_memory(self.objective.batch_parameter):
            figures = self.backward(step, micro_batches)
            self.scaler.unscale_(self.optimizer)
            nn.utils.clip_grad_norm_(self.objective.parameters(), self.settings.max_gradient_norm)
            for group in self.optimizer.param_groups:
                group["lr"] = group["peak"] * self.rate_share(step)
                if self.settings.momentum:
                    ends, peak = self.settings.momentum
                    height = self.settings.schedule.height(step, self.settings.steps)
                    group["betas"] = ends + (peak - ends) * height, group["betas"][1]
            self.scaler.step(self.optimizer)
            self.scaler.update()
            self.optimizer.zero_grad()
        return figures

    def fetch(self, steps: list[dict[str, Tensor]]) -> list[dict[str, float]]:
        """Each step's whole-batch figures, as numbers."""
        table = torch.stack([torch.stack(list(figures.values())) for figures in steps])
        rows = self.accelerator.reduce(table, "sum").tolist()
        return [dict(zip(steps[0], row, strict=True)) for row in rows]

    def any_wish(self, step: int, *wishes: bool) -> list[bool]:
        """Whether any process has each wish. All must act on it at the same step."""
        if self.share.processes == 1:
            return list(wishes)
        if step % STEPS_BETWEEN_VOTES and self.device.type != "cpu":
            return [False] * len(wishes)
        votes = torch.tensor(wishes, dtype=torch.float32, device=self.device)
        return list(self.accelerator.reduce(votes, "sum").bool().tolist())

    def evaluate(self, step: int) -> dict[str, float]:
        self.objective.eval()
        with (
            torch.no_grad(),
            self.runtime.autocast(),
            explaining_memory(self.objective.batch_parameter),
        ):
            figures = self.objective.evaluate(step, self.device)
        self.objective.train()
        # Averaged, so that rounding cannot make processes disagree about a plateau.
        values = self.accelerator.reduce(
            torch.tensor([*figures.values()], device=self.device), "mean"
        )
        return dict(zip(figures, values.tolist(), strict=True))

    def is_finite(self) -> bool:
        return bool(torch.stack([p.isfinite().all() for p in self.objective.parameters()]).all())


def _mean(steps: list[dict[str, float]]) -> dict[str, float]:
    table = torch.tensor([list(figures.values()) for figures in steps])
    return dict(zip(steps[0], table.mean(0).tolist(), strict=True))


def _board(folder: Path, first_step: int) -> Any:
    """TensorBoard comes with the `study` extra, and training does without it."""
    if not find_spec("tensorboard"):
        return None
    from torch.utils.tensorboard import SummaryWriter

    return SummaryWriter(folder / "tensorboard", purge_step=first_step)


def _diverged(step: int, checkpoint: Path | None) -> Diverged:
    kept = (
        f"The last good checkpoint is {checkpoint}." if checkpoint and checkpoint.exists() else ""
    )
    return Diverged(
        f"The loss or the weights stopped being finite by step {step}. "
        f"Lower the learning rate, or set `precision: fp32`. {kept}"
    )


def train(
    objective: Objective,
    settings: Optimisation,
    runtime: Runtime,
    folder: Path | None,
    on_dev: Callable[[int, dict[str, float]], None] = lambda step, figures: None,
) -> pd.DataFrame:
    """Train in place, going on from `folder`'s checkpoint if it has one, and return the history.

    With no folder nothing is written. `on_dev` hears the dev figures once training has begun.
    An interrupt ends the step, saves a checkpoint, and then takes its usual course.
    """
    stepper = Stepper(objective, settings, runtime)
    main = stepper.accelerator.is_main_process
    checkpoint = folder / "checkpoint.pt" if folder else None
    parts = {"model": objective, "optimizer": stepper.optimizer, "scaler": stepper.scaler}
    done, history, unlogged = load_checkpoint(checkpoint, parts) if checkpoint else (0, [], [])
    if done and main and runtime.progress:
        print(f"Resuming after step {done:,} of {settings.steps:,}.", file=sys.stderr, flush=True)
    stepper.accelerator.wait_for_everyone()
    log_points = LOG_POINTS if folder else 1
    log_every = min(MAX_STEPS_BETWEEN_LOGS, max(1, settings.steps // log_points))
    dev_steps = {
        math.ceil(settings.steps * n / settings.evaluations)
        for n in range(1, settings.evaluations + 1)
    }
    board = _board(folder, done + 1) if main and folder else None

    def record(split: str, figures: dict[str, float], **more: float) -> None:
        history.append({"split": split, "step": done, **figures, **more})
        if board is not None:
            for name, value in (figures | more).items():
                board.add_scalar(f"{split}/{name}", value, done)

    def on_plateau() -> bool:
        watched = [list(row.values())[2] for row in history if row["split"] == "dev"]
        return reached_plateau(watched, settings.plateau_patience, settings.plateau_tolerance)

    if not history and (dev := stepper.evaluate(0)):
        record("dev", dev)
    batches, window = objective.batches(done, stepper.share, stepper.device), []
    logged = saved = time.perf_counter()
    bar = tqdm(
        total=settings.steps,
        initial=done,
        unit="step",
        mininterval=1,
        delay=PROGRESS_DELAY_SECONDS,
        disable=not (main and runtime.progress),
    )
    interrupts: Any = deferred_interrupts() if checkpoint else nullcontext([])
    with interrupts as heard, bar, board or nullcontext():
        while done < settings.steps and not on_plateau():
            window.append(stepper(done, next(batches)))
            done += 1
            bar.update()
            due = bool(checkpoint) and time.perf_counter() - saved >= runtime.checkpoint_seconds
            stop, save = stepper.any_wish(done, bool(heard), due) if checkpoint else (False, False)
            log = done % log_every == 0 or done in dev_steps
            if not (log or save or stop):
                continue
            unlogged, window = unlogged + stepper.fetch(window), []
            figures = _mean(unlogged)
            if not (math.isfinite(figures["loss"]) and stepper.is_finite()):
                raise _diverged(done, checkpoint)
            if log:
                rate, now = settings.rate * stepper.rate_share(done - 1), time.perf_counter()
                load = device_load(stepper.device)
                record("train", figures, rate=rate, seconds=now - logged, **load)
                bar.set_postfix(loss=f"{figures['loss']:.2f}", refresh=False)
                if done in dev_steps:
                    record("dev", dev := stepper.evaluate(done))
                    on_dev(done, dev)
                unlogged, logged = [], time.perf_counter()
            if checkpoint and (save or stop):
                started = time.perf_counter()
                if main:
                    save_checkpoint(checkpoint, parts, done, history, unlogged)
                stepper.accelerator.wait_for_everyone()  # a launcher kills all when one has ended
                saved = time.perf_counter()
                logged += saved - started
            if stop:
                raise Stopped
    objective.eval()
    return pd.DataFrame(history)
