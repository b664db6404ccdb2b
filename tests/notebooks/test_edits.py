"""What a cell says is what runs, and nothing runs twice."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
import torch
from chapters import SMALL, cells_through, computed, edit, python

import onevec
from onevec.evaluation.models import Tfidf
from onevec.study import code, project
from onevec.study.chapter import result

pytestmark = pytest.mark.usefixtures("own_notebooks")
DATA = ["held-out", "sentences", "sentences-tokens"]
PHASES = [f"bivase-phase-{number}" for number in (1, 2, 3, 4)]
SMALL_FLAGS = [part for name, value in SMALL.items() for part in ("-p", f"{name}={value}")]


@pytest.fixture
def weights(run):
    def weights(name, **changes):
        run(**changes)
        return result(name).result.entry["weights"]

    return weights


def test_a_parameter_recomputes_exactly_what_depends_on_it(weights, capsys):
    def after(**changes):
        weights("bivase", **changes)
        return computed()

    assert after() == [*DATA, "untrained", *PHASES]
    assert after(laro_rate=0.1, device="cpu", checkpoint_seconds=5) == []
    capsys.readouterr()
    assert after(bivase_beta=0.5) == PHASES[2:]
    assert (
        "bivase-phase-3: computing (changed: stage.loss.second.weight.end)"
        in capsys.readouterr().err
    )
    assert after(seed=1) == ["untrained", *PHASES]
    assert after(vocabulary=300) == ["sentences-tokens", "untrained", *PHASES]
    assert after() == []


@pytest.mark.parametrize(
    ("stem", "old", "new", "model", "again"),
    [
        ("02_model", "width=bivase_width", "width=24", "bivase", ["untrained", *PHASES]),
        ("04_phase_2", "= 0.05, 0.3", "= 0.5, 0.0", "bivase", PHASES[1:]),
        ("04_phase_2", "rate=bivase_rate", "rate=0.02", "bivase", PHASES[1:]),
        ("09_laro", "width=laro_width", "width=24", "laro", ["laro"]),
        ("09_laro", "tokens.files), stage.optimisation.seed", "tokens.files), 5", "laro", ["laro"]),
        ("10_vlaro", "width=vlaro_width", "width=24", "vlaro", ["vlaro"]),
        ("10_vlaro", "4.0 * Ranking", "1.0 * Ranking", "vlaro", ["vlaro"]),
    ],
)
def test_an_edit_in_a_cell_changes_the_model(weights, stem, old, new, model, again):
    before = weights(model)
    edit(stem, old, new)
    assert weights(model) != before and computed() == again
    assert onevec.load(result(model).result.model).width == (24 if "width" in new else 16)


def test_a_comment_a_plot_a_page_or_another_model_changes_nothing(weights):
    before = weights("bivase"), weights("vlaro")
    edit(
        "03_phase_1",
        "    model = SentenceModel.load(start.model)",
        "    # Load.\n    model = SentenceModel.load(start.model)",
    )
    edit(
        "03_phase_1",
        'plots.losses(trained["history"], "bivase")',
        'plots.losses(trained["history"], "mlm")',
    )
    edit("03_phase_1", "## Answer", "## In short")
    edit("09_laro", "width=laro_width", "width=24")
    for model, unchanged in zip(("bivase", "vlaro"), before, strict=True):
        assert weights(model) == unchanged and computed() == []


def test_a_users_file_is_known_by_its_content(run, write):
    def after(name, word):
        file = write(name, "".join(f"{word} {n}\n" for n in range(30)))
        source = {"format": "text", "path": str(file), "languages": "fi", "name": "mine"}
        run(corpora=[source], languages="fi")
        return result("sentences").origin == "computed"

    assert [after("a", "yksi"), after("b", "yksi"), after("a", "kaksi")] == [True, False, True]


def test_a_new_benchmark_computes_only_itself(run):
    cells_through("11_crosslingual", 'show.scores("stsb"', run(variants={}))
    benchmark = '''
@stored("{model.name}-lengths")
def score_lengths(model):
    return {"length": abs(model.load(runtime).encode(list(rows_of(stsb, "en")["first"]))).sum()}

lengths = [score_lengths(model) for model in models]
show.scores("stsb"'''
    edit("11_crosslingual", 'show.scores("stsb"', benchmark)
    cells_through("11_crosslingual", 'show.scores("stsb"', run(variants={}))
    models = ["laro", "vlaro", "vlaro-pretrained", "bivase", "untrained", "tfidf"]
    assert computed() == [f"{model}-lengths" for model in models]


def test_an_edit_of_the_library_counts_if_the_function_can_run_it(tmp_path):
    for part in ("lib/onevec", "params"):
        shutil.copytree(project.ROOT / part, tmp_path / part)

    def pretrain(edits):
        for name, (old, new) in edits.items():
            file = tmp_path / "lib/onevec" / name
            assert old in file.read_text("utf-8")
            file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
        command = "-m", "onevec", "pretrain", "sample", "--model", "laro", *SMALL_FLAGS
        done = python(
            *command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "lib")}
        )
        assert done.returncode == 0, done.stderr[-3000:]
        model = tmp_path / done.stdout.split(" is at ")[1].strip() / "model.safetensors"
        return re.findall(r"(\S+: computing .*)", done.stderr), model.read_bytes()

    _, first = pretrain({})
    harmless = {
        "training/optimizer.py": ("MUON_MOMENTUM = 0.95", "MUON_MOMENTUM = 0.95  # a comment"),
        "training/masking.py": ("MASKED_SHARE = 0.15", "MASKED_SHARE = 0.3"),
        "training/losses.py": ("kl.sum() / total", "kl.mean()"),  # LARO has no KL
        "study/plots.py": ("WIDTH = 7.5", "WIDTH = 9"),
    }
    assert pretrain(harmless) == ([], first)
    again, second = pretrain({"training/optimizer.py": ("* 0.2 *", "* 0.4 *")})
    assert again == ["laro: computing (changed: library)"] and second != first


def test_a_library_that_changes_under_a_running_kernel_is_noticed(weights, monkeypatch):
    file = project.ROOT / "lib/onevec/data/text.py"
    monkeypatch.setitem(code._SOURCES, file, file.read_bytes() + b"\nOLDER = 1\n")
    with pytest.raises(onevec.OnevecError, match=r"text\.py has changed.*Restart the kernel"):
        weights("laro")


def test_a_killed_notebook_resumes_bit_for_bit(weights, tmp_path):
    changes = SMALL | {"vlaro_steps": 60, "vlaro_ablation_steps": 0, "checkpoint_seconds": 0}
    flags = [part for name, value in changes.items() for part in ("-p", f"{name}={value}")]
    command = [sys.executable, "-m", "onevec", "run", "sample", "--only", "vlaro", *flags]
    folder = tmp_path / "killed"
    with subprocess.Popen([*command, "--output", folder], start_new_session=True) as process:
        while not list(folder.glob("steps/vlaro/*/files/training/checkpoint.pt")):
            assert process.poll() is None
            time.sleep(0.02)
        for victim in [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]:
            victim.send_signal(signal.SIGKILL)
    (checkpoint,) = folder.glob("steps/vlaro/*/files/training/checkpoint.pt")
    stopped = torch.load(checkpoint)
    assert 0 < stopped["step"] < 60

    resumed = weights("vlaro", **changes, output_dir=str(folder))
    timings = result("vlaro").result["history"]["seconds"]
    assert computed() == ["vlaro"]
    assert timings[1] == pytest.approx(stopped["history"][1]["seconds"], rel=1e-5)  # not run again
    assert resumed == weights("vlaro", **changes)


def guide_example(heading):
    """The Python blocks under a heading of the contributor guide."""
    guide = (project.BOOK / "guide/contributing.md").read_text("utf-8")
    section = guide.split(f"## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```python\n(.*?)```", section, re.S)


def test_the_guides_new_loss_needs_one_notebook_edited(weights, tmp_path):
    (example,) = guide_example("Add a loss")
    weights("vlaro", vlaro_steps=20)
    sentences = ["Ma esik az eső.", "The soup was cold."]
    before = onevec.load(result("vlaro").result.model).encode(sentences)
    edit("10_vlaro", "loss = Reconstruction() + beta * KL(floor) + ranking", example)
    weights("vlaro", vlaro_steps=20)
    trained = result("vlaro").result
    assert computed() == ["vlaro"] and trained["history"]["length"].notna().all()
    assert (onevec.load(trained.model).encode(sentences) ** 2).sum() < (before**2).sum()


def test_the_guides_new_task_needs_one_notebook_edited(run):
    (example,) = guide_example("Add a probing task")
    cells_through("08_tasks", "probed = {", run(languages="en"))
    edit("08_tasks", "hand_on(own_tasks=own_tasks)", example)
    scores = cells_through("08_tasks", "probed = {", run(languages="en")).scores
    probes = [
        f"{m}-{part}" for m in ("bivase", "untrained", "tfidf") for part in ("vectors", "frozen")
    ]
    assert computed() == ["length-task", "held-out", *probes]
    assert scores.query("task == 'length' and model == 'tfidf'")["value"].item() > 0
    assert result("tasks")[-1].name == "length"  # as the later chapters ask for them


def test_a_users_task_is_scored_and_kept_out_of_training(run, write):
    rows = [(f"{word} lause {n}", word) for n in range(30) for word in ("hyvä", "paha")]
    task = write("task.csv", "Text;Label\n" + "".join(f"{text};{label}\n" for text, label in rows))
    text = write("text.txt", "".join(f"hyvä lause {n}\n" for n in range(70)))
    run(
        corpora=[{"format": "text", "path": str(text), "languages": "fi"}],
        languages="fi",
        task_files=[{"name": "mood", "language": "fi", "path": str(task)}],
    )
    assert result("sentences")["report"]["evaluation sentence"].item() == 30
    (probed,) = result("frozen")(Tfidf("tfidf"), result("tasks"))
    assert probed["scores"][["task", "language", "metric", "value", "n"]].to_numpy().tolist() == [
        ["mood", "fi", metric, 1.0, 12] for metric in ("mcc", "accuracy")
    ]
