"""Executing the notebooks with papermill, one or several at a time."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
import psutil
import zmq
from joblib import Parallel, delayed
from jupyter_client.manager import AsyncKernelManager, KernelManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError
from traitlets.config import Config

from onevec.errors import OnevecError, nearest
from onevec.files import read_json, replacing
from onevec.study import cells, project
from onevec.training.interrupts import SIGNALS

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
SAVING_SECONDS = 120  # for an interrupted training to write its checkpoint
KERNEL_ARGUMENTS = [
    # Jupyter interrupts a kernel to shut it down, which the kernel logs as an error.
    "--IPKernelApp.log_level=CRITICAL",
    # At Python's own threshold, the garbage collector slows each kernel's imports.
    "--IPKernelApp.exec_lines=__import__('gc').set_threshold(50_000)",
]


def chapters(only: str | None = None) -> list[Path]:
    """All notebooks, or the one that `only` names by its number, its name or both."""
    paths = cells.notebooks()
    if only is None:
        return paths
    names = {name: path for path in paths for name in (path.stem, *path.stem.split("_", 1))}
    wanted = Path(only).stem.zfill(2)
    if wanted not in names:
        raise OnevecError(
            f"No chapter is named {only!r}. Did you mean {names[nearest(wanted, names)].stem!r}?"
        )
    return [names[wanted]]


@contextmanager
def _kernel_settings() -> Iterator[Config]:
    """Sockets in a private folder, where the system has them and the path is short enough.

    Jupyter picks TCP ports long before the kernel binds them, and a kernel dies if another process
    takes one meanwhile. Over TCP we encrypt where Jupyter can, or each kernel warns.
    """
    with TemporaryDirectory() as folder:
        sockets, settings = str(Path(folder) / "kernel"), {}
        if len(f"{sockets}-5".encode()) <= zmq.IPC_PATH_MAX_LEN and sys.platform != "win32":
            settings = {"transport": "ipc", "ip": sockets}
        elif hasattr(KernelManager, "transport_encryption") and zmq.has("curve"):
            settings = {"transport_encryption": "auto"}
        yield Config({"KernelManager": settings})


@contextmanager
def _shared_kernel() -> Iterator[AsyncKernelManager]:
    """The first notebook that is given it starts it, and none stops it."""
    with _kernel_settings() as settings:
        kernel = AsyncKernelManager(kernel_name="python3", config=settings)
        try:
            yield kernel
        finally:
            if kernel.has_kernel:
                run_sync(kernel.shutdown_kernel)(now=True)


@contextmanager
def _passing_on_interrupts() -> Iterator[None]:
    """A kernel has a session of its own, so it would be killed without ever hearing the signal."""

    def pass_on(number: int, frame: Any) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        kernels = []
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if "ipykernel_launcher" in child.cmdline():
                    child.terminate()
                    kernels.append(child)
        psutil.wait_procs(kernels, SAVING_SECONDS)
        raise KeyboardInterrupt

    on_main = threading.current_thread() is threading.main_thread()
    before = {
        n: signal.signal(n, pass_on)
        for n in SIGNALS
        if on_main and signal.getsignal(n) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _forget_names(kernel: AsyncKernelManager) -> None:
    """Or a chapter would take the last one's parameters for its own."""
    client = kernel.blocking_client()
    client.start_channels()
    client.execute("get_ipython().reset()", silent=True, reply=True)
    client.stop_channels()


def execute(
    notebook: Path,
    given: dict[str, Any],
    target: Path,
    cwd: Path | None = None,
    kernel: AsyncKernelManager | None = None,
) -> None:
    """Only a notebook that ran to its end lands at `target`, from where a book takes it."""
    if target.exists() and target.samefile(notebook):
        raise OnevecError(f"{target} is the chapter's source. Choose another output.")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    attempt = target.with_name(f"failed-{target.name}")
    try:
        with _kernel_settings() as settings:
            executed = papermill.execute_notebook(
                notebook,
                attempt,
                given,
                km=kernel,
                kernel_name="python3",
                config=settings,
                extra_arguments=KERNEL_ARGUMENTS,
                cwd=cwd,
                progress_bar=False,
                log_output=True,
                stderr_file=sys.stderr,
                request_save_on_cell_execute=False,
            )
    except papermill.PapermillExecutionError as error:
        source = "\n".join(f"    {line}" for line in error.source.splitlines()[:12])
        raise OnevecError(
            f"{notebook.name} failed in cell [{error.exec_count}]:\n{source}\n"
            f"{error.ename}: {error.evalue}\nThe traceback is in {attempt}"
        ) from None
    except DeadKernelError:
        raise OnevecError(
            f"{notebook.name}: the kernel was killed, most often for want of memory. Lower the "
            f"model's `batch_tokens`, or `jobs`. {attempt} shows how far it came."
        ) from None
    for cell in executed.cells:
        # Defaults that were replaced would mislead.
        if given and {"parameters", "injected-parameters"} & set(cell.metadata.get("tags", [])):
            cell.metadata["tags"].append("remove-cell")
        # Widgets need a kernel, so a page takes the static view that comes with each.
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_VIEW, None)
    executed.metadata.pop("widgets", None)
    del executed.metadata["papermill"]  # it holds this machine's paths
    with replacing(target) as scratch:
        nbformat.write(executed, scratch)
    attempt.unlink()


def lanes(notebooks: list[Path]) -> list[list[Path]]:
    """Notebooks with one `lane` in their metadata run in turn, and low lanes start first.

    That lets long trainings start early, and keeps a job from waiting for another's model.
    """
    numbers = {path: read_json(path)["metadata"].get("lane") for path in notebooks}
    laned = sorted(set(numbers.values()) - {None})
    first = [[path for path in notebooks if numbers[path] == lane] for lane in laned]
    return first + [[path] for path in notebooks if numbers[path] is None]


@_passing_on_interrupts()
def _execute_lane(lane: list[Path], given: dict[str, Any], folder: Path) -> None:
    # A published chapter computes next to nothing, so a new kernel's imports would double its time.
    with _shared_kernel() if given.get("published") else nullcontext() as kernel:
        for notebook in lane:
            print(f"== {notebook.stem}", file=sys.stderr, flush=True)
            execute(notebook, given, folder / notebook.name, kernel=kernel)
            if kernel:
                _forget_names(kernel)


@_passing_on_interrupts()
def execute_all(notebooks: list[Path], given: dict[str, Any], folder: Path, jobs: int) -> None:
    """joblib shares the cores among the jobs, and stops them all when one fails."""
    in_turn = [notebooks[first::jobs] for first in range(min(jobs, len(notebooks)))]
    work = in_turn if jobs == 1 or given.get("published") else lanes(notebooks)
    pool = Parallel(min(jobs, len(work)), batch_size=1, pre_dispatch="n_jobs")
    pool(delayed(_execute_lane)(lane, given, folder) for lane in work)


def execute_uses(folder: Path, jobs: int) -> list[Path]:
    """The notebooks of `use/`, with their defaults. All that they write lands in `folder`."""
    folder, notebooks = folder.resolve(), sorted(project.USES.glob("*.ipynb"))
    print("== use", file=sys.stderr, flush=True)
    pool = Parallel(min(jobs, len(notebooks)), batch_size=1)
    pool(delayed(execute)(path, {}, folder / path.name, folder) for path in notebooks)
    return [folder / path.name for path in notebooks]
