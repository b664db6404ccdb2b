"""Reading what the probing tasks need from annotated text: the tense, and words to swap."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import conllu

from onevec.data import registry, sample
from onevec.data.readers import read_lines

TENSE_LABELS = {"Past": 1, "Pres": 0, "Fut": 0}
TREEBANKS = {
    "en": [f"ud-english-{name}" for name in ("ewt", "gum", "lines", "partut", "pud")],
    "hu": ["ud-hungarian-szeged", "nerkor"],
}
_CLOSING, _OPENING = set(".,;:!?)]”…%"), set("([„")


class Word(NamedTuple):
    start: int
    form: str
    morphology: str


class Annotated(NamedTuple):
    text: str
    tense: int | None  # 1 past, 0 present or future, None where it cannot be told
    words: list[Word]  # its nouns and verbs


def _finite_tense(token: dict[str, Any]) -> int | None:
    """A participle is marked past too, so only a finite, indicative verb counts."""
    features = token["feats"] or {}
    if token.get("xpos") == "MD" or (token["upos"] == "AUX" and token["lemma"] == "will"):
        return 0 if token["lemma"] in ("will", "shall") else None
    if features.get("VerbForm") == "Fin" and features.get("Mood", "Ind") == "Ind":
        return TENSE_LABELS.get(features.get("Tense", ""))
    return None


def _agreed_tense(tokens: list[dict[str, Any]]) -> int | None:
    finite = [
        t for t in tokens if (t["feats"] or {}).get("VerbForm") == "Fin" or t["upos"] == "AUX"
    ]
    tenses = {
        _finite_tense(t) for t in finite if (t["feats"] or {}).get("VerbForm", "Fin") == "Fin"
    }
    return tenses.pop() if len(tenses) == 1 else None


def _words(text: str, tokens: list[dict[str, Any]]) -> list[Word]:
    words, cursor = [], 0
    for token in tokens:
        form = token["form"]
        if (start := text.find(form, cursor)) < 0:
            break
        cursor = start + len(form)
        whole = not (text[start - 1 : start].isalpha() or text[cursor : cursor + 1].isalpha())
        if token["upos"] in ("NOUN", "VERB") and form.isalpha() and whole:
            words.append(
                Word(start, form, f"{token['upos']} {sorted((token['feats'] or {}).items())}")
            )
    return words


def read_conllu(path: Path) -> Iterator[Annotated]:
    """The main clause's tense is that of the root, or of its auxiliary or copula."""
    with path.open(encoding="utf-8-sig") as file:
        for sentence in conllu.parse_incr(file):
            tokens: list[Any] = [token for token in sentence if isinstance(token["id"], int)]
            root = next(token for token in tokens if token["head"] == 0)
            helpers = [
                token
                for token in tokens
                if token["head"] == root["id"] and token["deprel"].split(":")[0] in ("aux", "cop")
            ]
            text = sentence.metadata["text"]
            yield Annotated(text, _agreed_tense([root, *helpers]), _words(text, tokens))


def _join(forms: list[str]) -> str:
    """Space tokenised text as running text is, since the other treebank is running text."""
    text = ""
    for form in forms:
        text += form if not text or set(form) <= _CLOSING or text[-1] in _OPENING else f" {form}"
    return text


def read_nerkor(path: Path) -> Iterator[Annotated]:
    """NerKor has no trees, so a sentence has a tense only where all its finite verbs agree."""
    # Read by hand: a token may begin with "#", which the conllu library takes for a comment.
    for is_token, lines in groupby(read_lines(path), key=lambda line: "\t" in line):
        if is_token:
            tokens: list[Any] = [
                {
                    "form": form,
                    "lemma": lemma,
                    "upos": upos,
                    "feats": conllu.parser.parse_dict_value(feats),
                }
                for form, lemma, upos, _, feats, *_ in (line.split("\t") for line in lines)
            ]
            text = _join([token["form"] for token in tokens])
            yield Annotated(text, _agreed_tense(tokens), _words(text, tokens))


def read_treebanks(language: str) -> Iterator[Annotated]:
    for collection in TREEBANKS[language]:
        for file in registry.files_of(collection):
            yield from (read_nerkor if collection == "nerkor" else read_conllu)(
                registry.fetch(file)
            )


def read_sample(language: str) -> Iterator[Annotated]:
    for row in sample.table("labelled").to_dict("records"):
        text, form = row[language], row[f"{language}_word"]
        places = re.finditer(rf"\b{re.escape(form)}\b", text)
        words = [Word(place.start(), form, row[f"{language}_tag"]) for place in places]
        yield Annotated(text, int(row["tense"] == "past"), words)
