"""The cross-lingual test sets, public or from the sample, in one shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from onevec.data import registry, sample, tasks, treebanks
from onevec.data.readers import read_aligned, read_lines, read_table
from onevec.data.text import key, normalise
from onevec.files import read_json

# ISO 639-3 to ISO 639-1. A language with no two-letter code keeps its three letters.
_CODES = (
    "afr:af amh:am ara:ar aze:az bel:be ben:bn bos:bs bre:br bul:bg cat:ca ces:cs cha:ch cmn:zh "
    "cor:kw cym:cy dan:da deu:de ell:el eng:en epo:eo est:et eus:eu fao:fo fin:fi fra:fr fry:fy "
    "gla:gd gle:ga glg:gl heb:he hin:hi hrv:hr hun:hu hye:hy ido:io ile:ie ina:ia ind:id isl:is "
    "ita:it jav:jv jpn:ja kat:ka kaz:kk khm:km kor:ko kur:ku lat:la lit:lt lvs:lv mal:ml mar:mr "
    "mkd:mk mon:mn nld:nl nno:nn nob:nb oci:oc pes:fa pol:pl por:pt ron:ro rus:ru slk:sk slv:sl "
    "spa:es sqi:sq srp:sr swe:sv swh:sw tam:ta tat:tt tel:te tgl:tl tha:th tuk:tk tur:tr uig:ug "
    "ukr:uk urd:ur uzb:uz vie:vi xho:xh yid:yi zsm:ms"
)
SHORT_CODES = dict(pair.split(":") for pair in _CODES.split())
TATOEBA = {
    SHORT_CODES.get(file.languages, file.languages): file.languages
    for file in registry.files_of("tatoeba-test")
    if file.languages != "eng"
}


def _file(collection: str, language: str, containing: str = "") -> registry.RegisteredFile:
    return next(f for f in registry.files_of(collection, containing) if f.languages == language)


def _pairs(text: registry.RegisteredFile, english: registry.RegisteredFile) -> pd.DataFrame:
    rows = read_aligned(registry.fetch(text), registry.fetch(english))
    return pd.DataFrame(rows, columns=["text", "english"])


class PublicBenchmarks:
    def parallel_languages(self, name: str) -> list[str]:
        return list(TATOEBA) if name == "tatoeba" else ["es"] if name == "xnli" else ["hu", "es"]

    def parallel(self, name: str, language: str) -> pd.DataFrame:
        """`tatoeba`, `ntrex` or `xnli`: a sentence as `text`, beside its `english`."""
        if name == "ntrex":
            return _pairs(_file(name, language), _file(name, "en"))
        if name == "xnli":
            return self._xnli("xnli_test")
        pair = f".{TATOEBA[language]}-eng."
        return _pairs(
            _file("tatoeba-test", TATOEBA[language], pair), _file("tatoeba-test", "eng", pair)
        )

    def _xnli(self, containing: str) -> pd.DataFrame:
        columns = ["language", "pairID", "sentence1", "sentence2"]
        paths = map(registry.fetch, registry.files_of("xnli", containing))
        rows = pd.DataFrame(
            [r for path in paths for r in read_table(path, columns)], columns=columns
        )
        sides = rows.melt(columns[:2]).drop_duplicates(["language", "pairID", "variable"])
        both = sides.pivot(index=["pairID", "variable"], columns="language", values="value")
        both = both.dropna().drop_duplicates("en").drop_duplicates("es")
        return pd.DataFrame({"text": list(both["es"]), "english": list(both["en"])})

    def similarity(self, language: str, split: str = "test") -> pd.DataFrame:
        path = registry.fetch(_file("stsb", language, f"-{split}."))
        rows = read_table(path, [1, 2, 3], separator=",")
        return pd.DataFrame(rows, columns=["first", "second", "score"]).astype({"score": float})

    def questions(self, language: str) -> pd.DataFrame:
        """Each `question` in this language, beside the English `paragraph` that answers it."""
        asked, english = self._xquad(language), self._xquad("en")
        rows = [(asked[name][0], paragraph) for name, (_, paragraph) in english.items()]
        return pd.DataFrame(rows, columns=["question", "paragraph"])

    def _xquad(self, language: str) -> dict[str, tuple[str, str]]:
        articles = read_json(registry.fetch(_file("xquad", language)))["data"]
        return {
            question["id"]: (question["question"], paragraph["context"])
            for article in articles
            for paragraph in article["paragraphs"]
            for question in paragraph["qas"]
        }

    def topics(self, language: str) -> pd.DataFrame:
        parts = []
        for split in tasks.SPLITS:
            path = registry.fetch(_file("sib200", language, f"/{split}."))
            parts.append(pd.read_csv(path, sep="\t", na_filter=False).assign(split=split))
        table = pd.concat(parts, ignore_index=True).rename(columns={"category": "label"})
        return table[["text", "label", "split"]]

    def every_sentence(self) -> Iterator[str]:
        """All the text of all evaluation files, whatever its split."""
        import sentencex

        for file in registry.files_of("tatoeba-test") + registry.files_of("ntrex"):
            yield from read_lines(registry.fetch(file))
        for file in registry.files_of("xnli"):
            for row in read_table(registry.fetch(file), ["sentence1", "sentence2"]):
                yield from row
        for language in ("en", "es"):
            for split in ("dev", "test"):
                yield from self.similarity(language, split)[["first", "second"]].to_numpy().flat
            for question, paragraph in self._xquad(language).values():
                yield from (question, *sentencex.segment(language, paragraph))
        for language in sample.LANGUAGES:
            yield from self.topics(language)["text"]
        for language in tasks.LANGUAGES:
            yield from (sentence.text for sentence in treebanks.read_treebanks(language))
        for split in tasks.SPLITS:
            rows = tasks.read_cola(split) + tasks.read_sst2(split)
            rows += tasks.read_hulu("hucola", split) + tasks.read_hulu("husst", split)
            yield from (text for text, _ in rows)
        yield from SampleBenchmarks().every_sentence()


class SampleBenchmarks:
    """Stand-ins cut from the bundled sample. They show the machinery, and measure nothing."""

    def parallel_languages(self, name: str) -> list[str]:
        return ["es"] if name == "xnli" else ["hu", "es"]

    def parallel(self, name: str, language: str) -> pd.DataFrame:
        third = sample.table("labelled").iloc[("tatoeba", "ntrex", "xnli").index(name) :: 3]
        return pd.DataFrame({"text": list(third[language]), "english": list(third["en"])})

    def similarity(self, language: str) -> pd.DataFrame:
        table = sample.table("similarity").astype({"score": float})
        return table.rename(columns={f"{language}_1": "first", f"{language}_2": "second"})

    def questions(self, language: str) -> pd.DataFrame:
        return sample.table("questions").rename(columns={f"question_{language}": "question"})

    def topics(self, language: str) -> pd.DataFrame:
        table = sample.table("labelled").rename(columns={language: "text", "topic": "label"})
        turns = ["train", "test", "train", "dev", "train"]
        table["split"] = [turns[n % len(turns)] for n in table.groupby("label").cumcount()]
        return table[["text", "label", "split"]]

    def every_sentence(self) -> Iterator[str]:
        for name in ("labelled", "similarity", "questions", "greetings"):
            yield from sample.table(name).to_numpy().flat


@dataclass(frozen=True)
class EvaluationData:
    """Names the test sets in a step's inputs, so that their checksums join its fingerprint."""

    kind: Literal["public", "sample"]

    def identity(self) -> dict[str, Any]:
        public = registry.collections("evaluation") if self.kind == "public" else []
        return {"sample": sample.checksums(), "public": registry.checksums(*public)}

    def benchmarks(self) -> PublicBenchmarks | SampleBenchmarks:
        return PublicBenchmarks() if self.kind == "public" else SampleBenchmarks()

    def tasks(self, language: str, seed: int) -> dict[str, pd.DataFrame]:
        if language not in tasks.LANGUAGES:
            return {}
        return (tasks.public_tasks if self.kind == "public" else tasks.sample_tasks)(language, seed)

    def held_out_keys(self) -> set[int]:
        return {key(normalise(text)) for text in self.benchmarks().every_sentence()}
