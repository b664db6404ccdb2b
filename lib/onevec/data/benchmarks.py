"""The test sets, public or from the sample. Each is a table with a column `language`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from onevec.data import registry, sample, tasks, treebanks
from onevec.data.readers import read_aligned, read_lines
from onevec.data.tables import Reading, read_table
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


def _by_language(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["language", None]).reset_index(0).reset_index(drop=True)


class PublicBenchmarks:
    """Tatoeba, NTREX and XNLI give each sentence as `text`, beside its `english`."""

    annotated = staticmethod(treebanks.read_treebanks)
    acceptability = staticmethod(tasks.public_acceptability)
    sentiment = staticmethod(tasks.public_sentiment)

    def tatoeba(self, languages: Iterable[str] = TATOEBA) -> pd.DataFrame:
        def pairs(code: str) -> pd.DataFrame:
            return _pairs(*(_file("tatoeba-test", side, f".{code}-eng.") for side in (code, "eng")))

        return _by_language({language: pairs(TATOEBA[language]) for language in languages})

    def ntrex(self) -> pd.DataFrame:
        english = _file("ntrex", "en")
        return _by_language({name: _pairs(_file("ntrex", name), english) for name in ("hu", "es")})

    def xnli(self) -> pd.DataFrame:
        columns = ["language", "pairID", "sentence1", "sentence2"]
        paths = map(registry.fetch, registry.files_of("xnli", "xnli_test"))
        rows = pd.DataFrame(
            [r for path in paths for r in read_table(path, columns, tasks.PLAIN_TSV)],
            columns=columns,
        )
        sides = rows.melt(columns[:2]).drop_duplicates(["language", "pairID", "variable"])
        both = sides.pivot(index=["pairID", "variable"], columns="language", values="value")
        both = both.dropna().drop_duplicates("en").drop_duplicates("es")
        return pd.DataFrame({"language": "es", "text": [*both["es"]], "english": [*both["en"]]})

    def stsb(self) -> pd.DataFrame:
        return _by_language({name: self._stsb(name, "test") for name in ("en", "es")})

    def stsb_dev(self) -> pd.DataFrame:
        return _by_language({name: self._stsb(name, "dev") for name in ("en", "es")})

    def _stsb(self, language: str, split: str) -> pd.DataFrame:
        path = registry.fetch(_file("stsb", language, f"-{split}."))
        rows = read_table(path, [1, 2, 3], Reading(header=0, separator=","))
        return pd.DataFrame(rows, columns=["first", "second", "score"]).astype({"score": float})

    def xquad(self) -> pd.DataFrame:
        """Each `question`, beside the English `paragraph` that answers it."""
        asked = {language: self._xquad(language) for language in ("es", "en")}
        rows = [
            (language, questions[name][0], paragraph)
            for language, questions in asked.items()
            for name, (_, paragraph) in asked["en"].items()
        ]
        return pd.DataFrame(rows, columns=["language", "question", "paragraph"])

    def _xquad(self, language: str) -> dict[str, tuple[str, str]]:
        articles = read_json(registry.fetch(_file("xquad", language)))["data"]
        return {
            question["id"]: (question["question"], paragraph["context"])
            for article in articles
            for paragraph in article["paragraphs"]
            for question in paragraph["qas"]
        }

    def sib200(self) -> pd.DataFrame:
        parts = []
        for language in sample.LANGUAGES:
            for split in tasks.SPLITS:
                path = registry.fetch(_file("sib200", language, f"/{split}."))
                rows = pd.read_csv(path, sep="\t", na_filter=False)
                parts.append(rows.assign(language=language, split=split))
        table = pd.concat(parts, ignore_index=True).rename(columns={"category": "label"})
        return table[["language", "text", "label", "split"]]

    def semantoneg(self) -> pd.DataFrame:
        """Each `text`, three `choices`, and the place of its paraphrase among them."""
        rows = pd.read_json(registry.fetch(_file("semantoneg", "en")), lines=True)
        named = rows.rename(columns={"input": "text", "sentences": "choices"})
        return named.assign(language="en")[["language", "text", "choices", "label"]]

    def every_sentence(self) -> Iterator[str]:
        """All the text of all evaluation files, whatever its split."""
        import sentencex

        for file in registry.files_of("tatoeba-test") + registry.files_of("ntrex"):
            yield from read_lines(registry.fetch(file))
        for file in registry.files_of("xnli"):
            for row in read_table(
                registry.fetch(file), ["sentence1", "sentence2"], tasks.PLAIN_TSV
            ):
                yield from row
        for language in ("en", "es"):
            for split in ("dev", "test"):
                yield from self._stsb(language, split)[["first", "second"]].to_numpy().flat
            for question, paragraph in self._xquad(language).values():
                yield from (question, *sentencex.segment(language, paragraph))
        yield from self.sib200()["text"]
        yield from self.semantoneg().explode("choices")[["text", "choices"]].to_numpy().flat
        for language in tasks.LANGUAGES:
            yield from (sentence.text for sentence in treebanks.read_treebanks(language))
        for split in tasks.SPLITS:
            rows = tasks.read_cola(split) + tasks.read_sst2(split)
            rows += tasks.read_hulu("hucola", split) + tasks.read_hulu("husst", split)
            yield from (text for text, _ in rows)
        yield from SampleBenchmarks().every_sentence()


class SampleBenchmarks:
    """Stand-ins cut from the bundled sample. They show the machinery, and measure nothing."""

    annotated = staticmethod(treebanks.read_sample)
    acceptability = staticmethod(tasks.sample_acceptability)
    sentiment = staticmethod(tasks.sample_sentiment)

    def _third(self, number: int, languages: list[str]) -> pd.DataFrame:
        rows = sample.table("labelled").iloc[number::3].rename(columns={"en": "english"})
        return rows.melt("english", languages, "language", "text")

    def tatoeba(self, languages: Iterable[str] = TATOEBA) -> pd.DataFrame:
        return self._third(0, [name for name in ("hu", "es") if name in languages])

    def ntrex(self) -> pd.DataFrame:
        return self._third(1, ["hu", "es"])

    def xnli(self) -> pd.DataFrame:
        return self._third(2, ["es"])

    def stsb(self) -> pd.DataFrame:
        table = sample.table("similarity").astype({"score": float}).set_index("score")
        sides = {
            name: table[[f"{name}_1", f"{name}_2"]].set_axis(["first", "second"], axis=1)
            for name in ("en", "es")
        }
        return pd.concat(sides, names=["language"]).reset_index()

    stsb_dev = stsb  # nothing is ever chosen on the sample

    def xquad(self) -> pd.DataFrame:
        table = sample.table("questions").rename(columns=lambda c: c.removeprefix("question_"))
        return table.melt("paragraph", ["es", "en"], "language", "question")

    def sib200(self) -> pd.DataFrame:
        table = sample.table("labelled").rename(columns={"topic": "label"})
        turns = ["train", "test", "train", "dev", "train"]
        table["split"] = [turns[n % len(turns)] for n in table.groupby("label").cumcount()]
        return table.melt(["label", "split"], list(sample.LANGUAGES), "language", "text")

    def semantoneg(self) -> pd.DataFrame:
        table = sample.table("edits")
        choices = [[no, f"Yes: {no}", f"Yes: {yes}"] for yes, _, no in table.to_numpy()]
        columns = {"text": table["present"], "choices": choices, "label": 2}
        return pd.DataFrame({"language": "en", **columns})

    def every_sentence(self) -> Iterator[str]:
        for name in ("labelled", "similarity", "questions", "greetings", "edits"):
            yield from sample.table(name).to_numpy().flat


BENCHMARKS = {"public": PublicBenchmarks, "sample": SampleBenchmarks}
TASKS = ("tense", "somo", "acceptability", "sentiment")


def build_task(name: str, language: str, seed: int, test_sets: str) -> pd.DataFrame:
    source: Any = BENCHMARKS[test_sets]()
    if build := {"tense": tasks.build_tense, "somo": tasks.build_somo}.get(name):
        return build(source.annotated(language), seed)
    return getattr(source, name)(language, seed)
