"""The files of `onevec train` as corpora."""

import re
import shlex
from pathlib import Path

from onevec.data import layouts
from onevec.data.sources import Source
from onevec.errors import OnevecError

TEXT, TARGET = "text", "target"  # stand in for the languages, which the user need not name
_ENGLISH = re.compile(r"en|eng|english", re.IGNORECASE)


def _table(path: Path, layout: layouts.Layout, languages: list[str], encoding: str) -> Source:
    return Source(
        format="table", path=[str(path)], languages=languages, encoding=encoding, **layout._asdict()
    )


def sentence_sources(files: list[Path], columns: list[str], encoding: str) -> list[Source]:
    sources = []
    for path in files:
        for column in columns or [""]:
            layout = layouts.text_layout(path, column or None, encoding)
            plain = Source(format="text", path=[str(path)], languages=[TEXT], encoding=encoding)
            sources.append(_table(path, layout, [TEXT], encoding) if layout else plain)
    return sources


def _sides(first: object) -> list[str]:
    """The second side is the target, unless the first is named as English."""
    return [TARGET, TEXT] if _ENGLISH.fullmatch(str(first)) else [TEXT, TARGET]


def pair_sources(files: list[Path], columns: list[str], encoding: str) -> list[Source]:
    if columns and len(columns) != 2:
        raise OnevecError("For pairs, give --column twice: the source, and then the target.")
    sources, plain = [], []
    for path in files:
        if columns:
            layout = layouts.chosen_layout(path, columns, encoding)
            sources.append(_table(path, layout, [TEXT, TARGET], encoding))
        elif layouts.is_table(path) or layouts.is_tabbed(path, encoding):
            layout = layouts.pair_layout(path, encoding)
            sources.append(_table(path, layout, _sides(layout.columns[0]), encoding))
        else:
            plain.append(path)
    if len(plain) % 2:
        raise OnevecError(
            f"{plain[-1]} has no partner. This recipe needs pairs: a table with two columns, or "
            "two files that are aligned by line. For unpaired text, use --recipe bivase."
        )
    for first, second in zip(plain[::2], plain[1::2], strict=True):
        paths, sides = [str(first), str(second)], _sides(first.suffix.removeprefix("."))
        sources.append(Source(format="moses", path=paths, languages=sides, encoding=encoding))
    return sources


def describe(source: Source) -> str:
    """What is read, with a pair's target last."""
    parts = [f"column {column}" for column in source.columns] or source.path
    ordered = parts[::-1] if source.languages[0] == TARGET else parts
    return (f"{source.path[0]}, " if source.columns else "") + " into ".join(ordered)


def search_command(source: Source, model: Path) -> str:
    """A command that tries a model on the text that it learnt from."""
    options = [f"--column={column}" for column in source.columns[-1:]]
    options += [f"--encoding={source.encoding}"] * (source.encoding != "utf-8-sig")
    return shlex.join(
        ["onevec", "search", "a sentence", source.path[-1], f"--model={model}", *options]
    )
