"""Python's garbage collector, in a process that onevec starts."""

import atexit
import gc

RELAX = "__import__('onevec.collector').collector.relax()"  # as a new interpreter's first line


def relax() -> None:
    """The libraries leave a million lasting objects, which it would scan often, and at the exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
