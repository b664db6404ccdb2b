"""Retrieval, similarity and translation."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import cosine_similarity

from onevec.data import sample
from onevec.data.benchmarks import EvaluationData
from onevec.evaluation import crosslingual
from onevec.evaluation.intervals import mean_score
from onevec.evaluation.translation import translation_scores
from onevec.study.results import Output, Result
from onevec.study.steps import training
from onevec.study.steps.subjects import Scoreboard, Subject
from onevec.study.store import Study

DIRECTIONS = ("accuracy", "accuracy-from-english")
SHOWN_TRIPLES = (8, 75, 140, 205, 262, 331)


def _capped(table: pd.DataFrame, rows: int) -> pd.DataFrame:
    """A fixed random part: the files are ordered by length, topic or document."""
    return table.sample(rows, random_state=0) if 0 < rows < len(table) else table


def measure(study: Study, subject: Subject, name: str, compute: Any, **inputs: Any) -> Result:
    """`compute` gets a scoreboard, the loaded encoder, the test sets and `inputs`."""

    def loaded(files: Path, subject: Subject, data: EvaluationData, **inputs: Any) -> Output:
        return compute(
            Scoreboard(subject, "zero-shot"),
            subject.load(study.runtime),
            data.benchmarks(),
            **inputs,
        )

    data = EvaluationData(study.params.evaluation_data)
    return study.step(f"{subject.name}-{name}", loaded, 1, subject=subject, data=data, **inputs)


def _add_hits(board: Scoreboard, task: str, language: str, hits: Any) -> None:
    board.add(task, language, dict(zip(DIRECTIONS, map(mean_score, hits), strict=True)))


def _retrieval(board: Scoreboard, encoder: Any, sets: Any, seen: list[str], rows: int) -> Output:
    for task in ("tatoeba", "ntrex"):
        for language in (name for name in seen if name in sets.parallel_languages(task)):
            pairs = _capped(sets.parallel(task, language), rows if task == "ntrex" else 0)
            hits = crosslingual.retrieval_hits(encoder, pairs)
            _add_hits(board, task, language, hits)
            board.keep(task, language, into_english=hits[0], from_english=hits[1])
    return board.output()


def retrieval(study: Study, subject: Subject) -> Result:
    """Tatoeba and NTREX, in the languages of the training pairs."""
    seen, rows = (
        training.settings(study, subject.name).params.pair_languages,
        study.params.benchmark_rows,
    )
    return measure(study, subject, "retrieval", _retrieval, seen=seen, rows=rows)


def _wide_retrieval(
    board: Scoreboard, encoder: Any, sets: Any, seen: Result, languages: list[str], pairs: int
) -> Output:
    groups: dict[str, list[Any]] = {"seen": [], "unseen": []}
    known = (
        seen["predictions"].query("task == 'tatoeba'")
        if "predictions" in seen.record["tables"]
        else None
    )
    stored = {} if known is None else dict(list(known.groupby("language")["values"]))
    groups["seen"] = [[np.array(side.split(), int) for side in sides] for sides in stored.values()]
    for language in sets.parallel_languages("tatoeba"):
        if language not in stored and (language in languages or not languages):
            hits = crosslingual.retrieval_hits(
                encoder, _capped(sets.parallel("tatoeba", language), pairs)
            )
            _add_hits(board, "tatoeba", language, hits)
            board.keep("tatoeba", language, into_english=hits[0], from_english=hits[1])
            groups["unseen"].append(hits)
    for group, members in (groups | {"all": groups["seen"] + groups["unseen"]}).items():
        if members:
            _add_hits(board, "tatoeba", group, np.concatenate(members, axis=1))
    return board.output()


def wide_retrieval(study: Study, subject: Subject) -> Result:
    """Tatoeba's other languages, and the micro averages `seen`, `unseen` and `all`."""
    p, seen = study.params, retrieval(study, subject)
    inputs = {"seen": seen, "languages": p.tatoeba_languages, "pairs": p.unseen_pairs}
    return measure(study, subject, "wide-retrieval", _wide_retrieval, **inputs)


def _xnli(board: Scoreboard, encoder: Any, sets: Any, rows: int) -> Output:
    board.add(
        "xnli", "es", crosslingual.xnli_scores(encoder, _capped(sets.parallel("xnli", "es"), rows))
    )
    return board.output()


def xnli(study: Study, subject: Subject) -> Result:
    return measure(study, subject, "xnli", _xnli, rows=study.params.benchmark_rows)


def _xquad(board: Scoreboard, encoder: Any, sets: Any, rows: int) -> Output:
    for language in ("es", "en"):
        questions = _capped(sets.questions(language), rows)
        ranks = crosslingual.answer_ranks(encoder, questions)
        board.add("xquad", language, crosslingual.ranking_scores(ranks))
        board.keep("xquad", language, rank=ranks)
    return board.output({"paragraphs": int(questions["paragraph"].nunique())})


def xquad(study: Study, subject: Subject) -> Result:
    return measure(study, subject, "xquad", _xquad, rows=study.params.benchmark_rows)


def _stsb(board: Scoreboard, encoder: Any, sets: Any, rows: int) -> Output:
    en, es = (_capped(sets.similarity(language), rows) for language in ("en", "es"))
    for name, (left, right) in {"en": (en, en), "es": (es, es), "en-es": (en, es)}.items():
        score = crosslingual.similarity_score(encoder, left["first"], right["second"], en["score"])
        board.add("stsb", name, {"spearman": score})
    return board.output()


def stsb(study: Study, subject: Subject) -> Result:
    return measure(study, subject, "stsb", _stsb, rows=study.params.benchmark_rows)


def _greetings(board: Scoreboard, encoder: Any, sets: Any) -> Output:
    vectors = encoder.encode(list(sample.table("greetings")["text"]))
    return Output(tables={"cosines": pd.DataFrame(cosine_similarity(vectors)).round(4)})


def greetings(study: Study, subject: Subject) -> Result:
    """Cosines between the sample's ways to ask "how are you", and its unrelated sentences."""
    return measure(study, subject, "greetings", _greetings)


def _translation(
    board: Scoreboard, model: Any, sets: Any, languages: list[str], rows: int, beams: int
) -> Output:
    signatures: dict[str, str] = {}
    for task in ("tatoeba", "ntrex"):
        for language in (name for name in languages if name in sets.parallel_languages(task)):
            pairs = _capped(sets.parallel(task, language), rows)
            vectors = model.encode(list(pairs["text"]))
            for suffix, width in {"": beams, "-greedy": 1}.items():
                scores = translation_scores(
                    model.decode(vectors, width, "en"), list(pairs["english"])
                )
                board.add(
                    task,
                    language,
                    {metric + suffix: score for metric, (score, _) in scores.items()},
                )
                signatures |= {metric: signature for metric, (_, signature) in scores.items()}
    shown = sample.shown([*languages, "en"]).query("triple in @SHOWN_TRIPLES")
    shown = shown.sort_values("triple", kind="stable")[["language", "text"]]
    shown["decoded"] = model.decode(model.encode(list(shown["text"])), beams, "en")
    return board.output(signatures, examples=shown)


def translation(study: Study, subject: Subject) -> Result:
    """BLEU and chrF into English from the vector alone: by beam search, and greedily."""
    languages = training.settings(study, subject.name).params.pair_languages
    p = study.variant(study.params.variants.get(subject.name, {})).params
    inputs = {"languages": languages, "rows": p.translation_rows, "beams": p.beams}
    return measure(study, subject, "translation", _translation, **inputs)
