import sys
import warnings

import pytest
import tiny

from onevec import AlphabetWarning, cli
from onevec.models.sentence_model import SentenceModel


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache") / "vectors"
    monkeypatch.setenv("ONEVEC_CACHE", str(folder))
    return folder


@pytest.fixture
def encoded(monkeypatch):
    """Every sentence that a model is given. Only those with 雨 are in unknown letters."""
    seen, encode = [], SentenceModel.encode

    def watched(self, sentences):
        seen.extend(sentences)
        if rows := [row for row, text in enumerate(sentences) if "雨" in text]:
            warnings.warn(AlphabetWarning(rows), stacklevel=1)
        with warnings.catch_warnings(action="ignore", category=AlphabetWarning):
            return encode(self, sentences)

    monkeypatch.setattr(SentenceModel, "encode", watched)
    return seen


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs `onevec` in this process, and gives its exit code, output and messages."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["onevec", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)  # main replaces it
    return run


@pytest.fixture
def model(tokenizer, tmp_path):
    """Saved in the folder `tiny`."""
    made = tiny.lively(tiny.model(tokenizer, "vlaro"))
    made.save(tmp_path / "tiny")
    return made
