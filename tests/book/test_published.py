"""The published run, and what the README says of it."""

import re

import pandas as pd
import pytest
from chapters import edit

from onevec import OnevecError
from onevec.study import chapter, params, project
from onevec.study.chapter import result
from onevec.study.record import published_record

RETRIEVAL = [
    (task, language, "accuracy") for task in ("tatoeba", "ntrex") for language in ("hu", "es")
]
MEANING = [
    ("stsb", "en", "spearman"),
    ("stsb", "en-es", "spearman"),
    ("xquad", "en", "mrr"),
    ("xquad", "es", "mrr"),
    ("sib200", "en", "accuracy"),
]
TENSE = [("tense", language, "mcc") for language in ("en", "hu")]
IN_BOTH = {
    "The bundled model": "vlaro-pretrained",
    "V-LARO": "vlaro",
    "Character TF-IDF": "tfidf",
    "MiniLM": "minilm",
    "LaBSE": "labse",
}


@pytest.mark.parametrize(
    ("label", "model", "columns"),
    [
        *[(*row, columns) for row in IN_BOTH.items() for columns in (MEANING, RETRIEVAL)],
        ("LARO from scratch", "laro", RETRIEVAL),
        ("LARO from distilroberta", "laro-intact-5e-05", RETRIEVAL),
        ("V-LARO", "vlaro", TENSE),
        ("BiVaSE", "bivase", TENSE),
        ("The same encoder, untrained", "untrained", TENSE),
        ("Character TF-IDF", "tfidf", TENSE),
        ("XLM-R", "xlm-r", TENSE),
    ],
)
def test_the_readmes_figures_are_the_published_scores(label, model, columns):
    scores = pd.read_csv(project.RESULTS / "scores.csv").query("model == @model")
    scores = scores.query("protocol in ('frozen', 'zero-shot')")
    values = scores.set_index(["task", "language", "metric"])["value"]
    cells = (f"{values[column]:.3f}" if column in values.index else "–" for column in columns)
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


def open_published(**changes):
    given = params.read_params(project.RESULTS / "params.yaml")
    assert given == {"profile": "laptop"}
    chapter.open_run(params.resolve(given | {"published": True} | changes))


def test_each_entry_of_the_record_says_what_made_it():
    entries = published_record().entries
    assert len(entries) > 500 and len(list(project.RESULTS.rglob("*.*"))) < 100
    for entry in entries:
        assert re.match(r"[0-9a-f]{10}", entry["commit"]) and entry["inputs"]["code"]
        assert entry["hardware"] and entry["versions"]["torch"] and entry["seconds"] >= 0
        assert entry["weights"] or "model" not in entry["files"]


@pytest.mark.parametrize(
    ("change", "asked", "message"),
    [
        ({"bivase_beta": 0.3}, "bivase", r"bivase-phase-3 \(changed: stage.loss"),
        ({"laro_steps": 3000}, "laro", r"laro \(changed: stage.optimisation.steps\)"),
        ({"control_seeds": 11}, "small_vae", r"untrained-small \(changed: seed\)"),
    ],
)
def test_changed_parameters_match_the_record_no_longer(change, asked, message):
    open_published(**change)
    with pytest.raises(OnevecError, match=f"record lacks {message}"):
        result(asked)


def test_an_edited_function_matches_it_no_longer(own_notebooks):
    edit("03_phase_1", "    model = SentenceModel.load(start.model)\n", "    model = None\n")
    open_published()
    with pytest.raises(OnevecError, match=r"lacks bivase-phase-1 \(changed: code\)"):
        result("bivase")
