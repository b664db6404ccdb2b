"""`onevec evaluate`: the study's tests, or the user's pairs, for any models."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd
from tqdm import tqdm

from onevec.data.benchmarks import BENCHMARKS, TASKS, build_task
from onevec.data.sources import Source
from onevec.data.tasks import LANGUAGES
from onevec.data.text import identity
from onevec.errors import OnevecError, check_choice, listed
from onevec.evaluation import battery
from onevec.evaluation.crosslingual import retrieval_hits, rows_of
from onevec.evaluation.intervals import mean_score
from onevec.evaluation.models import Model
from onevec.evaluation.probes import fit_probe, split_of
from onevec.evaluation.roundtrip import sentences_in, target_name
from onevec.evaluation.scores import Scoreboard
from onevec.evaluation.translation import bleu_score, translation_scores
from onevec.models.architecture import UNNAMED_TARGET
from onevec.models.sentence_model import SentenceModel, checked
from onevec.places import RESULTS
from onevec.tools.encoding import Remembering, named_models, open_encoder
from onevec.tools.evaluation_report import Evaluation

PAIR_LANGUAGES = ("hu", "es", "de", "fr", "fi", "pl", "nl")
PUBLISHED = ("bivase", "laro", "vlaro", "vlaro-pretrained", "verbatim", "tfidf", "minilm", "labse")
TRANSLATED_ROWS, BEAMS = 1000, 4  # as in the published run
MAX_PAIRS = 20_000  # their cosines take 1.6 GB

Test = tuple[str, Callable[[Scoreboard], Any]]  # a protocol, and what fills a board of it


def _decoder_of(encoder: Any) -> SentenceModel | None:
    has_one = isinstance(encoder, SentenceModel) and encoder.autoencoder.decoder is not None
    return encoder if has_one else None


def _translates(encoder: Any) -> bool:
    """Into a language that has a name."""
    model = _decoder_of(encoder)
    return bool(model and set(model.architecture.target_languages) - {UNNAMED_TARGET})


def _probed(encoder: Any, board: Scoreboard, name: str, language: str, rows: pd.DataFrame) -> None:
    head, _ = fit_probe(encoder.encode, rows)
    board.classify(name, language, rows, head.predict(encoder.encode(split_of(rows, "test")[0])))


def _retrieved(encoder: Any, board: Scoreboard, task: str, pairs: pd.DataFrame) -> None:
    hits = []
    for language in sorted(set(pairs["language"])):
        hits += [*battery.retrieval(encoder, board, task, language, rows_of(pairs, language))]
    if task == "tatoeba":
        board.add(task, "seen", {"accuracy": mean_score(hits)})


def _translated(model: SentenceModel, board: Scoreboard, task: str, pairs: pd.DataFrame) -> None:
    for language in ("hu", "es"):
        rows = rows_of(pairs, language, TRANSLATED_ROWS)
        decoded = model.decode(model.encode(rows["text"]), BEAMS, "en")
        board.add(task, language, {"bleu": bleu_score(decoded, list(rows["english"]))})


def _decoding_tests(model: SentenceModel, task: str, pairs: pd.DataFrame) -> Iterator[Test]:
    targets = model.architecture.target_languages
    if "en" in targets:
        yield "zero-shot", partial(_translated, model, task=task, pairs=pairs)
    # A translator writes only its target language.
    for language in [name for name in ("en", "hu", "es") if name in (targets or [name])]:
        given = {"task": task, "language": language, "sentences": sentences_in(pairs, language)}
        yield "round-trip", partial(battery.round_trip, model, **given)  # type: ignore[arg-type]


class _Battery:
    """The test sets, which are read once for all the models."""

    def __init__(self, test_sets: str) -> None:
        source: Any = BENCHMARKS[test_sets]()
        names = "stsb", "xquad", "sib200", "semantoneg", "ntrex"
        self.sets = {name: getattr(source, name)() for name in names}
        self.sets["tatoeba"] = source.tatoeba(PAIR_LANGUAGES)
        self.tasks = {
            (name, language): build_task(name, language, 0, test_sets)
            for name in TASKS
            for language in LANGUAGES
        }

    def tests(self, opened: Any) -> Iterator[Test]:
        encoder, sets = Remembering(opened), self.sets
        for (name, language), rows in self.tasks.items():
            yield "frozen", partial(_probed, encoder, name=name, language=language, rows=rows)
        yield "zero-shot", partial(battery.similarity, encoder, stsb=sets["stsb"])
        yield "zero-shot", partial(battery.questions, encoder, xquad=sets["xquad"])
        yield "frozen", partial(battery.topics, encoder, sib200=sets["sib200"])
        yield "zero-shot", partial(battery.negation, encoder, semantoneg=sets["semantoneg"])
        for task in ("tatoeba", "ntrex"):
            yield "zero-shot", partial(_retrieved, encoder, task=task, pairs=sets[task])
        for task in ("tatoeba", "ntrex") if _decoder_of(opened) else ():
            yield from _decoding_tests(opened, task, sets[task])


def _distinct(pairs: tuple[Iterable[str], Iterable[str]]) -> tuple[pd.DataFrame, int]:
    """Where a sentence has two partners, either would be right. Also gives how many there were."""
    if isinstance(pairs, str) or len(pairs) != 2 or any(isinstance(side, str) for side in pairs):
        raise OnevecError("`pairs` is two lists: the sources, and their targets.")
    sources, targets = map(checked, pairs)
    if len(sources) != len(targets):
        raise OnevecError(f"There are {len(sources):,} sources and {len(targets):,} targets.")
    if len(sources) > MAX_PAIRS:
        raise OnevecError(f"There are over {MAX_PAIRS:,} pairs. Give a part of them.")
    rows = pd.DataFrame({"text": sources, "english": targets}, dtype=object)
    keys = rows.map(identity)
    keys = keys[(keys != "").all(axis=1)].drop_duplicates("text").drop_duplicates("english")
    if len(keys) < 2:
        raise OnevecError("Give at least 2 different pairs.")
    return rows.loc[keys.index], len(rows)


def _own_pairs(encoder: Any, board: Scoreboard, rows: pd.DataFrame, language: str | None) -> None:
    remembering: Any = Remembering(encoder)
    for column, side in {"text": "the source of pair", "english": "the target of pair"}.items():
        remembering.learn(list(rows[column])).warn(partial(_numbered, rows.index, side))
    into, back = retrieval_hits(remembering, rows)
    board.add("pairs", "", {"accuracy": mean_score(into), "accuracy-back": mean_score(back)})
    model = _decoder_of(encoder)
    targets = model.architecture.target_languages if model else ()
    if model and (language in targets or targets == (UNNAMED_TARGET,)):
        vectors = remembering.encode(rows["text"])
        decoded = model.decode(vectors, BEAMS, target_name(model, language))
        scores = translation_scores(decoded, list(rows["english"]))
        board.add("pairs", "", {metric: score for metric, (score, _) in scores.items()})


def _numbered(index: pd.Index, side: str, positions: list[int]) -> str:
    return listed(index[positions], 1, side)


def _scored(name: str, tests: Sequence[Test]) -> pd.DataFrame:
    tables = []
    for protocol, test in tqdm(tests, name, unit=" tests", delay=5, leave=False, disable=None):
        test(board := Scoreboard(Model(name), protocol))
        tables.append(board.tables()["scores"])
    return pd.concat(tables, ignore_index=True)


def read_pairs(sources: list[Source]) -> dict[str, Any]:
    """As the arguments of `evaluate`."""
    every = (row.texts for source in sources for row in source.rows(announce=[0, 1]))
    rows, (target, *others) = [*islice(every, MAX_PAIRS + 1)], {s.languages[1] for s in sources}
    if others:
        raise OnevecError("These pairs have several target languages. Give one at a time.")
    pairs = [row[0] for row in rows], [row[1] for row in rows]
    return {"pairs": pairs, "language": None if target == UNNAMED_TARGET else target}


def evaluate(
    model: Any = "bundled",
    *,
    pairs: tuple[Iterable[str], Iterable[str]] | None = None,
    language: str | None = None,
    test_sets: str = "public",
    device: str = "cpu",
    precision: str = "fp32",
) -> Evaluation:
    """The study's tests, as `onevec evaluate` gives them. `model` is what `probe` takes.

    With `pairs`, it scores those sources and targets instead. `language` is the targets'.
    """
    check_choice("test_sets", test_sets, list(BENCHMARKS))
    own = None if pairs is None else _distinct(pairs)
    encoders = {
        name: open_encoder(each, device, precision) for name, each in named_models(model).items()
    }
    if own:
        rows, given = own
        test = partial(_own_pairs, rows=rows, language=language)
        tables = [_scored(n, [("zero-shot", partial(test, e))]) for n, e in encoders.items()]
        words = [f"{len(rows):,} pairs."]
        words += [f"Left out as blank or repeated: {given - len(rows):,}."] * (given > len(rows))
        if language is None and any(map(_translates, encoders.values())):
            words.append("To score a decoder, name the targets' language, as in --language en.")
        return Evaluation(" ".join(words), pd.concat(tables))
    whole = _Battery(test_sets)
    # Every model cuts the paragraphs at its own limit, and may not know a test's letters.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        scores = pd.concat(_scored(name, [*whole.tests(e)]) for name, e in encoders.items())
    note = "".join(
        f" The decoder of {name} writes none of the tests' languages by name, and is not scored."
        for name, rows in scores.groupby("model")
        if _decoder_of(encoders[name]) and "round-trip" not in set(rows["protocol"])
    )
    if test_sets == "sample":
        return Evaluation(f"These model-written stand-ins measure nothing.{note}", scores)
    published = pd.read_csv(RESULTS / "scores.csv").query("model in @PUBLISHED")
    return Evaluation(f"The study's public test sets.{note}", scores, published)
