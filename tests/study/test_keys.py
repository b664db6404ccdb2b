"""What changes a key, and what does not."""

import linecache
import os
import shutil
import sys
import textwrap
from itertools import count
from pathlib import Path

import pytest
from chapters import python

from onevec import OnevecError
from onevec.study import keys
from onevec.study.keys import Call

NUMBERS = count()
CELL = '''
import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from sklearn.preprocessing import FunctionTransformer

from onevec.evaluation import intervals
from onevec.training.losses import KL
from onevec.training.optimizer import Optimisation

scale, unused = 2, 7
table, array, tensor = pd.DataFrame({"a": [1.5]}), np.arange(3000), torch.ones(2)
order = {"x": 1, "y": 2}
settings = Optimisation(steps=10, rate=0.1)

@dataclass
class Shift:
    by: int = 11

    @property
    def twice(self):
        return 2 * self.by

    def __call__(self, x):
        return x + self.twice

def closure(offset):
    return lambda x: x + offset

def recursive(n):
    return n and recursive(n - 1)

def doubling(function):
    @functools.wraps(function)
    def wrapper(x):
        return 22 * function(x)
    return wrapper

@doubling
def helper(x):
    """Scales."""
    return [scale * each for each in x]  # a comment

class Priced(KL):
    def __init__(self, price):
        self.price = price

def halving(function):
    return functools.wraps(function)(lambda x: function(x) / 31)

priced, halved, folding, average = Priced(29), halving(helper), str.lower, np.mean
draw, squash, by_model = np.random.default_rng(37).random, np.tanh, {Optimisation(41, 0.1): 1}
shift, added, bound = Shift(), closure(13), functools.partial(round, ndigits=17)
pipeline = FunctionTransformer(lambda x: x - 19)

def experiment(x: int, power=23) -> dict:
    used = helper, shift, added, bound, recursive, pipeline, table, array, tensor, order, settings
    used += priced, halved, folding, average, draw, squash, by_model
    return {"value": intervals.mean_score(x) ** power, "used": used}
'''


def defined(source, name="experiment"):
    file, namespace = f"<cell {next(NUMBERS)}>", {"__name__": "__main__"}
    linecache.cache[file] = 0, None, textwrap.dedent(source).splitlines(True), file
    exec(compile(textwrap.dedent(source), file, "exec"), namespace)
    return namespace[name]


def key(source=CELL, **arguments):
    return Call(defined(source), arguments).key


def edited(old, new):
    assert CELL.count(old) == 1
    return CELL.replace(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("** power", "* power"),
        ("power=23", "power=24"),
        ("scale * each", "scale + each"),
        ("22 * function", "21 * function"),
        ("= 2, 7", "= 3, 7"),
        ("by: int = 11", "by: int = 12"),
        ("2 * self.by", "3 * self.by"),
        ("x + self.twice", "x - self.twice"),
        ("closure(13)", "closure(14)"),
        ("ndigits=17", "ndigits=18"),
        ("x - 19", "x - 20"),
        ("n - 1", "n - 2"),
        ("[1.5]", "[1.5000001]"),
        ("np.arange(3000)", "np.arange(3000) + (np.arange(3000) == 1500)"),
        ("torch.ones(2)", "torch.zeros(2)"),
        ('{"x": 1, "y": 2}', '{"y": 2, "x": 1}'),
        ("rate=0.1", "rate=0.1, weight_decay=0.5"),
        ("Priced(29)", "Priced(30)"),
        ("/ 31", "/ 32"),
        ("str.lower", "str.upper"),
        ("np.mean", "torch.mean"),
        ("default_rng(37)", "default_rng(38)"),
        ("np.tanh", "np.sin"),
        ("Optimisation(41", "Optimisation(42"),
        ("intervals.mean_score", "intervals.mcc"),
    ],
)
def test_an_edit_that_could_change_the_result_changes_the_key(old, new):
    assert key(edited(old, new)) != key()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# a comment", "# another"),
        ('"""Scales."""', '"""Scales."""\n\n'),
        ("x: int", "x: float"),
        ("= 2, 7", "= 2, 8"),
        ("import torch\n", "import torch\nimport os\n\ndef other(): pass\n"),
        ('"used": used}', '\n        "used": used,\n    }'),
        ("rate=0.1", "rate=0.1, seed=0"),
    ],
)
def test_any_other_edit_leaves_it(old, new):
    assert key(edited(old, new)) == key()


