"""The files of `onevec train` as corpora."""

import re
import shlex
from pathlib import Path

from onevec.data import tables
from onevec.data.readers import suffix_of
from onevec.data.sources import Source
from onevec.data.tables import Reading, Table
from onevec.errors import OnevecError

TEXT, TARGET = "text", "target"  # stand in for the languages, which the user need not name


def _source(table: Table, places: list[int], languages: list[str]) -> Source:
    columns = tables.chosen_columns([table.label(place) for place in places])
    settled = table.reading._replace(header=table.header)._asdict()
    return Source(
        format="table", path=[str(table.path)], languages=languages, columns=columns, **settled
    )


def sentence_sources(files: list[Path], columns: list[str], reading: Reading) -> list[Source]:
    sources = []
    for path in files:
        if not (columns or tables.is_table(path, reading)):
            plain = reading._asdict()
            sources.append(Source(format="text", path=[str(path)], languages=[TEXT], **plain))
            continue
        table = Table(path, reading, chosen := tables.chosen_columns(columns), exact=False)
        places = table.sentence_places(chosen) if chosen else [tables.text_place(table)]
        sources += [_source(table, [place], [TEXT]) for place in places]
    return sources


def _sides(first: str) -> list[str]:
    """The second side is the target, unless the first is named as English."""
    return [TARGET, TEXT] if first in tables.ENGLISH_NAMES else [TEXT, TARGET]


def _pair_source(path: Path, columns: list[str], reading: Reading) -> Source:
    table = Table(path, reading, chosen := tables.chosen_columns(columns), exact=False)
    usual = next((pair for pair in tables.PAIR_NAMES if set(pair) <= set(table.names)), ())
    places = table.sentence_places(chosen or usual)
    coded = [place for place in places if re.fullmatch("[a-z]{2,3}", table.label(place))]
    places = coded if len(coded) == 2 else places  # two languages, beside a column of notes
    if len(places) < 2:
        raise OnevecError(
            f"{path} holds no pairs. {table.listing()} Give two columns of sentences, or two files "
            "that are aligned by line. For unpaired text, use --recipe bivase."
        )
    if len(places) > 2:
        example = "--column {} --column {}".format(*map(table.label, places[:2]))
        raise OnevecError(
            f"{path} has {len(places)} columns of text. {table.listing()} Choose the source and "
            f"the target, as in {example}."
        )
    return _source(table, places, [TEXT, TARGET] if chosen else _sides(table.label(places[0])))


def pair_sources(files: list[Path], columns: list[str], reading: Reading) -> list[Source]:
    if columns and len(columns) != 2:
        raise OnevecError("For pairs, give --column twice: the source, and then the target.")
    plain = [path for path in files if not (columns or tables.is_table(path, reading))]
    sources = [_pair_source(path, columns, reading) for path in files if path not in plain]
    if len(plain) % 2:
        raise OnevecError(
            f"{plain[-1]} has no partner. This recipe needs pairs: a table with two columns, or "
            "two files that are aligned by line. For unpaired text, use --recipe bivase."
        )
    for first, second in zip(plain[::2], plain[1::2], strict=True):
        paths, sides = [str(first), str(second)], _sides(suffix_of(first).removeprefix("."))
        sources.append(
            Source(format="moses", path=paths, languages=sides, encoding=reading.encoding)
        )
    return sources


def describe(source: Source) -> str:
    """What is read, with a pair's target last."""
    parts = [f"column {column}" for column in source.columns] or source.path
    ordered = parts[::-1] if source.languages[0] == TARGET else parts
    under = f", under the header in line {source.header}" * bool(source.header)
    return (f"{source.path[0]}, " if source.columns else "") + " into ".join(ordered) + under


def search_command(source: Source, model: Path) -> str:
    """A command that tries a model on the text that it learnt from."""
    options = [f"--column={column}" for column in source.columns[-1:]]
    options += [f"--encoding={source.encoding}"] * (source.encoding != "utf-8-sig")
    options += [f"--header={source.header}"] * (source.header is not None)
    options += [f"--sheet={source.member}"] * bool(source.member)
    options += ["--quoted" if source.quoted else "--no-quoted"] * (source.quoted is not None)
    return shlex.join(
        ["onevec", "search", "a sentence", source.path[-1], f"--model={model}", *options]
    )
