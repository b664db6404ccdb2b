"""Clocks and memory gauges."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil
import torch


def seconds(work: Callable[[], object], device: torch.device) -> float:
    wait = torch.accelerator.synchronize if device.type != "cpu" else lambda: None
    wait()
    started = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - started


def matrix_peak(device: torch.device, dtype: torch.dtype) -> float:
    """FLOP/s of the fastest of several large matrix products."""
    size = 8192 if device.type == "cuda" else 1536
    a, b, out = (torch.randn(size, size, device=device, dtype=dtype) for _ in range(3))
    return 2 * size**3 / min(seconds(lambda: torch.mm(a, b, out=out), device) for _ in range(6))


@contextmanager
def own_memory() -> Iterator[list[float]]:
    """Samples of this process's resident GB, less mapped files, which the system can drop."""
    process, stop, samples = psutil.Process(), threading.Event(), []

    def watch() -> None:
        while True:
            memory = process.memory_info()
            samples.append((memory.rss - getattr(memory, "shared", 0)) / 1e9)
            if stop.wait(0.02):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        stop.set()
        watcher.join()