def test_a_function_counts_though_its_source_is_lost_as_under_a_magic():
    def timed(body):
        exec(compile(f"def f(): return {body}", "<timed exec>", "exec"), names)
        return Call(names["f"], {}).key

    names = {"__name__": "__main__"}
    assert timed(1) == timed(1) != timed(2)


def test_a_file_counts_by_its_content_however_it_is_named(write):
    path = write("data.csv", "a")
    reading = f"def experiment():\n    return open({str(path)!r}).read()"

    def every():
        return key(file=path), key(file=str(path)), key(reading)

    before = every()
    assert key(file=write("moved/data.csv", "a")) == before[0]
    write("data.csv", "b")
    assert not set(before) & set(every())


def test_a_checkpoint_in_a_folder_counts_by_its_content(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("mine/config.json", "{}")
    before = key(checkpoint="mine"), key(name="mine")
    write("mine/model.safetensors", "other weights")
    assert key(checkpoint="mine") != before[0] and key(name="mine") == before[1]


def test_a_users_own_module_counts_by_its_file(write, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    found = set()
    for body in ("1", "10"):
        write("my_helpers.py", f"def helper():\n    return {body}\n")
        sys.modules.pop("my_helpers", None)
        found.add(key("import my_helpers\ndef experiment():\n    return my_helpers.helper()"))
        found.add(key("from my_helpers import helper\ndef experiment():\n    return helper()"))
        found.add(key("def experiment():\n    from my_helpers import helper\n    return helper()"))
    del sys.modules["my_helpers"]
    assert len(found) == 6


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("training/optimizer.py", True),
        ("steps/text.py", True),
        ("data/registry.tsv", True),
        ("study/plots.py", False),
    ],
)
def test_the_numerical_library_is_in_the_key_and_not_in_the_signature(
    tmp_path, monkeypatch, file, counts
):
    skipped = shutil.ignore_patterns("pretrained", "__pycache__")
    shutil.copytree(Path(keys.__file__).parents[1], tmp_path / "onevec", ignore=skipped)
    monkeypatch.setattr(keys, "__file__", str(tmp_path / "onevec/study/keys.py"))
    monkeypatch.setattr(keys, "library_hash", keys.library_hash.__wrapped__)
    before = Call(defined(CELL), {})
    first = before.key
    path = tmp_path / "onevec" / file
    path.write_bytes(path.read_bytes() + b"\nx = 1\n")
    after = Call(defined(CELL), {})
    assert (after.key != first) == counts and after.signature == before.signature


def test_a_value_that_can_have_no_key_is_refused():
    with pytest.raises(OnevecError, match="Make it inside the function"):
        key(rows=(n for n in range(3)))


def test_a_package_is_installed_wherever_pip_has_put_it(write, tmp_path, monkeypatch):
    write("site/carried/__init__.py", "import threading\nlock = threading.Lock()\n")
    write("site/carried-1.0.dist-info/RECORD", "carried/__init__.py,,\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    source = "import carried\ndef experiment():\n    return carried.lock"
    assert key(source) == key(source)  # a lock could not be hashed
    del sys.modules["carried"]


def test_a_key_is_the_same_under_another_host_name():
    program = (
        "import platform, sys; platform.node = lambda: sys.argv[1]\n"
        "sys.path.insert(0, sys.argv[2]); import test_keys; print(test_keys.key())"
    )
    folders = [str(Path(__file__).parents[1]), *sys.path]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
    found = python("-c", program, "another-host", Path(__file__).parent, env=environment)
    assert found.stdout.strip() == key(), found.stderr
