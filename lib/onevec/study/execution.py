"""Executing a notebook whole: with papermill, or in this process with no kernel."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from onevec import collector
from onevec.errors import OnevecError
from onevec.files import replacing
from onevec.study import notebooks
from onevec.training.interrupts import SIGNALS

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
SAVING_SECONDS = 120  # for an interrupted training to write its checkpoint
KERNEL_ARGUMENTS = [
    # Jupyter interrupts a kernel to shut it down, which the kernel logs as an error.
    "--IPKernelApp.log_level=CRITICAL",
    f"--IPKernelApp.exec_lines={collector.RELAX}",
]


@contextmanager
def _kernel_settings() -> Iterator[Any]:
    """Sockets in a private folder, where the system has them and the path is short enough.

    Jupyter picks TCP ports long before the kernel binds them, and a kernel dies if another process
    takes one meanwhile. Over TCP we encrypt where Jupyter can, or each kernel warns.
    """
    import zmq
    from jupyter_client.manager import KernelManager
    from traitlets.config import Config

    with TemporaryDirectory() as folder:
        sockets, settings = str(Path(folder) / "kernel"), {}
        if len(f"{sockets}-5".encode()) <= zmq.IPC_PATH_MAX_LEN and sys.platform != "win32":
            settings = {"transport": "ipc", "ip": sockets}
        elif hasattr(KernelManager, "transport_encryption") and zmq.has("curve"):
            settings = {"transport_encryption": "auto"}
        yield Config({"KernelManager": settings})


def stop_kernels() -> None:
    """Ask those that this process started to end, which lets a training save first."""
    kernels = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "ipykernel_launcher" in child.cmdline():
                child.terminate()
                kernels.append(child)
    psutil.wait_procs(kernels, SAVING_SECONDS)


@contextmanager
def passing_on_interrupts() -> Iterator[None]:
    """A kernel has a session of its own, so it would be killed without ever hearing the signal."""

    def pass_on(number: int, frame: Any) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop_kernels()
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


def execute(
    notebook: Path,
    given: dict[str, Any],
    target: Path,
) -> None:
    """Only a notebook that ran to its end lands at `target`, from where a book takes it."""
    import nbformat  # a machine that only trains need not have these
    import papermill
    from nbclient.exceptions import DeadKernelError

    if target.exists() and target.samefile(notebook):
        raise OnevecError(f"{target} is the chapter's source. Choose another output.")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    attempt = target.with_name(f"failed-{target.name}")
    try:
        with passing_on_interrupts(), _kernel_settings() as settings:
            executed = papermill.execute_notebook(
                notebook,
                attempt,
                given,
                kernel_name="python3",
                config=settings,
                extra_arguments=KERNEL_ARGUMENTS,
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


def execute_here(notebook: Path, given: dict[str, Any]) -> dict[str, Any]:
    """Every cell, as a kernel would run it, but showing nothing. Returns the notebook's globals."""
    import matplotlib.pyplot as plt
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    main = sys.modules["__main__"]
    shell: Any = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.display_pub.publish = lambda *_, **__: None
    shell.showtraceback = lambda *_, **__: None  # the error is raised instead
    shell.reset()
    sys.modules["__main__"] = shell.user_module
    try:
        for cell in notebooks.code_cells(notebook):
            shell.run_cell(cell.source, silent=True).raise_error()
            shell.push(given if "parameters" in cell.tags else {})
            plt.close("all")
    finally:
        sys.modules["__main__"] = main
    return shell.user_ns
