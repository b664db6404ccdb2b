import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import nbformat
import pandas as pd
import psutil
import pytest
from chapters import python
from filelock import FileLock
from jupyter_client.connect import LocalPortCache

from onevec import OnevecError
from onevec.evaluation.scores import SCORE_COLUMNS
from onevec.study import execution, params, project, runner
from onevec.study.record import Record
from onevec_book import book, publishing


def test_every_notebook_runs_on_the_sample_and_the_book_builds(tmp_path):
    done = python("-m", "onevec", "run", "sample", cwd=tmp_path)
    assert done.returncode == 0, done.stderr[-3000:]
    run = tmp_path / "runs/sample"
    assert done.stdout == f"The book is at {run / 'book/html/index.html'}\n"
    for notebook in execution.chapters():
        assert "model-written" in (run / f"book/html/chapters/{notebook.stem}.html").read_text(
            "utf-8"
        )
    assert not (tmp_path / "data").exists()

    # Whatever a page shows can be taken away.
    outputs = [
        output.get("data", {})
        for path in run.glob("notebooks/*.ipynb")
        for cell in nbformat.read(path, 4).cells
        for output in cell.get("outputs", [])
    ]
    pages = [data.get("text/html", "") for data in outputs]
    shown = {
        "tables/*": sum("<table" in page and "<details>" not in page for page in pages),
        "figures/*": sum("image/png" in data for data in outputs),
    }
    for (
        pattern,
        count,
    ) in shown.items():  # the explorer's map is both, and neither an image nor a table
        assert len(list(run.glob(pattern))) == 2 * (count + 1) > 80
    assert pd.read_csv(run / "tables/corpus.csv")["train"].sum() > 1000

    publishing.publish(run, tmp_path / "published")
    assert {path.suffix for path in (tmp_path / "published").rglob("*.*")} == {
        ".gz",
        ".csv",
        ".tex",
        ".yaml",
    }
    assert len(list((tmp_path / "published").rglob("*.*"))) < 80
    record = Record(tmp_path / "published/record")
    assert all(
        record.get(each["signature"]) for each in runner.used_results([*run.glob("notebooks/*")])
    )
    scores = pd.read_csv(tmp_path / "published/scores.csv")
    assert list(scores) == SCORE_COLUMNS
    assert not scores.duplicated([*SCORE_COLUMNS[:5], "seed"]).any()
    assert scores[["value", "ci_low", "ci_high"]].notna().all(axis=None)
    assert (
        scores.query("model == 'vlaro' and task == 'tatoeba' and metric == 'accuracy'")[
            "ci_low"
        ].min()
        > 1 / 120
    )


def test_a_late_chapter_runs_alone_under_papermill(tmp_path):
    command = [
        "-m",
        "papermill",
        project.NOTEBOOKS / "05_phase_3.ipynb",
        "out.ipynb",
        "-f",
        project.PARAMS / "sample.yaml",
    ]
    done = python(*command, "-p", "bivase_steps", 8, "-p", "seed", 1, cwd=tmp_path)
    assert done.returncode == 0 and "unknown parameter" not in done.stderr, done.stderr[-3000:]
    page = (tmp_path / "out.ipynb").read_text("utf-8")
    assert "with bivase_steps = 8, seed = 1" in page
    assert re.findall(r"(bivase-phase-\d): computing", page) == [f"bivase-phase-{n}" for n in "123"]
    assert (tmp_path / "runs/sample/figures/phase-3-losses.pdf").read_bytes().startswith(b"%PDF")

    misspelt = python(*command, "-p", "sead", 1, cwd=tmp_path)
    assert misspelt.returncode and "Did you mean `seed`?" in misspelt.stderr


def test_two_papermill_runs_share_one_folder(tmp_path):
    def papermill(name):
        notebook = project.NOTEBOOKS / "03_phase_1.ipynb"
        return python("-m", "papermill", notebook, name, "-p", "bivase_steps", 20, cwd=tmp_path)

    with ThreadPoolExecutor(2) as pool:
        assert [done.returncode for done in pool.map(papermill, ["a.ipynb", "b.ipynb"])] == [0, 0]
    first, second = (runner.used_results([tmp_path / name]) for name in ("a.ipynb", "b.ipynb"))
    for ours, theirs in zip(first, second, strict=True):
        assert ours["fingerprint"] == theirs["fingerprint"]
        assert {ours["origin"], theirs["origin"]} == {"computed", "read back"}
    assert len(pd.read_csv(tmp_path / "runs/sample/tables/phase-1-latent.csv")) == 9
    assert not list(tmp_path.rglob("*.partial"))


