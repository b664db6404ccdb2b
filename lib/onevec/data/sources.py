"""Where training text comes from: the registry, the user's files, and the Hub."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from onevec.data import registry
from onevec.data.documents import read_exams, read_tei
from onevec.data.readers import read_aligned
from onevec.data.tables import Reading, Table, announced, sentences_of, under
from onevec.errors import OnevecError
from onevec.files import sha256

OPUS_100 = "Helsinki-NLP/opus-100"
COLLECTIONS = (*registry.collections("training"), "opus-100", "sample")
SAMPLE = Path(__file__).parent / "sample"


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _code(name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name):
        raise ValueError(
            'a name has letters, digits and hyphens. Give papermill a list as -y "NAME: [a, b]"'
        )
    return name


Strings = Annotated[list[str], BeforeValidator(_listed)]
Codes = Annotated[list[Annotated[str, AfterValidator(_code)]], BeforeValidator(_listed)]
Column = str | Annotated[int, Field(ge=1)]


class Row(NamedTuple):
    """A sentence, or a sentence and its translation, in the order of its source's languages."""

    texts: list[str]
    score: float | None = None


class Source(BaseModel):
    """One corpus, as a params file names it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal["text", "moses", "table", "tei", "hub"]
    path: Strings = Field(description="A file, the two files of a Moses pair, or a Hub name.")
    languages: Codes = Field(min_length=1, max_length=2)
    columns: list[Column] = Field(
        default=[], description="One for each language; default: its code."
    )
    score_column: Column | None = None
    separator: str | None = Field(default=None, min_length=1)
    encoding: str = "utf-8-sig"
    header: Annotated[int, Field(ge=0)] | None = None
    quoted: bool | None = None
    member: str = ""
    config: str | None = None
    split: str = "train"
    revision: str | None = None
    name: str = ""

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        paths = 2 if self.format == "moses" else 1
        languages = {"moses": 2, "text": 1, "tei": 1}.get(self.format, len(self.languages))
        if (len(self.path), len(self.languages)) != (paths, languages):
            raise ValueError(f"{self.format} takes {paths} path(s) and {languages} language(s)")
        if self.columns and len(self.columns) != languages:
            raise ValueError("give one column for each language")
        if self.score_column is not None and self.format not in ("table", "hub"):
            raise ValueError("only a table or a Hub data set has a score column")
        return self

    @property
    def origin(self) -> str:
        return self.name or Path(self.path[0]).name

    def local_paths(self) -> list[Path]:
        return [Path(path).expanduser() for path in self.path]

    def checksums(self) -> list[str]:
        return self.path if self.format == "hub" else [checksum(p) for p in self.local_paths()]

    def identity(self) -> dict[str, Any]:
        """For a stored result's key: what is read and how, and not where it lies."""
        return self.model_dump(exclude_defaults=True) | {"path": self.checksums()}

    def rows(self, announce: Sequence[int] = ()) -> Iterator[Row]:
        """With the sides to `announce`, source first, a user's file says how it was read."""
        rows, how = self._opened(announce)
        is_own = announce and self.local_paths()[0].parent != SAMPLE
        return announced(rows, how) if is_own else rows

    def _opened(self, sides: Sequence[int]) -> tuple[Iterator[Row], str]:
        paths, first = self.local_paths(), self.path[0]
        reading = Reading(self.encoding, self.header, self.quoted, self.member, self.separator)
        if self.format == "text":
            texts, how = sentences_of(paths[0], None, reading, training=True)
            return (Row([text]) for text in texts), how
        if self.format == "tei":
            sentences = read_tei(paths[0], self.languages[0])
            return (Row([text]) for text in sentences), f"{first}: the sentences of its body"
        if self.format == "moses":
            pairs = read_aligned(paths[0], paths[1], self.encoding, self.header or 0)
            files = " into ".join(self.path[side] for side in sides)
            return map(Row, pairs), f"{files}: whole lines, {under(self.header)}"
        columns = self.columns or self.languages
        scores = [] if self.score_column is None else [self.score_column]
        if self.format == "hub":
            how = f"{first}: " + " into ".join(f"column {columns[side]}" for side in sides)
            return map(self._scored, self._hub_cells([*columns, *scores])), how
        table = Table(paths[0], reading, columns, training=True)
        # With no header, and no other text in the file, the languages come in their order.
        if self.columns or table.names or len(places := table.sentence_places()) != len(columns):
            places = [*map(table.place, columns)]
        rows = table.rows([*places, *map(table.place, scores)], keep_empty=True)
        return map(self._scored, rows), table.how([places[side] for side in sides], " into ")

    def _scored(self, cells: list[str]) -> Row:
        if self.score_column is None or not any(cells):
            return Row(cells[: len(self.languages)])
        try:
            return Row(cells[:-1], float(cells[-1].replace(",", ".")))
        except ValueError:
            raise OnevecError(f"{self.path[0]}: the score {cells[-1]!r} is no number.") from None

    def _hub_cells(self, columns: list[str | int]) -> Iterator[list[str]]:
        import datasets

        try:
            data = datasets.load_dataset(
                self.path[0], self.config, split=self.split, revision=self.revision
            ).flatten()
        except (OSError, ValueError) as error:
            raise OnevecError(f"Cannot load the data set {self.path[0]}: {error}") from error
        known = {name.removeprefix("translation."): name for name in data.column_names}
        if missing := [column for column in columns if column not in known]:
            raise OnevecError(f"{self.path[0]} has no {missing[0]!r}, only {', '.join(known)}.")
        for batch in data.iter(10_000):
            for cells in zip(*(batch[known[column]] for column in columns), strict=True):
                yield ["" if cell is None else str(cell) for cell in cells]


