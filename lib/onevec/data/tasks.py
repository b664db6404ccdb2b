"""The classification tasks. Each is a table of `text`, `label` and `split`."""

import random
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from onevec.data import registry, sample, treebanks
from onevec.data.readers import read_lines
from onevec.data.tables import Reading, read_table
from onevec.data.text import key, normalise
from onevec.data.treebanks import Annotated
from onevec.files import read_json

LANGUAGES = ("en", "hu")
SHARES = {"test": 0.2, "dev": 0.1}
SPLITS = ("train", "dev", "test")
PLAIN_TSV = Reading(quoted=False, separator="\t")


def labelled_table(rows: Iterable[Iterable[Any]], split: str = "train") -> pd.DataFrame:
    table = pd.DataFrame([(normalise(t), str(y)) for t, y in rows], columns=["text", "label"])
    return table.assign(split=split)


def loose_identity(text: str) -> str:
    """For public sets, which are tokenised in many ways: punctuation makes no difference."""
    return str(key(text) or text)  # a text with no words, such as an emoji, has the key 0


def _without_leaks(task: pd.DataFrame) -> pd.DataFrame:
    """Keep each sentence in one split: test before dev before train."""
    rank = task["split"].map(SPLITS.index)
    return task[
        rank == rank.groupby(task["text"].map(loose_identity)).transform("max")
    ].reset_index(drop=True)


def stratified(task: pd.DataFrame, seed: int, splits: Iterable[str]) -> pd.DataFrame:
    """Shuffle fully, and move a stratified share of the training rows into each of `splits`."""
    task = task.sample(frac=1, random_state=seed).reset_index(drop=True)
    for _, rows in task[task["split"] == "train"].groupby("label"):
        start = 0
        for split in splits:
            size = max(1, round(len(rows) * SHARES[split]))
            task.loc[rows.index[start : start + size], "split"] = split
            start += size
    return task


def cut_splits(task: pd.DataFrame, seed: int, splits: Iterable[str] = SHARES) -> pd.DataFrame:
    return _without_leaks(stratified(task, seed, splits))


def _balanced(task: pd.DataFrame) -> pd.DataFrame:
    classes = task.groupby(["split", "label"])
    smallest = classes["text"].transform("size").groupby(task["split"]).transform("min")
    return task[classes.cumcount() < smallest].reset_index(drop=True)


def _distinct(sentences: Iterable[Annotated]) -> list[Annotated]:
    return list({key(normalise(sentence.text)): sentence for sentence in sentences}.values())


def build_tense(sentences: Iterable[Annotated], seed: int) -> pd.DataFrame:
    rows = [(s.text, s.tense) for s in _distinct(sentences) if s.tense is not None]
    return _balanced(cut_splits(labelled_table(rows), seed))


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
        parts.append(labelled_table(swap_half(rest[:size], rng), split))
        rest = rest[size:]
    return _balanced(_without_leaks(pd.concat(parts, ignore_index=True)))


def _fetch(collection: str, containing: str) -> list[Path]:
    return [registry.fetch(file) for file in registry.files_of(collection, containing)]


def read_cola(split: str) -> list[list[str]]:
    return [
        row
        for path in _fetch("cola", f"_{split}.tsv")
        for row in read_table(path, [4, 2], PLAIN_TSV._replace(header=0))
    ]


def read_sst2(split: str) -> list[list[str]]:
    (path,) = _fetch("sst2", f".{split}")
    lines = (line.replace("-lrb-", "(").replace("-rrb-", ")") for line in read_lines(path))
    return [line.split(" ", 1)[::-1] for line in lines if line]


def read_hulu(collection: str, split: str) -> list[list[str]]:
    (path,) = _fetch(collection, f"_{split}.json")
    return [[row["Sent"], row.get("label", "")] for row in read_json(path)]


def _polar(rows: Iterable[Iterable[str]]) -> pd.DataFrame:
    return labelled_table(
        (text, int(label == "positive")) for text, label in rows if label != "neutral"
    )


def public_acceptability(language: str, seed: int) -> pd.DataFrame:
    """CoLA and HuCOLA have no public test labels, so their dev sets are our test sets."""
    read = read_cola if language == "en" else partial(read_hulu, "hucola")
    return cut_splits(
        pd.concat([labelled_table(read("train")), labelled_table(read("dev"), "test")]),
        seed,
        ["dev"],
    )


def public_sentiment(language: str, seed: int) -> pd.DataFrame:
    if language == "en":
        sst = pd.concat(
            [labelled_table(read_sst2(split), split) for split in SPLITS], ignore_index=True
        )
        return cut_splits(sst, seed, [])
    # HuSST's own dev set has almost no positives.
    return cut_splits(_polar(read_hulu("husst", "train") + read_hulu("husst", "dev")), seed)


def sample_acceptability(language: str, seed: int) -> pd.DataFrame:
    versions = sample.table("labelled")[[language, f"{language}_broken"]].to_numpy()
    return cut_splits(labelled_table((bad or good, int(not bad)) for good, bad in versions), seed)


def sample_sentiment(language: str, seed: int) -> pd.DataFrame:
    return cut_splits(_polar(sample.table("labelled")[[language, "sentiment"]].to_numpy()), seed)