def test_a_failed_notebook_names_its_cell_and_reaches_no_book(tmp_path, monkeypatch, write):
    resolved = params.resolve({"output_dir": str(tmp_path / "run")})
    monkeypatch.setattr(project, "NOTEBOOKS", write_notebook(write, "01_bad", "1 / 0").parent)
    stale = write("run/book/html/index.html", "an earlier run's book")
    with pytest.raises(
        OnevecError, match=r"(?s)01_bad.ipynb failed in cell \[3\].*1 / 0.*ZeroDivisionError"
    ):
        book.run_study(resolved)
    assert [path.name for path in (tmp_path / "run/notebooks").iterdir()] == ["failed-01_bad.ipynb"]
    assert stale.read_text() == "an earlier run's book"
    with pytest.raises(OnevecError, match="no finished run"):
        publishing.publish(tmp_path / "run", tmp_path / "published")


def write_notebook(write, name, source):
    cells = [nbformat.v4.new_code_cell(text) for text in ("profile = None", source)]
    cells[0].metadata["tags"] = ["parameters"]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
    return write(f"source/{name}.ipynb", nbformat.writes(notebook))


def test_lanes_hold_every_chapter_once():
    lanes = execution.lanes(execution.chapters())
    assert sorted(path for lane in lanes for path in lane) == execution.chapters()
    assert [path.stem for lane in lanes[:2] for path in lane[:2]] == [
        "10_vlaro",
        "12_pretrained",
        "01_corpus",
        "02_model",
    ]


def test_two_jobs_run_side_by_side_and_a_failure_stops_both(tmp_path, write):
    marker = tmp_path / "pid"
    start = f"import os, pathlib, time\nmarker = pathlib.Path({str(marker)!r})\n"
    endless = start + "marker.write_text(str(os.getpid()))\ntime.sleep(900)"
    failing = start + "for _ in range(900):\n    time.sleep(0.1)\n    1 / (not marker.exists())"
    notebooks = [write_notebook(write, *pair) for pair in (("01_a", failing), ("02_b", endless))]
    with pytest.raises(OnevecError, match=r"01_a\.ipynb failed"):
        execution.execute_all(notebooks, {}, tmp_path / "out", jobs=2)
    with suppress(psutil.NoSuchProcess):
        kernel = psutil.Process(int(marker.read_text()))
        psutil.wait_procs([kernel], timeout=5)
        assert kernel.status() == psutil.STATUS_ZOMBIE
    assert not list((tmp_path / "out").glob("0*"))


def test_a_second_run_into_one_folder_is_refused(tmp_path, write):
    kept = write("steps/a/b/step.json", "{}")
    with FileLock(tmp_path / ".lock"), pytest.raises(OnevecError, match="Another run"):
        book.run_study(params.resolve({"output_dir": str(tmp_path)}), fresh=True)
    assert kept.exists()


def test_chapters_by_number_or_name():
    assert (
        execution.chapters("9") == execution.chapters("laro") == execution.chapters("09_laro.ipynb")
    )
    assert execution.chapters("8") == execution.chapters("tasks") != execution.chapters("08b")
    with pytest.raises(OnevecError, match="08_tasks"):
        execution.chapters("task")


