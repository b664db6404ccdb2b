"""The published run, and what the README says of it."""

import pandas as pd
import pytest

from onevec.study import project

RETRIEVAL = [
    (task, language, "accuracy") for task in ("tatoeba", "ntrex") for language in ("hu", "es")
]
TENSE = [("tense", language, "mcc") for language in ("en", "hu")]


@pytest.mark.parametrize(
    ("label", "model", "columns"),
    [
        ("V-LARO", "vlaro", RETRIEVAL),
        ("LARO from scratch", "laro", RETRIEVAL),
        ("LARO with mean pooling", "laro-mean", RETRIEVAL),
        ("Character TF-IDF", "tfidf", RETRIEVAL),
        ("V-LARO", "vlaro", TENSE),
        ("BiVaSE", "bivase", TENSE),
        ("The same encoder, untrained", "untrained", TENSE),
        ("Character TF-IDF", "tfidf", TENSE),
    ],
)
def test_the_readmes_figures_are_the_published_scores(label, model, columns):
    scores = pd.read_csv(project.RESULTS / "scores.csv").query("model == @model")
    scores = scores.query("protocol in ('frozen', 'zero-shot')")
    values = scores.set_index(["task", "language", "metric"])["value"]
    row = " | ".join([label, *(f"{values[column]:.3f}" for column in columns)])
    assert f"| {row} |\n" in (project.ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize("number", [3, 4, 5, 6])
def test_our_models_and_the_floors_fill_the_papers_tables(number):
    table = pd.read_csv(project.RESULTS / f"tables/table-{number}.csv")
    rows = ["bivase", "vlaro", "untrained"] + ["tfidf"] * (number < 5)
    filled = table.dropna(subset=["value", "ci_low", "ci_high"])
    assert filled.groupby("model").size()[rows].tolist() == [4] * len(rows)
    keys = ["model", "task", "language", "protocol", "value"]
    assert len(filled.merge(pd.read_csv(project.RESULTS / "scores.csv"), on=keys)) >= len(filled)
