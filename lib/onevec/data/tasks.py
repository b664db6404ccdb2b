"""The classification tasks. Each is a table of `text`, `label` and `split`."""

import random
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from onevec.data import registry, sample, treebanks
from onevec.data.readers import read_lines, read_table
from onevec.data.sources import checksum
from onevec.data.text import key, normalise
from onevec.data.treebanks import Annotated
from onevec.errors import OnevecError
from onevec.files import read_json

LANGUAGES = ("en", "hu")
SHARES = {"test": 0.2, "dev": 0.1}
SPLIT_NAMES = {"tr": "train", "va": "dev", "valid": "dev", "validation": "dev", "te": "test"}
SPLITS = ("train", "dev", "test")


def _table(rows: Iterable[Iterable[Any]], split: str = "train") -> pd.DataFrame:
    table = pd.DataFrame([(normalise(t), str(y)) for t, y in rows], columns=["text", "label"])
    return table.assign(split=split)


def _without_leaks(task: pd.DataFrame) -> pd.DataFrame:
    """Keep each sentence in one split: test before dev before train."""
    rank = task["split"].map(SPLITS.index)
    return task[rank == rank.groupby(task["text"].map(key)).transform("max")].reset_index(drop=True)


def _cut(task: pd.DataFrame, seed: int, splits: Iterable[str] = SHARES) -> pd.DataFrame:
    """Shuffle fully, and move a stratified share of the training rows into each of `splits`."""
    task = task.sample(frac=1, random_state=seed).reset_index(drop=True)
    for _, rows in task[task["split"] == "train"].groupby("label"):
        start = 0
        for split in splits:
            size = max(1, round(len(rows) * SHARES[split]))
            task.loc[rows.index[start : start + size], "split"] = split
            start += size
    return _without_leaks(task)


def _balanced(task: pd.DataFrame) -> pd.DataFrame:
    classes = task.groupby(["split", "label"])
    smallest = classes["text"].transform("size").groupby(task["split"]).transform("min")
    return task[classes.cumcount() < smallest].reset_index(drop=True)


def _distinct(sentences: Iterable[Annotated]) -> list[Annotated]:
    return list({key(normalise(sentence.text)): sentence for sentence in sentences}.values())


def build_tense(sentences: Iterable[Annotated], seed: int) -> pd.DataFrame:
    rows = [(s.text, s.tense) for s in _distinct(sentences) if s.tense is not None]
    return _balanced(_cut(_table(rows), seed))


def _kind(word: treebanks.Word) -> tuple[str, bool]:
    # The article follows the next sound (a/an, a/az), and a wrong one would betray a swap.
    return word.morphology, unicodedata.normalize("NFD", word.form.lower())[0] in "aeiou"


def _cased_like(model: str, word: str) -> str:
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word.capitalize() if model[0].isupper() else word


def swap_half(sentences: list[Annotated], rng: random.Random) -> Iterable[tuple[str, int]]:
    # Replacements are drawn as often as they occur, so word frequency is no clue either.
    pools = defaultdict(list)
    for sentence in sentences:
        for word in sentence.words:
            pools[_kind(word)].append(word.form.lower())
    varied = {kind for kind, forms in pools.items() if len(set(forms)) > 1}
    for text, _, words in sentences:
        if not (swappable := [word for word in words if _kind(word) in varied]):
            continue
        if rng.random() < 0.5:
            yield text, 0
            continue
        word = rng.choice(swappable)
        other = rng.choice([form for form in pools[_kind(word)] if form != word.form.lower()])
        end = word.start + len(word.form)
        yield text[: word.start] + _cased_like(word.form, other) + text[end:], 1


def build_somo(sentences: Iterable[Annotated], seed: int) -> pd.DataFrame:
    """Semantic odd man out. Sentences are split first, and each split swaps its own words."""
    rng = random.Random(seed)
    rest = _distinct(sentences)
    rng.shuffle(rest)
    total, parts = len(rest), []
    for split, share in [*SHARES.items(), ("train", 1.0)]:
        size = round(total * share)
        parts.append(_table(swap_half(rest[:size], rng), split))
        rest = rest[size:]
    return _balanced(_without_leaks(pd.concat(parts, ignore_index=True)))


def _fetch(collection: str, containing: str) -> list[Path]:
    return [registry.fetch(file) for file in registry.files_of(collection, containing)]


def read_cola(split: str) -> list[list[str]]:
    return [row for path in _fetch("cola", f"_{split}.tsv") for row in read_table(path, [4, 2])]


