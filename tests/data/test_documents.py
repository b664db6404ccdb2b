import json
import tarfile
import zipfile

import pytest

from onevec import OnevecError
from onevec.data.documents import read_exams, read_tei


def tei(body, namespace='xmlns="http://www.tei-c.org/ns/1.0"'):
    header = "<teiHeader><p>Header.</p></teiHeader>"
    return f"<TEI {namespace}>{header}<text><body>{body}</body></text></TEI>"


@pytest.mark.parametrize("namespace", ['xmlns="http://www.tei-c.org/ns/1.0"', ""])
def test_a_novel_gives_its_body_without_notes(write, namespace):
    body = """<div><p>It was <hi>very</hi>
    dark.<note>A note.</note> Nobody came.</p><note><p>Another.</p></note></div>"""
    path = write("a.xml", tei(body, namespace))
    assert list(read_tei(path, "en")) == ["It was very dark.", "Nobody came."]


def test_an_archive_of_speeches_gives_what_was_said(tmp_path):
    speech = "<u><note>CHAIR:</note><seg>{} <kinesic><desc>Applause.</desc></kinesic>Sit.</seg></u>"
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("days/2.XML", tei(speech.format("Second day.")))
        archive.writestr("days/1.xml", tei(speech.format("First day.")))
        archive.writestr("__MACOSX/days/._1.xml", "\0")
        archive.writestr("days/readme.txt", "No speech.")
    found = list(read_tei(tmp_path / "all.zip", "en"))
    assert found == ["First day.", "Sit.", "Second day.", "Sit."]


def test_a_broken_document_is_named(tmp_path, write):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("1.xml", "<TEI>")
    with pytest.raises(OnevecError, match=r"all.zip.1\.xml as TEI XML"):
        list(read_tei(tmp_path / "all.zip", "en"))
    with pytest.raises(OnevecError, match=r"Cannot read .*absent\.xml"):
        list(read_tei(tmp_path / "absent.xml", "en"))


def test_exams_gives_each_sentence_once_and_no_title(tmp_path, write):
    passages = ["Lobster\n\nIt has claws. It lives long.", "It lives long. Does it swim?"]
    row = {"question": {"stem": "Which?", "choices": [{"para": text} for text in passages]}}
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(write("a.jsonl", json.dumps(row) + "\n"), "a.jsonl")
    found = list(read_exams(tmp_path / "a.tar.gz", "en"))
    assert found == ["It has claws.", "It lives long.", "Does it swim?"]
