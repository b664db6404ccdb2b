"""Where the time of a training step goes, on a CPU."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from torch.profiler import ProfilerActivity, profile

MATRIX_PRODUCTS = {"aten::mm", "aten::addmm", "aten::addmm_", "aten::bmm", "aten::baddbmm"}


def _part(event: Any) -> str:
    caller = event
    while caller is not None:
        if caller.name.startswith("Optimizer.step"):
            return "optimizer"
        caller = caller.cpu_parent
    if event.name in MATRIX_PRODUCTS:
        return "matrix products"
    return "attention" if "attention" in event.name else "the rest"


def time_shares(work: Callable[[], object]) -> dict[str, float]:
    """Each part's share of the time in torch's operators.

    Muon's products are the optimizer's. Attention is a part only where it runs as one fused kernel.
    """
    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        work()
    spent: Counter[str] = Counter()
    for event in profiler.events():
        spent[_part(event)] += event.self_cpu_time_total
    return {part: time / spent.total() for part, time in spent.most_common()}
