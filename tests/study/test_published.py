"""The published run, and what the README says of it."""

import re

import pandas as pd
import pytest

from onevec import OnevecError
from onevec.study import bundle, project, tables
from onevec.study.params import load_params, read_params
from onevec.study.steps import controls, crosslingual, probes, searches, subjects, training
from onevec.study.store import Study

STOCK, INTACT = "laro-distilroberta", "laro-distilroberta-intact"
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
        ("LARO from distilroberta", INTACT, RETRIEVAL),
        ("MiniLM", "minilm", RETRIEVAL),
        ("LaBSE", "labse", RETRIEVAL),
        ("Character TF-IDF", "tfidf", RETRIEVAL),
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


def test_the_model_cards_comparison_is_the_published_one():
    scores = pd.read_csv(project.RESULTS / "scores.csv").query("metric == 'accuracy'")
    values = scores.query("protocol == 'zero-shot'").set_index(["model", "task", "language"])
    rows = re.findall(r"\| (Tatoeba|NTREX), (\w+) \| (.+) \|", bundle.CARD.read_text("utf-8"))
    assert len(rows) == 10
    for task, language, figures in rows:
        cell = task.lower(), language.replace("mean", "seen")
        wanted = [f"{values['value'][model, *cell]:.3f}" for model in ("vlaro", "minilm", "labse")]
        assert figures.split()[:6:2] == wanted


@pytest.mark.parametrize("number", [3, 4, 5, 6])
def test_every_model_but_hubert_fills_the_papers_tables(number):
    table = pd.read_csv(project.RESULTS / f"tables/table-{number}.csv")
    rows = ["bivase", "vlaro", "untrained", "xlm-r", "mbert" if number % 2 else "bert"]
    rows += ["tfidf"] * (number < 5)
    filled = table.dropna(subset=["value", "ci_low", "ci_high"])
    assert filled.groupby("model").size()[rows].tolist() == [4] * len(rows)
    keys = ["model", "task", "language", "protocol", "value"]
    assert len(filled.merge(pd.read_csv(project.RESULTS / "scores.csv"), on=keys)) >= len(filled)


def ask_for_the_costly_steps(**changes):
    """The test that builds the published book asks for all the others."""
    given = read_params(project.RESULTS / "params.yaml")
    assert given == {"profile": "laptop"}
    study = Study(load_params(given | {"published": True} | changes))
    for protocol, language in tables.PAPER_TABLES:
        for model in [*tables.ours(study), *tables.floors(study), *subjects.baselines(study)]:
            for cell in (cell for cell in probes.cells_of(study, model) if cell[1] == language):
                searches.measure(study, model, protocol, cell)
    for model in subjects.translators(study, "laro"):
        crosslingual.translation(study, model)
    for model in subjects.benchmarked(study):
        for benchmark in BENCHMARKS:
            benchmark(study, model)
    training.ablation(study)
    for run in controls.runs(study, "bivase-small"):
        run.probed()
    return [how for _, how in study.seen.values()]


def test_the_laptop_parameters_match_the_published_results():
    assert set(ask_for_the_costly_steps()) == {"published", "bundled"}


@pytest.mark.parametrize(
    ("left_out", "variants"), [([], [STOCK, INTACT]), ([STOCK, "vlaro"], [INTACT])]
)
def test_only_a_named_variant_is_left_out_of_the_benchmarks(left_out, variants):
    study = Study(load_params({"profile": "laptop", "published": True, "unbenchmarked": left_out}))
    names = [model.name for model in subjects.benchmarked(study)]
    assert names == ["laro", *variants, "vlaro", "labse", "minilm"]


def test_a_variant_translates_its_own_number_of_sentences():
    study = Study(load_params({"profile": "laptop", "published": True}))
    results = [crosslingual.translation(study, m) for m in subjects.translators(study, "laro")]
    assert [result["scores"]["n"].max() for result in results] == [1000, 200, 200]


@pytest.mark.parametrize(
    ("change", "step"),
    [
        ({"bivase_beta": 0.3}, "bivase-phase-3"),
        ({"finetuned_trials": 7}, "bivase-finetuned"),
        ({"laro_steps": 3000}, "laro"),
        ({"baseline_epochs": {"tense": 2}}, "(m?bert|xlm-r)-finetuned"),
        ({"vlaro_ablation_steps": 100}, "vlaro-"),
        ({"control_seeds": 4}, "control-"),
    ],
)
def test_changed_laptop_parameters_match_them_no_longer(change, step):
    with pytest.raises(OnevecError, match=f"results lack {step}"):
        ask_for_the_costly_steps(**change)
