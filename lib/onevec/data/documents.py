"""Running text, cut into sentences: TEI documents, and the passages of EXAMS."""

import json
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from onevec.data.readers import opened
from onevec.errors import OnevecError

PARAGRAPHS = ("p", "seg")  # ParlaMint cuts a speech into `seg`
EDITORIAL = ("note", "kinesic", "vocal", "incident", "gap")


def _sentences(paragraphs: Iterable[str], language: str) -> Iterator[str]:
    import sentencex

    for paragraph in paragraphs:
        yield from map(str.strip, sentencex.segment(language, " ".join(paragraph.split())))


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _own_text(element: ElementTree.Element) -> str:
    inner = (
        ("" if _tag(child) in EDITORIAL else _own_text(child)) + (child.tail or "")
        for child in element
    )
    return (element.text or "") + "".join(inner)


def _paragraphs(element: ElementTree.Element) -> Iterator[str]:
    for child in element:
        if _tag(child) in PARAGRAPHS:
            yield _own_text(child)
        elif _tag(child) not in EDITORIAL:
            yield from _paragraphs(child)


def read_tei(path: Path, language: str) -> Iterator[str]:
    """The body of a TEI document, or of each in a zip archive, without the editors' notes."""
    members = [""]
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if not Path(n).name.startswith(".")]
        members = sorted(name for name in names if name.lower().endswith(".xml"))
    for member in members:
        try:
            with opened(path, member) as file:
                bodies = ElementTree.parse(file).findall(".//{*}body")
        except ElementTree.ParseError as error:
            raise OnevecError(f"Cannot read {path / member} as TEI XML: {error}") from error
        for body in bodies:
            yield from _sentences(_paragraphs(body), language)


def read_exams(path: Path, language: str) -> Iterator[str]:
    """The Wikipedia passages beside the answers. A line with no full stop is an article's title."""
    with tarfile.open(path) as archive:
        for file in filter(None, map(archive.extractfile, archive)):
            choices = (each for row in file for each in json.loads(row)["question"]["choices"])
            lines = dict.fromkeys(line for each in choices for line in each["para"].splitlines())
            found = dict.fromkeys(_sentences(lines, language))
            yield from (sentence for sentence in found if sentence.endswith((".", "!", "?")))
