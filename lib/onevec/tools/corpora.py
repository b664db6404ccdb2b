"""The files of `onevec train` as corpora."""

import re
import shlex
from pathlib import Path

from onevec.data import tables
from onevec.data.languages import language_of
from onevec.data.readers import COMPRESSED
from onevec.data.sources import Source
from onevec.data.tables import Reading, Table
from onevec.errors import OnevecError
from onevec.models.architecture import UNNAMED_TARGET as TARGET

TEXT = "text"  # stands in for the languages that are read, which the user need not name
SIDES = ("src", "source", "tgt", "trg", "target")


def _source(table: Table, places: list[int], languages: list[str]) -> Source:
    def named(place: int) -> str | int:
        label = table.label(place)
        return label if table.matching(label) == [place] and not label.isdecimal() else place + 1

    settled = table.reading._replace(header=table.header)._asdict()
    path, columns = [str(table.path)], [*map(named, places)]
    return Source(format="table", path=path, languages=languages, columns=columns, **settled)


def sentence_sources(files: list[Path], columns: list[str], reading: Reading) -> list[Source]:
    sources = []
    for path, own in zip(files, tables.shared_reading(files, reading), strict=True):
        if not (columns or tables.is_table(path, own)):
            plain = own._asdict()
            sources.append(Source(format="text", path=[str(path)], languages=[TEXT], **plain))
            continue
        table = Table(path, own, chosen := tables.chosen_columns(columns), training=True)
        places = [*map(table.place, chosen)] or [table.text_place()]
        sources += [_source(table, [place], [TEXT]) for place in places]
    return sources


def _pair_source(path: Path, columns: list[str], reading: Reading) -> Source:
    table = Table(path, reading, chosen := tables.chosen_columns(columns), training=True)
    usual = next((pair for pair in tables.PAIR_NAMES if all(map(table.matching, pair))), ())
    places = [*map(table.place, chosen or usual)] or table.sentence_places()
    languages = {place: language_of(table.label(place)) for place in places}
    coded = [place for place in places if languages[place]]
    places = coded if len(coded) == 2 else places  # two languages, beside columns of notes
    if len(set(places)) < 2:
        raise OnevecError(
            f"{path} holds no pairs. {table.listing()} Give two columns of sentences, or two files "
            "that are aligned by line. For unpaired text, use --recipe bivase."
        )
    if len(places) > 2:
        example = "--column {} --column {}".format(*map(shlex.quote, map(table.label, places[:2])))
        raise OnevecError(
            f"{path} has {len(places)} columns of text. {table.listing()} Choose the source and "
            f"the target, as in {example}."
        )
    if not chosen and languages[places[0]] == "en":
        places.reverse()
    return _source(table, places, [TEXT, languages[places[1]] or TARGET])


def _stem_and_side(path: Path) -> tuple[str, str | None]:
    """`news.en.txt` and `news_en` are the English side of `news`."""
    name = re.sub(rf"(\.txt)?({'|'.join(map(re.escape, COMPRESSED))})?$", "", path.name.lower())
    for mark in "._-":
        stem, _, ending = name.rpartition(mark)
        if side := ending if ending in SIDES else language_of(ending):
            return str(path.parent / stem), side
    return str(path), None


def _partners(files: list[Path]) -> list[list[Path]]:
    """By name where that gives each file one partner, as `*.en *.es` does; else in their order."""
    stems: dict[str, list[Path]] = {}
    for path in files:
        stems.setdefault(_stem_and_side(path)[0], []).append(path)
    if all(len(group) == 2 for group in stems.values()):
        return list(stems.values())
    if len(files) % 2:
        alone = next(group[-1] for group in reversed(stems.values()) if len(group) % 2)
        raise OnevecError(
            f"{alone} has no partner. This recipe needs pairs: a table with two columns, or "
            "two files that are aligned by line. For unpaired text, use --recipe bivase."
        )
    return [files[n : n + 2] for n in range(0, len(files), 2)]


def _aligned_source(pair: list[Path], reading: Reading) -> Source:
    sides = [_stem_and_side(path)[1] for path in pair]
    if (sides[0] and sides[0] == sides[1]) or pair[0].resolve() == pair[1].resolve():
        raise OnevecError(
            f"{pair[0]} and {pair[1]} are named as one language, so they are no pair. "
            "Give each file next to its translation."
        )
    if sides[0] == "en":
        pair, sides = pair[::-1], sides[::-1]
    languages = [TEXT, TARGET if sides[1] in SIDES else sides[1] or TARGET]
    how = {"encoding": reading.encoding, "header": reading.header}
    return Source.model_validate(
        {"format": "moses", "path": [*map(str, pair)], "languages": languages, **how}
    )


def pair_sources(files: list[Path], columns: list[str], reading: Reading) -> list[Source]:
    """Each has its source first. Targets keep their languages' codes, if all of them have one."""
    if columns and len(columns) != 2:
        raise OnevecError("For pairs, give --column twice: the source, and then the target.")
    readings = dict(zip(files, tables.shared_reading(files, reading), strict=True))
    plain = [path for path in files if not (columns or tables.is_table(path, readings[path]))]
    sources = [_pair_source(path, columns, readings[path]) for path in files if path not in plain]
    sources += [_aligned_source(pair, readings[pair[0]]) for pair in _partners(plain)]
    if any(source.languages[1] == TARGET for source in sources):
        return [source.model_copy(update={"languages": [TEXT, TARGET]}) for source in sources]
    return sources


def search_command(source: Source, model: Path) -> str:
    """A command that tries a model on the text that it learnt from."""
    options = [f"--column={column}" for column in source.columns[-1:]]
    options += [f"--encoding={source.encoding}"] * (source.encoding != "utf-8-sig")
    options += [f"--header={source.header}"] * (source.header is not None)
    options += [f"--separator={source.separator}"] * bool(source.separator)
    options += [f"--sheet={source.member}"] * bool(source.member)
    options += ["--quoted" if source.quoted else "--no-quoted"] * (source.quoted is not None)
    return shlex.join(
        ["onevec", "search", "a sentence", source.path[-1], f"--model={model}", *options]
    )
