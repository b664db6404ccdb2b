"""From sources to a clean corpus and its tokens, and the tasks and test sets that it leaves out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from transformers import AutoTokenizer

from onevec.data import sample
from onevec.data.batching import TokenisedCorpus
from onevec.data.benchmarks import BENCHMARKS, TASKS, build_task
from onevec.data.cleaning import Cleaning
from onevec.data.corpus import Selection, build_corpus, open_split
from onevec.data.sources import Source
from onevec.data.tasks import LANGUAGES
from onevec.data.text import key, normalise
from onevec.data.tokenizer import train_tokenizer, write_tokens
from onevec.evaluation.probes import Task
from onevec.models.encoder import load_pretrained
from onevec.study.results import Result
from onevec.study.store import files, stored


@stored("{name}-test-set")
def read_test_set(name: str, test_sets: str) -> dict[str, Any]:
    """`test_sets` is `public` or `sample`."""
    rows = getattr(BENCHMARKS[test_sets](), name.replace("-", "_"))()
    rows.to_parquet(files() / "rows.parquet")
    return {"name": name, "languages": list(rows["language"].unique())}


@stored("{name}-task")
def store_task(name: str, build: Callable[[], pd.DataFrame]) -> dict[str, Any]:
    rows = build()  # the columns are text, label and split
    rows.to_parquet(files() / "rows.parquet", index=False)
    return {"counts": rows.groupby(["split", "label"]).size().reset_index(name="rows")}


def make_task(name: str, language: str, build: Callable[[], Any], batch_size: int = 0) -> Task:
    return Task(name, language, store_task(name, build), batch_size=batch_size)


def built_in_tasks(selection: Selection, test_sets: str) -> list[Task]:
    return [
        make_task(name, language, partial(build_task, name, language, selection.seed, test_sets))
        for language in selection.languages
        for name in TASKS
        if language in LANGUAGES
    ]


@stored("held-out")
def hold_out(test_sets: str, own_tasks: list[Task]) -> dict[str, Any]:
    every = BENCHMARKS[test_sets]().every_sentence()  # type: ignore[attr-defined]
    texts = chain(every, *(task.rows()["text"] for task in own_tasks))
    keys = sorted({key(normalise(text)) for text in texts})
    np.save(files() / "keys.npy", np.array(keys, np.uint64))
    return {"sentences": len(keys)}


@stored("{name}")
def clean_corpus(
    name: str, sources: list[Source], selection: Selection, rules: Cleaning, held_out: Result
) -> dict[str, Any]:
    barred = set(np.load(held_out.files / "keys.npy").tolist())
    report = build_corpus(sources, selection, rules, barred, files())
    return {"report": report, "train": report["train"].sum(), "dev": report["dev"].sum()}


def _cut_examples(tokenizer: Any) -> pd.DataFrame:
    rows = sample.shown(list(sample.LANGUAGES)).query("triple in (3, 130, 250)")
    cut = []
    for text in rows["text"]:
        spans = tokenizer.backend_tokenizer.encode(text, add_special_tokens=False).offsets
        cut.append("·".join(text[a:b] for a, b in dict.fromkeys(spans)).replace("· ", " "))
    return rows[["language", "text"]].assign(tokens=cut)


def _count_lengths(corpus: TokenisedCorpus) -> pd.DataFrame:
    lengths = {name: pd.Series(corpus.texts.lengths[rows]) for name, rows in corpus.groups.items()}
    counts = {name: each.value_counts().sort_index() for name, each in lengths.items()}
    table = pd.concat(counts, names=["language", "target_language", "tokens"])
    return table.reset_index(name="sentences")


@stored("{corpus.name}-tokens")
def tokenise(
    corpus: Result, max_tokens: int, size: int = 0, lowercase: bool = False, start: str = ""
) -> dict[str, Any]:
    """With a tokenizer of its own, or with that of the pretrained model `start`."""
    if start:
        tokenizer = load_pretrained(AutoTokenizer, start)
    else:
        tokenizer = train_tokenizer(open_split(corpus.files, "train"), size, lowercase)
    counts = write_tokens(corpus.files, tokenizer, max_tokens, files())
    lengths = _count_lengths(TokenisedCorpus(files(), "train"))
    return {**counts, "lengths": lengths, "examples": _cut_examples(tokenizer)}


@dataclass(frozen=True)
class Text:
    """A training corpus: how it is made, and then its stored `corpus` and `tokens`."""

    name: str
    corpora: list[str | Source]
    selection: Selection
    rules: Cleaning
    held_out: Result
    token_limit: int
    vocabulary: int
    lowercase: bool = False
    corpus: Any = None
    tokens: Any = None

    @property
    def languages(self) -> list[str]:
        """Those that a model reads."""
        return list(self.selection.languages)

    def cleaned(self) -> Self:
        selection, targets = self.selection, self.selection.target_languages
        if len(targets) > 1:  # each is then a source for the others too
            selection = replace(selection, languages=(*dict.fromkeys([*self.languages, *targets]),))
        sources = selection.sources(self.corpora)
        corpus = clean_corpus(self.name, sources, selection, self.rules, self.held_out)
        return replace(self, corpus=corpus)

    def tokenised(self, start: str = "") -> Self:
        """A pretrained `start` brings its own tokenizer."""
        own = () if start else (self.vocabulary, self.lowercase)
        return replace(self, tokens=tokenise(self.corpus, self.token_limit, *own, start=start))
