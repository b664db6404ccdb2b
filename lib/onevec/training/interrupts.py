"""Holding an interrupt back until a training step is whole."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Stopped(Exception):
    """Leaves `deferred_interrupts` once the work is saved."""


@contextmanager
def deferred_interrupts() -> Iterator[list[int]]:
    """Yields the signals heard, and acts on the first at the end. A second Ctrl-C acts at once."""
    heard: list[int] = []
    on_main = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in SIGNALS if on_main}
    before = {
        n: handler for n, handler in handlers.items() if handler not in (None, signal.SIG_IGN)
    }

    def hear(number: int, frame: Any) -> None:
        if number == signal.SIGINT and number in heard:
            raise KeyboardInterrupt
        heard.append(number)

    for number in before:
        signal.signal(number, hear)
    try:
        yield heard
    except Stopped:
        heard = heard or [signal.SIGINT]  # another process has heard it
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if heard:
        signal.raise_signal(heard[0])
        raise KeyboardInterrupt  # if its handler returns, the training is still unfinished
