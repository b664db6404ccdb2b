"""The published run, and what the README says of it."""

import pandas as pd
import pytest

from onevec.study import project, tables
from onevec.study.params import load_params
from onevec.study.steps import crosslingual, data, diagnosis, probes, searches, subjects
from onevec.study.store import Study

RETRIEVAL = [
    (task, language, "accuracy") for task in ("tatoeba", "ntrex") for language in ("hu", "es")
]
TENSE = [("tense", language, "mcc") for language in ("en", "hu")]
BENCHMARKS = [
    crosslingual.retrieval,
    crosslingual.wide_retrieval,
    crosslingual.xnli,
    crosslingual.xquad,
    crosslingual.stsb,
    probes.topic_transfer,
]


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


def laptop_steps(monkeypatch, folder, **changes):
    """Asks for the laptop profile's steps, none of which may need computing."""

    def refuse(self, step, *_):
        if not step.exists():  # it does, if it was asked for and reused before
            raise LookupError(f"No stored result matches {step.parent.name}.")

    monkeypatch.setattr(Study, "_ensure", refuse)
    given = {"profile": "laptop", "reuse_published": True, "output_dir": str(folder)}
    study = Study(load_params(given | changes))
    bivase, vlaro = tables.ours(study)
    for cell in data.cells(study):
        searches.measure(study, bivase, "finetuned", cell)
    for model in [bivase, vlaro, *tables.floors(study), *subjects.baselines(study)]:
        for cell in probes.cells_of(study, model):
            for protocol in ("frozen", "frozen-paper"):
                searches.measure(study, model, protocol, cell)
    for model in [vlaro, subjects.tfidf(study)]:
        for benchmark in BENCHMARKS:
            benchmark(study, model)
    diagnosis.cross_validated(study, study.params.diagnosed_task)
    return [how for _, how in study.seen.values()]


def test_the_laptop_parameters_match_the_stored_results(monkeypatch, tmp_path):
    assert set(laptop_steps(monkeypatch, tmp_path)) == {"reused", "bundled"}


@pytest.mark.parametrize(
    ("change", "step"),
    [({"bivase_beta": 0.3}, "bivase-phase-3"), ({"finetuned_trials": 7}, "bivase-finetuned")],
)
def test_changed_laptop_parameters_match_them_no_longer(monkeypatch, tmp_path, change, step):
    with pytest.raises(LookupError, match=step):
        laptop_steps(monkeypatch, tmp_path, **change)