def test_the_command_line_fails_at_once_and_without_a_traceback(tmp_path):
    done = python("-m", "onevec", "run", "sample", "-p", "bivase_widht=8", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (
        1,
        "Error: Unknown parameter `bivase_widht`. Did you mean `bivase_width`?\n",
    )
    assert not list(tmp_path.iterdir())


def test_importing_and_help_load_no_torch():
    done = python("-X", "importtime", "-m", "onevec", "--help")
    assert "bench" in done.stdout and " torch" not in done.stderr


def test_encoding_loads_nothing_of_the_study():
    program = "import onevec, sys; onevec.load().encode('a'); print(*sys.modules)"
    loaded = set(python("-c", program).stdout.split())
    unwanted = {"onevec.study", "matplotlib", "IPython", "papermill", "datasets", "optuna"}
    assert "torch" in loaded and not loaded & unwanted


def test_notebooks_read_back_what_two_processes_trained(tmp_path):
    launcher = [
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    done = python(
        *launcher,
        "-m",
        "onevec",
        "pretrain",
        "sample",
        "--model",
        "bivase",
        "--model",
        "vlaro_pretrained",
        *(f"-p{name}_steps=4" for name in ("vlaro", "pretrained", "pretrained_detail")),
        "-ppretrained_decoder_steps=4",
        "-p",
        "bivase_steps=8",
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert (
        done.stderr.count("bivase-phase-4: computing")
        == done.stderr.count("sentences: computing")
        == 1
    )
    chapter = python(
        "-m", "onevec", "run", "sample", "--only", "phase_4", "-p", "bivase_steps=8", cwd=tmp_path
    )
    assert chapter.returncode == 0 and "bivase-phase-4-statistics: computing" in chapter.stderr
    assert "bivase-phase-4: computing" not in chapter.stderr


@pytest.mark.parametrize("published", [False, True])
def test_only_published_chapters_share_a_kernel_and_none_share_names(tmp_path, write, published):
    source = "import os\nassert 'mine' not in globals()\nmine = 1\nprint(os.getpid())"
    notebooks = [write_notebook(write, name, source) for name in ("01_a", "02_b")]
    execution.execute_all(notebooks, {"published": published}, tmp_path / "out", jobs=1)
    last = [nbformat.read(tmp_path / "out" / path.name, 4).cells[-1] for path in notebooks]
    first, second = (int(cell.outputs[0].text) for cell in last)
    assert (first == second) == published and not psutil.pid_exists(second)


@pytest.mark.parametrize("published", [False, True])
def test_a_kernel_starts_though_another_process_takes_the_ports_that_jupyter_picked(
    tmp_path, write, monkeypatch, published
):
    notebook = write_notebook(write, "01_a", "print(6 * 7)")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(LocalPortCache, "find_available_port", lambda self, ip: port)
        monkeypatch.setattr(LocalPortCache, "return_port", lambda self, port: None)
        execution.execute_all([notebook], {"published": published}, tmp_path / "out", jobs=1)
    assert nbformat.read(tmp_path / "out" / notebook.name, 4).cells[-1].outputs[0].text == "42\n"


def test_a_kernel_starts_where_the_temporary_folders_path_is_too_long_for_a_socket(
    tmp_path, write, monkeypatch
):
    (deep := tmp_path / ("x" * 120)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    notebook, target = write_notebook(write, "01_a", "print(6 * 7)"), tmp_path / "out.ipynb"
    execution.execute(notebook, {}, target)
    assert nbformat.read(target, 4).cells[-1].outputs[0].text == "42\n"


@pytest.mark.parametrize(("jobs", "number"), [(1, signal.SIGTERM), (2, signal.SIGINT)])
def test_an_interrupted_run_lets_each_kernel_save(tmp_path, write, jobs, number):
    source = """
import pathlib, time
from onevec.training.interrupts import deferred_interrupts
with deferred_interrupts() as heard:
    pathlib.Path("{0}.started").touch()
    while not heard:
        time.sleep(0.05)
    time.sleep(2)
    pathlib.Path("{0}.saved").touch()
"""
    paths = [write_notebook(write, f"0{n}_a", source.format(n)) for n in range(jobs)]
    program = (
        "import signal, sys; from pathlib import Path; from onevec.study import execution\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"execution.execute_all([*map(Path, sys.argv[1:])], {{}}, Path('out'), {jobs})"
    )
    command = [sys.executable, "-c", program, *paths]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as run:
        while len(list(tmp_path.glob("*.started"))) < jobs and run.poll() is None:
            time.sleep(0.1)
        os.killpg(run.pid, number)
        assert run.wait(200)
    assert len(list(tmp_path.glob("*.saved"))) == jobs and not list(tmp_path.glob("out/0*"))
