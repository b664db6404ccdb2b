"""A kill, or a second writer, loses nothing."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from chapters import python

from onevec.files import replacing
from onevec.models.location import find_folder
from onevec.study import project

KILLED = """
import os, pathlib, sys
from onevec.files import replacing

rename, calls = pathlib.Path.rename, iter(range(9))

def dying(source, target):
    if next(calls) == int(sys.argv[2]):
        os._exit(9)
    rename(source, target)
    if sys.argv[2] == "-1" and source.suffix == ".partial":
        os._exit(9)

pathlib.Path.rename = dying
with replacing(pathlib.Path(sys.argv[1])) as scratch:
    scratch.mkdir()
    (scratch / "weights").write_text("new")
"""


@pytest.mark.parametrize(("moment", "kept"), [(0, "old"), (1, "old"), (-1, "new")])
def test_a_kill_while_a_folder_is_replaced_leaves_one_of_the_two(write, tmp_path, moment, kept):
    folder = write("my-model/weights", "old").parent
    assert python("-c", KILLED, folder, moment).returncode == 9
    assert (find_folder(folder) / "weights").read_text() == kept
    with replacing(folder) as scratch:
        scratch.mkdir()
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize("parts", [[], ["a", "b"]], ids=["file", "folder"])
def test_of_several_writers_one_wins_whole(tmp_path, parts):
    def places(path):
        return [path / part for part in parts] or [path]

    def write(number):
        with replacing(tmp_path / "result") as scratch:
            for place in places(scratch):
                place.parent.mkdir(exist_ok=True)
                place.write_text(f"{number} " * 1000)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(100)))
    assert len({word for p in places(tmp_path / "result") for word in p.read_text().split()}) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["result"]


def test_a_checkout_on_windows_has_the_same_bytes(write, tmp_path):
    def git(*arguments):
        subprocess.run(["git", "-c", "core.autocrlf=true", *arguments], cwd=tmp_path, check=True)

    write(".gitattributes", (project.ROOT / ".gitattributes").read_bytes())
    table = write("labelled.tsv", "a\tb\n")
    git("init", "--quiet")
    git("add", ".")
    table.unlink()
    git("checkout", "--quiet", "--", table.name)
    assert table.read_bytes() == b"a\tb\n"


def test_a_replaced_file_keeps_its_permissions_and_its_link(write, tmp_path):
    (target := write("elsewhere/a.csv", "old")).chmod(0o640)
    (link := tmp_path / "link.csv").symlink_to(target)
    with replacing(link) as scratch:
        scratch.write_text("new")
        assert scratch.stat().st_mode & 0o077 == 0
    assert link.is_symlink() and target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o640
