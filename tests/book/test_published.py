"""The published run, and what the README says of it."""

import re

import pandas as pd
import pytest

from onevec import OnevecError
from onevec.study import project
from onevec.study.record import published_record

COLUMNS = [
    ("stsb", "en", "spearman"),
    ("xquad", "es", "mrr"),
    ("tatoeba", "hu", "accuracy"),
    ("ntrex", "hu", "accuracy"),
    ("tense", "hu", "mcc"),
]
ROWS = {
    "The bundled model": "vlaro-pretrained",
    "V-LARO": "vlaro",
    "LARO": "laro",
    "BiVaSE": "bivase",
    "Character TF-IDF": "tfidf",
    "MiniLM": "minilm",
    "LaBSE": "labse",
}


@pytest.mark.parametrize(("label", "model"), ROWS.items())
def test_the_readmes_figures_are_the_published_scores(label, model):
    scores = pd.read_csv(project.RESULTS / "scores.csv").query("model == @model")
    scores = scores.query("protocol in ('frozen', 'zero-shot')")
    values = scores.set_index(["task", "language", "metric"])["value"]
    cells = (f"{values[column]:.3f}" if column in values.index else "–" for column in COLUMNS)
    row = " | ".join([label, *cells])
    assert f"| {row} |\n" in (project.ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("protocol", "words"), [("frozen-paper", "under that paper's"), ("frozen", "once its probe")]
)
def test_the_readmes_audit_figures_are_the_published_scores(protocol, words):
    scores = pd.read_csv(project.RESULTS / "scores.csv").query(
        "model == 'bert' and metric == 'mcc'"
    )
    values = scores.query("protocol == @protocol").set_index("task")["value"]
    readme = " ".join((project.ROOT / "README.md").read_text("utf-8").split())
    assert f"{values['acceptability']:.2f} and {values['sentiment']:.2f} {words}" in readme


@pytest.mark.parametrize("number", [3, 4, 5, 6])
def test_every_model_but_hubert_fills_the_papers_tables(number):
    table = pd.read_csv(project.RESULTS / f"tables/table-{number}.csv")
    rows = ["bivase", "vlaro", "untrained", "xlm-r", "mbert" if number % 2 else "bert"]
    rows += ["tfidf"] * (number < 5)
    filled = table.dropna(subset=["value", "ci_low", "ci_high"])
    assert filled.groupby("model").size()[rows].tolist() == [4] * len(rows)
    keys = ["model", "task", "language", "protocol", "value"]
    assert len(filled.merge(pd.read_csv(project.RESULTS / "scores.csv"), on=keys)) >= len(filled)


def test_each_entry_of_the_record_says_what_made_it():
    entries = published_record().entries
    assert len(entries) > 500 and len(list(project.RESULTS.rglob("*.*"))) < 100
    for entry in entries:
        assert re.match(r"[0-9a-f]{10}", entry["commit"]) and entry["function"]
        assert entry["inputs"] and entry["signature"] and entry["parts"]["library"]
        assert entry["hardware"] and entry["versions"]["torch"] and entry["seconds"] >= 0
        assert entry["weights"] or "model" not in entry["files"]


@pytest.fixture
def finished(published_run):
    """So that `executed` runs a chapter from the record."""
    return published_run


@pytest.mark.parametrize(
    ("stem", "declared", "value", "message"),
    [
        ("05_phase_3", "bivase_beta: Weight", 0.3, r"bivase-phase-3 \(changed: stage.loss"),
        ("09_laro", "laro_steps: Steps", 3000, r"laro \(changed: stage.optimisation.steps\)"),
        ("15_controls", "control_seeds: Positive", 11, r"untrained-small \(changed: seed\)"),
    ],
)
def test_changed_parameters_match_the_record_no_longer(executed, stem, declared, value, message):
    with pytest.raises(OnevecError, match=f"record lacks {message}"):
        executed(stem, (f"{declared} = None", f"{declared} = {value}"))
