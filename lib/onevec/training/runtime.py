"""Where and how a run computes: device, precision and processes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import torch
from accelerate import Accelerator

from onevec.errors import OnevecError, check_choice
from onevec.models.device import choose_device, has_fast_bf16, is_distributed

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def choose_precision(name: str, device: torch.device) -> str:
    if name != "auto":
        return name
    return "bf16" if has_fast_bf16(device) else "fp16" if device.type == "cuda" else "fp32"


@dataclass(frozen=True)
class Runtime:
    """Settings that change a run's speed and memory, and not what it sets out to compute."""

    device: str = "auto"
    precision: str = "auto"
    accumulation: int = 1  # micro-batches in a batch
    gradient_checkpointing: bool = False
    checkpoint_seconds: float = 60.0
    dev_evaluations: int = 4  # for a chapter to put into its `Optimisation`
    progress: bool = True

    def __post_init__(self) -> None:
        check_choice("precision", self.precision, ["auto", *DTYPES])

    def identity(self) -> dict[str, Any]:
        """For a stored result's key: what was made on one device stays valid on another."""
        return {"precision": self.precision, "accumulation": self.accumulation}

    def accelerator(self) -> Accelerator:
        # accelerate fixes its precision for the life of a process, and a notebook may change it.
        # So it handles the processes, and `autocast` below handles the precision.
        cpu_cluster = is_distributed() and choose_device(self.device).type == "cpu"
        return Accelerator(cpu=cpu_cluster, device_placement=False, mixed_precision="no")

    def torch_device(self) -> torch.device:
        device, accelerator = choose_device(self.device), self.accelerator()
        return (
            accelerator.device if accelerator.num_processes > 1 and device.type != "cpu" else device
        )

    def chosen_precision(self) -> str:
        return choose_precision(self.precision, choose_device(self.device))

    def autocast(self) -> AbstractContextManager[Any]:
        dtype = DTYPES[self.chosen_precision()]
        return torch.autocast(choose_device(self.device).type, dtype, dtype != torch.float32)


@contextmanager
def tensor_float_32(device: torch.device) -> Iterator[None]:
    """TF32 while training only: `encode` promises full fp32."""
    # Not the older `float32_matmul_precision`, which cannot be read once anyone has set this.
    products = torch.backends.cuda.matmul
    if device.type != "cuda" or (before := products.fp32_precision) == "tf32":
        yield
        return
    products.fp32_precision = "tf32"
    try:
        yield
    finally:
        products.fp32_precision = before


@contextmanager
def explaining_memory(batch_parameter: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        words = ("out of memory", "can't allocate memory")
        if isinstance(error, RuntimeError) and not any(word in str(error) for word in words):
            raise
        raise OnevecError(
            f"Out of memory. Lower `{batch_parameter}`; or keep the batch, and raise "
            "`accumulation` or set `gradient_checkpointing: true`."
        ) from error


def device_load(device: torch.device) -> dict[str, float]:
    if device.type != "cuda":
        return {}
    load = {"gpu_memory_gb": torch.cuda.max_memory_allocated(device) / 1e9}
    with suppress(Exception):  # NVML has no figure for a MIG slice, and ROCm may lack its library
        load["gpu_utilisation"] = torch.cuda.utilization(device) / 100
    return load


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scattered: torch.Tensor) -> torch.Tensor:
        total = scattered.clone(memory_format=torch.contiguous_format)
        torch.distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(ctx: Any, *outer: torch.Tensor) -> torch.Tensor:
        return _Gather.forward(ctx, outer[0])


def gather_rows(local: torch.Tensor, places: torch.Tensor, total: int) -> torch.Tensor:
    """All processes' rows in one tensor, with gradients flowing back to each row's owner."""
    if len(local) == total:
        return local
    return _Gather.apply(local.new_zeros(total, *local.shape[1:]).index_copy(0, places, local))
