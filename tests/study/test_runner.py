import os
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
from chapters import path, python
from filelock import FileLock
from jupyter_client.connect import LocalPortCache

import onevec
from onevec import OnevecError
from onevec.evaluation.scores import SCORE_COLUMNS
from onevec.study import execution, notebooks, params, project, runner
from onevec.study.record import Record
from onevec_book import book, publishing


def test_every_notebook_runs_on_the_sample_and_the_book_builds(sample_run):
    run, folder = sample_run, sample_run.parents[1]
    assert (folder / "printed").read_text() == f"The book is at {run / 'book/html/index.html'}\n"
    for notebook in notebooks.chapters():
        page = run / f"book/html/chapters/{notebook.stem}.html"
        assert "model-written" in page.read_text("utf-8")
    assert not (folder / "data").exists()
    models = {path.name for path in run.glob("models/*")}
    assert models >= {"bivase", "bivase-phase-1", "laro", "laro-mean", "vlaro", "vlaro-pretrained"}
    assert onevec.load(run / "models/vlaro").width == 64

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
    for pattern, count in shown.items():  # the explorer's map is both, and shown as neither
        assert len(list(run.glob(pattern))) == 2 * (count + 1) > 70
    assert pd.read_csv(run / "tables/corpus.csv")["train"].sum() > 1000


def test_a_run_is_published_without_its_files(sample_run, tmp_path):
    count = publishing.publish(sample_run, tmp_path)
    suffixes = [path.suffix for path in tmp_path.rglob("*.*")]
    assert set(suffixes) == {".gz", ".csv", ".tex", ".yaml", ".json"} and len(suffixes) < 80
    record = Record.read(tmp_path / "record")
    used = runner.used_results(sample_run, notebooks.chapters())
    kept = [result for _, result in used if result.origin != "bundled"]
    assert len(kept) == count and all(record.get(each.name, each.signature) for each in kept)
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert list(scores) == SCORE_COLUMNS
    assert not scores.duplicated([*SCORE_COLUMNS[:5], "seed"]).any()
    assert scores[["value", "ci_low", "ci_high"]].notna().all(axis=None)
    retrieval = scores.query("model == 'vlaro' and task == 'tatoeba' and metric == 'accuracy'")
    assert retrieval["ci_low"].min() > 1 / 120


def test_two_late_chapters_run_alone_under_papermill_in_one_folder(tmp_path):
    def papermill(stem, *more):
        given = "-f", project.PARAMS / "sample.yaml", "-p", "bivase_steps", 8, "-p", "seed", 1
        return python("-m", "papermill", path(stem), f"{stem}.ipynb", *given, *more, cwd=tmp_path)

    with ThreadPoolExecutor(2) as pool:
        for done in pool.map(papermill, ["02_model", "04_phase_2"]):
            assert done.returncode == 0, done.stderr[-3000:]
    assert "with bivase_steps = 8, seed = 1" in (tmp_path / "04_phase_2.ipynb").read_text("utf-8")
    pages = "".join(each.read_text("utf-8") for each in tmp_path.glob("*.ipynb"))
    assert pages.count("Executing 01_corpus") == pages.count("sentences: computing") == 1
    run = tmp_path / "runs/sample+bivase_steps=8+seed=1"
    assert (run / "figures/phase-2-losses.pdf").read_bytes().startswith(b"%PDF")
    assert not list(tmp_path.rglob("*.partial"))

    misspelt = papermill("04_phase_2", "-p", "sead", 1)
    assert misspelt.returncode and "Did you mean `seed`?" in misspelt.stderr


def test_a_failed_notebook_names_its_cell_and_reaches_no_book(tmp_path, monkeypatch, write):
    resolved = params.resolve({"output_dir": str(tmp_path / "run")})
    monkeypatch.setattr(project, "NOTEBOOKS", write_notebook(write, "01_bad", "1 / 0").parent)
    write("run/.onevec-run", "")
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


def test_a_chapter_waits_only_for_those_whose_results_it_needs():
    needs = {each.stem[:2]: {n.stem[:2] for n in its} for each, its in notebooks.needs().items()}
    assert needs["00"] == set() and needs["09"] == {"01"} and needs["04"] == {"01", "02", "03"}


def test_two_jobs_run_side_by_side_and_a_failure_stops_both(tmp_path, write):
    marker = tmp_path / "pid"
    start = f"import os, pathlib, time\nmarker = pathlib.Path({str(marker)!r})\n"
    endless = start + "marker.write_text(str(os.getpid()))\ntime.sleep(900)"
    failing = start + "for _ in range(900):\n    time.sleep(0.1)\n    1 / (not marker.exists())"
    both = {write_notebook(write, *pair): set() for pair in (("01_a", failing), ("02_b", endless))}
    with pytest.raises(OnevecError, match=r"01_a\.ipynb failed"):
        runner.execute_all(both, {}, tmp_path / "out", jobs=2)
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
    assert {*map(notebooks.find_chapter, ["9", "laro", "09_laro.ipynb"])} == {path("09_laro")}
    with pytest.raises(OnevecError, match="08_tasks"):
        notebooks.find_chapter("task")


def test_the_command_line_fails_at_once_and_without_a_traceback(tmp_path):
    done = python("-m", "onevec", "run", "sample", "-p", "bivase_widht=8", cwd=tmp_path)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert done.stderr.startswith("Error: Unknown parameter `bivase_widht`. Did you mean `bivase_w")
    assert not list(tmp_path.iterdir())


def test_importing_and_help_load_no_torch():
    done = python("-X", "importtime", "-m", "onevec", "--help")
    assert "bench" in done.stdout and " torch" not in done.stderr


def test_encoding_loads_nothing_of_the_study():
    program = "import onevec, sys; onevec.load().encode('a'); print(*sys.modules)"
    loaded = set(python("-c", program).stdout.split())
    unwanted = {"onevec.study", "matplotlib", "IPython", "papermill", "datasets", "optuna"}
    assert "torch" in loaded and not loaded & unwanted


def test_a_kernel_starts_though_another_process_takes_the_ports_that_jupyter_picked(
    tmp_path, write, monkeypatch
):
    notebook = write_notebook(write, "01_a", "print(6 * 7)")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(LocalPortCache, "find_available_port", lambda self, ip: port)
        monkeypatch.setattr(LocalPortCache, "return_port", lambda self, port: None)
        execution.execute(notebook, {}, tmp_path / "out" / notebook.name)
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
        "import signal, sys; from pathlib import Path; from onevec.study import runner\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"runner.execute_all({{Path(p): set() for p in sys.argv[1:]}}, {{}}, Path('out'), {jobs})"
    )
    command = [sys.executable, "-c", program, *paths]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as run:
        while len(list(tmp_path.glob("*.started"))) < jobs and run.poll() is None:
            time.sleep(0.1)
        os.killpg(run.pid, number)
        assert run.wait(200)
    assert len(list(tmp_path.glob("*.saved"))) == jobs and not list(tmp_path.glob("out/0*"))
