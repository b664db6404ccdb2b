"""What the README says of the published run."""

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
        ("BiVaSE", "bivase", TENSE),
        ("The same encoder, untrained", "untrained", TENSE),
        ("Character TF-IDF", "tfidf", TENSE),
    ],
)
def test_the_readmes_figures_are_the_published_scores(label, model, columns):
    scores = pd.read_csv(project.RESULTS / "scores.csv").query("model == @model")
    values = scores.groupby(["task", "language", "metric"])["value"].first()
    row = " | ".join([label, *(f"{values[column]:.3f}" for column in columns)])
    assert f"| {row} |\n" in (project.ROOT / "README.md").read_text("utf-8")