class RegisteredSource(Source):
    """A corpus of the registry: fetched when read, and known by its checksums before that."""

    files: list[registry.RegisteredFile]

    def local_paths(self) -> list[Path]:
        return [registry.fetch(file) for file in self.files]

    def identity(self) -> dict[str, Any]:
        return {"path": [file.sha256 for file in self.files]}

    def rows(self, announce: Sequence[int] = ()) -> Iterator[Row]:
        if self.files[0].format == "exams":
            return (Row([text]) for text in read_exams(self.local_paths()[0], self.languages[0]))
        return super().rows()


def checksum(path: Path) -> str:
    try:
        return sha256(path)
    except OSError as error:
        raise OnevecError(f"Cannot read {path}: {error.strerror}.") from error


def _registered(collection: str) -> Iterator[Source]:
    corpora: dict[str, list[registry.RegisteredFile]] = {}
    for file in registry.files_of(collection):
        corpora.setdefault(file.corpus, []).append(file)
    layouts: dict[str, dict[str, Any]] = {
        "tab": {"format": "table", "columns": [1, 2], "separator": "\t"},
        "sep": {"format": "table", "columns": [1, 2], "separator": "<sep>"},
        "numbered": {"format": "table", "columns": [2], "separator": "\t"},
        "first-column": {"format": "table", "columns": [1], "separator": "\t"},
        "massive": {"format": "table", "columns": ["utt_y", "utt_x"], "header": None},
        "exams": {"format": "text"},
    }
    for files in corpora.values():
        layout: dict[str, Any] = {"header": 0}
        layout |= layouts.get(files[0].format, {"format": files[0].format})
        yield RegisteredSource(
            files=files,
            name=collection,
            path=[file.path for file in files],
            languages=",".join(file.languages for file in files).split(","),
            member=files[0].member,
            quoted=False,
            **layout,
        )


def resolve(corpora: list[str | Source], languages: list[str]) -> list[Source]:
    """Expand collection names. `languages` says which of OPUS-100's pairs with English to take."""
    foreign = [language for language in languages if language != "en"]
    sample = str(SAMPLE / "training.tsv")
    sources: list[Source] = []
    for entry in corpora:
        if isinstance(entry, Source):
            sources.append(entry)
        elif entry == "sample":
            sources += [
                Source(format="table", path=[sample], languages=["en", other], name=entry)
                for other in ("hu", "es")
            ]
        elif entry == "opus-100":
            pairs = [sorted(["en", language]) for language in foreign]
            sources += [
                Source(format="hub", path=[OPUS_100], languages=p, config="-".join(p), name=entry)
                for p in pairs
            ]
        else:
            sources += _registered(entry)
    return sources