def read_sst2(split: str) -> list[list[str]]:
    (path,) = _fetch("sst2", f".{split}")
    lines = (line.replace("-lrb-", "(").replace("-rrb-", ")") for line in read_lines(path))
    return [line.split(" ", 1)[::-1] for line in lines if line]


def read_hulu(collection: str, split: str) -> list[list[str]]:
    (path,) = _fetch(collection, f"_{split}.json")
    return [[row["Sent"], row.get("label", "")] for row in read_json(path)]


def _polar(rows: Iterable[Iterable[str]]) -> pd.DataFrame:
    return _table((text, int(label == "positive")) for text, label in rows if label != "neutral")


def public_acceptability(language: str, seed: int) -> pd.DataFrame:
    """CoLA and HuCOLA have no public test labels, so their dev sets are our test sets."""
    read = read_cola if language == "en" else partial(read_hulu, "hucola")
    return _cut(pd.concat([_table(read("train")), _table(read("dev"), "test")]), seed, ["dev"])


def public_sentiment(language: str, seed: int) -> pd.DataFrame:
    if language == "en":
        sst = pd.concat([_table(read_sst2(split), split) for split in SPLITS], ignore_index=True)
        return _cut(sst, seed, [])
    # HuSST's own dev set has almost no positives.
    return _cut(_polar(read_hulu("husst", "train") + read_hulu("husst", "dev")), seed)


def sample_acceptability(language: str, seed: int) -> pd.DataFrame:
    versions = sample.table("labelled")[[language, f"{language}_broken"]].to_numpy()
    return _cut(_table((bad or good, int(not bad)) for good, bad in versions), seed)


def sample_sentiment(language: str, seed: int) -> pd.DataFrame:
    return _cut(_polar(sample.table("labelled")[[language, "sentiment"]].to_numpy()), seed)


class TaskFile(BaseModel):
    """A task in the user's own file. It replaces a built-in one of the same name and language."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(pattern=r"^[\w-]+$")
    language: str = Field(pattern=r"^[\w-]+$")
    path: str
    format: Literal["table", "senteval"] = "table"
    text_column: str = "text"
    label_column: str = "label"
    split_column: str | None = None
    encoding: str = "utf-8-sig"

    def identity(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True) | {
            "path": checksum(Path(self.path).expanduser())
        }

    def _rows(self) -> list[list[str]]:
        """Text, label and, if the file has one, split."""
        path = Path(self.path).expanduser()
        if self.format == "senteval":  # split, label, any further fields, sentence
            fields = [line.split("\t") for line in read_lines(path, self.encoding) if line.strip()]
            if any(len(row) < 3 for row in fields):
                raise OnevecError(f"{path}: a SentEval line has a split, a label and a sentence.")
            rows = [[row[-1], row[1].strip(), row[0].strip()] for row in fields]
        else:
            columns = [self.text_column, self.label_column, *filter(None, [self.split_column])]
            rows = list(read_table(path, columns, self.encoding))
        return rows

    def read(self, seed: int) -> pd.DataFrame:
        return task_from_rows(self._rows(), self.path, seed)


def task_from_rows(rows: list[list[str]], path: object, seed: int) -> pd.DataFrame:
    """Each row has a text, a label and perhaps a split. A missing split is cut from train."""
    if blank := [row for row in rows if not all(row)]:
        raise OnevecError(f"{path}: the row {blank[0]} has an empty field.")
    task = _table(row[:2] for row in rows)
    _check_labels(task["label"], path)
    if len(rows[0]) == 3:
        task["split"] = [SPLIT_NAMES.get(row[2].lower(), row[2].lower()) for row in rows]
        if unknown := set(task["split"]) - set(SPLITS):
            raise OnevecError(f"{path}: the split {unknown.pop()!r} is not train, dev or test.")
    task = _cut(task, seed, [split for split in SHARES if split not in set(task["split"])])
    for split in SPLITS:
        if task.loc[task["split"] == split, "label"].nunique() < 2:
            raise OnevecError(
                f"{path}: the {split} split has fewer than two classes. "
                "A class needs at least three different sentences."
            )
    return task


def _check_labels(labels: pd.Series, path: object) -> None:
    if labels.nunique() < 2:
        raise OnevecError(f"{path}: a task needs two classes, and this has {labels.nunique()}.")
    for _, spellings in labels.groupby(labels.str.casefold()):
        if spellings.nunique() > 1:
            raise OnevecError(
                f"{path}: the labels {sorted(set(spellings))} differ only in letter case. "
                "Spell each class in one way."
            )
