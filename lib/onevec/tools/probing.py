"""The frozen probe on the user's labelled sentences, for any models and the floors."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from tqdm import tqdm

from onevec.errors import OnevecError, listed
from onevec.evaluation.encoders import CharacterTfidf
from onevec.evaluation.probes import fit_probe, split_of
from onevec.models.sentence_model import SentenceModel
from onevec.tools.encoding import chunks, encode_chunk, named_models, open_encoder
from onevec.tools.labelled import Labelled, from_lists
from onevec.tools.notices import Notices
from onevec.tools.report import Report, report_of

TFIDF, UNTRAINED = "tfidf (floor)", "untrained (floor)"
DEV_EVERY = 4  # of the training folds' sentences, one in so many chooses the strength

Lookup = Callable[[list[str]], Any]


def _encoded(encoder: Any, task: pd.DataFrame) -> tuple[Lookup, Notices]:
    """Encode each sentence once, and give a function that looks the vectors up."""
    parts, notices, done = [], Notices(), 0
    for chunk in chunks(task["text"]):
        part, more = encode_chunk(encoder, chunk)
        parts.append(part)
        notices.add(more, done)
        done += len(chunk)
    vectors = sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)
    places = pd.Index(task["text"])
    return lambda texts: vectors[places.get_indexer(texts)], notices


def _rounds(task: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The task with its splits: as they are, or with each fold as the test set in turn."""
    if "fold" not in task:
        yield task
        return
    for fold in tqdm(sorted(set(task["fold"])), unit=" folds", delay=5, leave=False, disable=None):
        # A class's first sentence always trains.
        turn = task[task["fold"] != fold].groupby("label").cumcount() % DEV_EVERY
        if not turn.any():
            raise OnevecError("The classes have too few sentences for so few folds.")
        split = (turn == 1).map({True: "dev", False: "train"})
        yield task.assign(split=split.reindex(task.index, fill_value="test"))


def _predict(lookup: Lookup, task: pd.DataFrame) -> np.ndarray:
    head, _ = fit_probe(lookup, task, refit="fold" in task)
    return head.predict(lookup(split_of(task, "test")[0]))


def _untrained(models: Iterable[Any], seed: int) -> SentenceModel | None:
    for model in models:
        if isinstance(model, SentenceModel) and not model.architecture.start:
            with torch.random.fork_rng(devices=[]):  # the caller's random numbers go on as before
                new = SentenceModel.new(model.architecture, model.tokenizer, seed)
            new.bf16 = model.bf16
            return new.to(model.device)
    return None


def _warn(notices: Notices, data: Labelled, whose: str) -> None:
    """Of the rows that were given, where `notices` counts their different sentences."""

    def places(found: list[int]) -> str:
        rows = data.rows.iloc[found].groupby("source", sort=False)
        named = (f"{listed(list(part['row']), unit='row')} of {source}" for source, part in rows)
        return ", and ".join(named) + whose

    cut, unread = (
        np.flatnonzero(data.rows["sentence"].isin(each)).tolist()
        for each in (notices.cut, notices.unread)
    )
    Notices(cut, notices.limit, unread).warn(places)


def probe_labelled(
    data: Labelled, models: Any, seed: int, device: str, precision: str = "fp32"
) -> Report:
    task, lookups = data.task, {}
    if {TFIDF, UNTRAINED} & set(named := named_models(models)):
        raise OnevecError("Give no model the name of a floor.")
    encoders = {name: open_encoder(model, device, precision) for name, model in named.items()}
    for name, encoder in encoders.items():
        lookups[name], notices = _encoded(encoder, task)
        _warn(notices, data, f" (model: {name})" * (len(encoders) > 1))
    untrained = _untrained(encoders.values(), seed)
    fixed = {} if untrained is None else {UNTRAINED: _encoded(untrained, task)[0]}
    predicted = pd.DataFrame("", task.index, [*lookups, TFIDF, *fixed], object)
    for part in _rounds(task):
        # TF-IDF learns its frequencies, so each fold has its own.
        tfidf, _ = _encoded(CharacterTfidf(split_of(part, "train")[0]), task)
        for name, lookup in (lookups | {TFIDF: tfidf} | fixed).items():
            predicted.loc[part["split"] == "test", name] = _predict(lookup, part)
    return report_of(data, predicted, floors=[TFIDF, *fixed])


def probe(
    texts: Iterable[str],
    labels: Iterable[Any],
    model: Any = "bundled",
    *,
    test: tuple[Iterable[str], Iterable[Any]] | None = None,
    folds: int | None = None,
    seed: int = 0,
    device: str = "cpu",
    precision: str = "fp32",
) -> Report:
    """How well frozen vectors predict the labels, beside the floors, as `onevec probe` says.

    `model` is a name or folder, anything with `encode`, a list of these, or a dict that names them.
    """
    return probe_labelled(
        from_lists(texts, labels, test, folds, seed), model, seed, device, precision
    )
