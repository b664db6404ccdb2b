"""Corpora, tokenizers and tasks."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from transformers import AutoTokenizer

from onevec.data import sample
from onevec.data.batching import TokenisedCorpus
from onevec.data.benchmarks import EvaluationData
from onevec.data.cleaning import Cleaning
from onevec.data.corpus import Selection, build_corpus, open_split
from onevec.data.sources import Source, resolve
from onevec.data.tasks import TaskFile
from onevec.data.text import key
from onevec.data.tokenizer import tokenise_corpus, train_tokenizer
from onevec.errors import OnevecError
from onevec.models.encoder import load_pretrained
from onevec.study.results import Output, Result
from onevec.study.store import Study

Cell = tuple[str, str]  # a task and a language

EXAMPLE_TRIPLES = (3, 130, 250)


def _held_out(files: Path, data: EvaluationData, task_files: list[TaskFile]) -> Output:
    keys = data.held_out_keys() | {key(text) for file in task_files for text in file.sentences()}
    np.save(files / "keys.npy", np.fromiter(keys, np.uint64))
    return Output({"sentences": len(keys)})


def held_out(study: Study) -> Result:
    """Hashes of every evaluation sentence."""
    p = study.params
    return study.step(
        "held-out", _held_out, 1, data=EvaluationData(p.evaluation_data), task_files=p.task_files
    )


def _corpus(
    files: Path, sources: list[Source], selection: Selection, rules: Cleaning, held_out: Result
) -> Output:
    keys = set(np.load(held_out.files / "keys.npy").tolist())
    report = build_corpus(sources, selection, rules, keys, files)
    return Output(
        {split: int(report[split].sum()) for split in ("train", "dev")}, {"report": report}
    )


def corpus(study: Study, kind: str) -> Result:
    """BiVaSE's `sentences`, or the `pairs` of LARO and V-LARO."""
    p = study.params
    if kind == "sentences":
        selection = Selection(tuple(p.languages), (), p.max_sentences, p.dev_sentences, p.data_seed)
    else:
        # With several targets, each is a source for the others too.
        sides = [*p.pair_languages, *(p.target_languages if len(p.target_languages) > 1 else [])]
        selection = Selection(
            tuple(dict.fromkeys(sides)),
            tuple(p.target_languages),
            p.max_pairs,
            p.dev_pairs,
            p.data_seed,
        )
    everything = resolve(
        p.corpora, list(dict.fromkeys(selection.languages + selection.target_languages))
    )
    sources = [source for source in everything if selection.directions(source)]
    longest = p.max_characters if kind == "sentences" else p.pair_max_characters
    rules = Cleaning(p.min_characters, longest, p.max_length_ratio, p.min_score)
    return study.step(
        kind,
        _corpus,
        1,
        sources=sources,
        selection=selection,
        rules=rules,
        held_out=held_out(study),
    )


def load_tokenizer(tokens: Result) -> Any:
    return AutoTokenizer.from_pretrained(tokens.files / "tokenizer")


def _lengths(corpus: TokenisedCorpus) -> pd.DataFrame:
    counts = (
        pd.Series(corpus.texts.lengths[rows]).value_counts().sort_index()
        for rows in corpus.groups.values()
    )
    table = pd.concat(
        counts, keys=list(corpus.groups), names=["language", "target_language", "tokens"]
    )
    return table.reset_index(name="sentences")


def _tokens(
    files: Path,
    corpus: Result,
    max_tokens: int,
    vocabulary: int = 0,
    lowercase: bool = False,
    start: str = "",
) -> Output:
    if start:
        tokenizer = load_pretrained(AutoTokenizer, start)
    else:
        tokenizer = train_tokenizer(open_split(corpus.files, "train"), vocabulary, lowercase)
    tokenizer.save_pretrained(files / "tokenizer")
    too_long = {
        split: tokenise_corpus(
            open_split(corpus.files, split), tokenizer, max_tokens, files / f"{split}.arrow"
        )
        for split in ("train", "dev")
    }
    train = TokenisedCorpus(files, "train")
    shown = sample.shown(list(sample.LANGUAGES))
    examples = shown.loc[shown["triple"].isin(EXAMPLE_TRIPLES), ["language", "text"]]
    examples["tokens"] = [
        "·".join(text[first:last] for first, last in dict.fromkeys(encoding.offsets)).replace(
            "· ", " "
        )
        for text in examples["text"]
        for encoding in [tokenizer.backend_tokenizer.encode(text, add_special_tokens=False)]
    ]
    summary = {
        "vocabulary": len(tokenizer),
        "too_long": too_long["train"],
        "rows": len(train),
        "text_tokens": int(train.texts.lengths.sum(dtype=np.int64)),
        "target_tokens": int(train.targets.lengths.sum(dtype=np.int64)),
    }
    return Output(summary, {"lengths": _lengths(train), "examples": examples})


def tokens(study: Study, corpus: Result, start: str = "") -> Result:
    """A tokenizer learnt from the training split, or `start`'s, and the corpus in its tokens."""
    p = study.params
    inputs: dict[str, Any] = {"max_tokens": p.max_tokens, "vocabulary": p.vocabulary}
    if corpus.name == "pairs":
        inputs = {"max_tokens": p.pair_max_tokens, "vocabulary": p.pair_vocabulary}
        inputs["lowercase"] = p.pair_lowercase
    if start:
        inputs = {"max_tokens": inputs["max_tokens"], "start": start}
    return study.step(f"{corpus.name}-tokens", _tokens, 2, corpus=corpus, **inputs)


def _tasks(
    files: Path, data: EvaluationData, languages: list[str], task_files: list[TaskFile], seed: int
) -> Output:
    tables = {
        (name, language): table
        for language in languages
        for name, table in data.tasks(language, seed).items()
    }
    tables |= {(file.name, file.language): file.read(seed) for file in task_files}
    if not tables:
        raise OnevecError(
            "The built-in tasks are in en and hu. For other `languages`, give `task_files`."
        )
    rows = pd.concat(tables, names=["task", "language", "row"]).reset_index().drop(columns="row")
    rows.to_parquet(files / "tasks.parquet")
    counts = rows.groupby(["task", "language", "split", "label"], sort=False).size()
    return Output(tables={"counts": counts.reset_index(name="rows")})


def tasks(study: Study) -> Result:
    p = study.params
    inputs = {"languages": p.languages, "task_files": p.task_files, "seed": p.data_seed}
    return study.step("tasks", _tasks, 1, data=EvaluationData(p.evaluation_data), **inputs)


def cells(study: Study) -> list[Cell]:
    counts = tasks(study)["counts"]
    return list(dict.fromkeys(zip(counts["task"], counts["language"], strict=True)))


def task_rows(tasks: Result, cell: Cell) -> pd.DataFrame:
    wanted = [("task", "==", cell[0]), ("language", "==", cell[1])]
    return pd.read_parquet(tasks.files / "tasks.parquet", filters=wanted)
