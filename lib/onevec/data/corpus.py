"""From sources to a clean corpus on disk, in two streaming passes.

Text never piles up in memory: only a few numbers for each row do.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from datasets import Dataset

from onevec.data.cleaning import REASONS, Cleaning, clean, typical_ratio
from onevec.data.sources import Source, resolve
from onevec.errors import OnevecError

CHUNK_ROWS = 20_000
MAX_DEV_SHARE = 0.1
COLUMNS = ("text", "target", "language", "target_language", "origin")
SCHEMA = pa.schema([(name, pa.string()) for name in COLUMNS])


@dataclass(frozen=True)
class Selection:
    """Which rows a corpus holds: sentences or, given target languages, pairs."""

    languages: tuple[str, ...]
    target_languages: tuple[str, ...] = ()
    max_rows: int = 0  # for each language (pair); 0 keeps all
    dev_rows: int = 500  # likewise
    seed: int = 0

    def sources(self, corpora: list[str | Source]) -> list[Source]:
        """Those that have rows for this selection."""
        languages = list(dict.fromkeys(self.languages + self.target_languages))
        return [source for source in resolve(corpora, languages) if self.directions(source)]

    def directions(self, source: Source) -> list[tuple[int, int | None]]:
        """The sides of a source's rows that serve as (text, target)."""
        sides = [side for side, name in enumerate(source.languages) if name in self.languages]
        if not self.target_languages:
            return [(side, None) for side in sides]
        if len(source.languages) < 2:
            return []
        return [(s, 1 - s) for s in sides if source.languages[1 - s] in self.target_languages]


def write_arrow(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_stream(file, schema) as writer:
        for table in tables:
            writer.write_table(table)


def open_split(folder: Path, split: str) -> Dataset:
    """`train` or `dev`, memory-mapped."""
    return Dataset.from_file(str(folder / f"{split}.arrow"))


class _FirstPass:
    """Filters rows one by one, and keeps what the second pass needs to know of each."""

    def __init__(self, selection: Selection, rules: Cleaning, held_out: set[int]) -> None:
        self.selection, self.rules, self.held_out = selection, rules, held_out
        self.counts: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
        self.row_keys, self.split_keys, self.strata = array("Q"), array("Q"), array("H")

    def tables(self, sources: list[Source]) -> Iterator[pa.Table]:
        for source in sources:
            for side, other in self.selection.directions(source):
                yield from self._one_direction(source, side, other)

    def _one_direction(self, source: Source, side: int, other: int | None) -> Iterator[pa.Table]:
        names = source.languages
        stratum = (names[side], "" if other is None else names[other], source.origin)
        counts = self.counts[stratum]
        number = list(self.counts).index(stratum)
        # Dev pairs are cut by their English sentence, which may have many translations.
        pivot = side if other is None else names.index("en") if "en" in names else other
        texts: list[str] = []
        targets: list[str] = []

        def table() -> pa.Table:
            labels = [pa.repeat(label, len(texts)) for label in stratum]
            return pa.table([texts, targets, *labels], schema=SCHEMA)

        rows = source.rows(announce=[side] if other is None else [side, other])
        head = list(islice(rows, CHUNK_ROWS))
        ratio = typical_ratio(head)
        for raw in chain(head, rows):
            counts["read"] += 1
            if (row := clean(raw, self.rules, self.held_out, counts, ratio)) is None:
                continue
            counts["normalised"] += row.texts[side] != raw.texts[side]
            texts.append(row.texts[side])
            targets.append("" if other is None else row.texts[other])
            self.row_keys.append(row.keys[side] ^ (0 if other is None else row.keys[other] >> 1))
            self.split_keys.append(row.keys[pivot])
            self.strata.append(number)
            if len(texts) == CHUNK_ROWS:
                yield table()
                texts, targets = [], []
        if texts:
            yield table()


def _choose(first: _FirstPass, selection: Selection) -> dict[str, np.ndarray]:
    """Masks over the filtered rows: what becomes of each."""
    row_keys, split_keys = np.asarray(first.row_keys), np.asarray(first.split_keys)
    directions = [stratum[:2] for stratum in first.counts]
    group = np.array([directions.index(d) for d in directions], np.uint16)[first.strata]
    rng = np.random.default_rng(selection.seed)
    unique = np.zeros(len(group), bool)
    dev = np.zeros_like(unique)
    for number in np.unique(group):
        rows = np.flatnonzero(group == number)
        rows = rows[np.unique(row_keys[rows], return_index=True)[1]]
        unique[rows] = True
        size = min(selection.dev_rows, max(1, int(len(rows) * MAX_DEV_SHARE)))
        drawn = rng.choice(rows, size, replace=False)
        dev[drawn[np.unique(split_keys[drawn], return_index=True)[1]]] = True
    near_dev = unique & ~dev & np.isin(split_keys, split_keys[dev])
    train = unique & ~dev & ~near_dev
    over_cap = np.zeros_like(train)
    for number in np.unique(group) if selection.max_rows else []:
        rows = np.flatnonzero(train & (group == number))
        over_cap[rng.permutation(rows)[selection.max_rows :]] = True
    return {
        "duplicate": ~unique,
        "shares a dev sentence": near_dev,
        "over the cap": over_cap,
        "dev": dev,
        "train": train & ~over_cap,
    }


def _masked(corpus: Dataset, mask: np.ndarray) -> Iterator[pa.Table]:
    for start in range(0, len(corpus), CHUNK_ROWS):
        yield corpus.data.table.slice(start, CHUNK_ROWS).filter(mask[start : start + CHUNK_ROWS])


def build_corpus(
    sources: list[Source], selection: Selection, rules: Cleaning, held_out: set[int], folder: Path
) -> pd.DataFrame:
    """Write `train.arrow` and `dev.arrow`, and return how many rows each step dropped."""
    first = _FirstPass(selection, rules, held_out)
    write_arrow(folder / "filtered.arrow", SCHEMA, first.tables(sources))
    fates = _choose(first, selection) if first.strata else {"train": np.zeros(0, bool)}
    for fate, mask in fates.items():
        totals = np.bincount(np.asarray(first.strata)[mask], minlength=len(first.counts))
        for counts, total in zip(first.counts.values(), totals, strict=True):
            counts[fate] = int(total)
    steps = list(dict.fromkeys(["read", "normalised", *REASONS, *fates]))
    report = pd.DataFrame(
        [[*stratum, *(counts[step] for step in steps)] for stratum, counts in first.counts.items()],
        columns=[*COLUMNS[2:], *steps],
    )
    kept = report[report["train"] > 0]
    found = {*kept["language"], *kept["target_language"]}
    if empty := [
        name for name in (*selection.languages, *selection.target_languages) if name not in found
    ]:
        kind = "pairs" if selection.target_languages else "sentences"
        dropped = {step: int(total) for step, total in report[steps].sum().items() if total}
        raise OnevecError(
            f"No training {kind} are left in {', '.join(empty)}. Check the corpora and their "
            f"languages. Rows by step: {dropped or 'none were read'}."
        )
    filtered = open_split(folder, "filtered")
    for split in ("train", "dev"):
        write_arrow(folder / f"{split}.arrow", SCHEMA, _masked(filtered, fates[split]))
    del filtered
    (folder / "filtered.arrow").unlink()
    return report
