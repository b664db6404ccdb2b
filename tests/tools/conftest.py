import sys
import warnings

import pytest
import tiny

from onevec import cli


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
