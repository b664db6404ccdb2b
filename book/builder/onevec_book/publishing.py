"""Making a run the published one."""

import gzip
import json
import shutil
from collections import defaultdict
from pathlib import Path

import yaml

from onevec.errors import OnevecError
from onevec.files import only_run, read_json, replacing, write_json
from onevec.study import project, stamps, store
from onevec.study.record import FINISHED, UNFINISHED, Record
from onevec.study.results import ENTRY, Result
from onevec.study.runner import MANIFEST, used_results
from onevec.training.runtime import Runtime

PAPER_TABLES = ("table-[0-9].*", "frozen-??.*")


def write_record(results: list[Result], folder: Path) -> None:
    """A file for each stored function. Each test item's outcome is kept, so they are compressed."""
    lines = defaultdict(list)
    for result in sorted(results, key=lambda result: (result.name, result.signature)):
        entry = json.dumps(result.as_entry(), ensure_ascii=False, separators=(",", ":"))
        lines[result.entry["function"]].append(entry + "\n")
    with replacing(folder) as scratch:
        scratch.mkdir()
        for function, entries in lines.items():
            packed = gzip.compress("".join(entries).encode(), mtime=0)
            (scratch / f"{function}.jsonl.gz").write_bytes(packed)


def publish(folder: Path, results: Path = project.RESULTS) -> int:
    """Copy a finished run's values and tables, without its files. Returns how many results."""
    if not (folder / MANIFEST).is_file():
        raise OnevecError(f"{folder} holds no finished run. Complete `onevec run` first.")
    with only_run(folder):
        manifest = read_json(folder / MANIFEST)
        if "chapters" not in manifest:
            raise OnevecError(f"{folder} is from an earlier release. Run `onevec run` again.")
        cache = (
            folder
            if (folder / "steps").exists()
            else folder.with_name(manifest["params"]["profile"])
        )
        store.use(
            store.Store(
                folder,
                cache / "steps",
                Runtime(),
                [Record.read(results / FINISHED, results / UNFINISHED)],
            )
        )
        chapters = [Path(f"{name}.ipynb") for name in manifest["chapters"]]
        used = [each for _, each in used_results(folder, chapters) if each.origin != "bundled"]
        write_record(used, results / FINISHED)
        write_json(results / stamps.FILE, manifest["chapters"])
        with replacing(results / "tables") as scratch:
            scratch.mkdir()
            for table in (path for name in PAPER_TABLES for path in folder.glob(f"tables/{name}")):
                shutil.copy(table, scratch)
        shutil.copy(folder / "scores.csv", results)
        changes = yaml.safe_dump(manifest["params"], sort_keys=False)
        (results / "params.yaml").write_text(changes, "utf-8")
        shutil.rmtree(results / UNFINISHED, ignore_errors=True)
    return len(used)


def publish_unfinished(folder: Path, results: Path = project.RESULTS) -> int:
    """Keep a run's finished results for `reuse_published`. The published run stays as it is."""
    found = [Result.open(path.parent) for path in folder.glob(f"steps/*/*/{ENTRY}")]
    found = [result for result in found if "function" in result.entry]
    if not found:
        raise OnevecError(f"{folder} holds no finished result.")
    published, earlier = Record.read(results / FINISHED), Record.read(results / UNFINISHED).entries
    every = {(each.name, each.signature): each for each in [*map(Result, earlier), *found]}
    new = {call: each for call, each in every.items() if not published.get(*call)}
    if new:
        write_record(list(new.values()), results / UNFINISHED)
    return len(found)
