"""The book's templates, and the facts that they draw from the published run."""

import re

import pandas as pd
import pytest

from onevec import OnevecError
from onevec.evaluation.models import Trained
from onevec.study import params, project
from onevec.study.execution import chapters
from onevec_book import book
from onevec_book.facts import Figure, Lead


@pytest.fixture
def published():
    given = params.read_params(project.RESULTS / "params.yaml") | {"published": True}
    return book.templates(params.resolve(given))


def test_a_figure_prints_with_its_interval():
    assert str(Figure(0.021, -0.001, 0.05)) == "0.02\u00a0[−0.00,\u00a00.05]"


@pytest.mark.parametrize(
    ("verdicts", "better", "worse"),
    [
        ("higher higher unclear", True, False),
        ("higher unclear unclear", False, False),
        ("higher higher lower", False, False),
        ("lower lower unclear", False, True),
    ],
)
def test_a_lead_needs_two_tasks_that_agree_and_none_against(verdicts, better, worse):
    lead = Lead(pd.DataFrame({"verdict": verdicts.split()}))
    assert (lead.is_better, lead.is_worse) == (better, worse)


@pytest.mark.parametrize("protocol", ["frozen", "frozen-paper", "finetuned"])
def test_a_paired_lead_is_the_difference_of_the_published_scores(published, protocol):
    facts = published.globals["f"]
    lead = facts.lead(f"bivase-{protocol}", f"untrained-{protocol}")
    assert lead.total == 8
    for cell in lead.effects[["task", "language"]].to_numpy():
        first, second = (facts.mcc(name, *cell, protocol).value for name in ("bivase", "untrained"))
        assert lead.size(*cell).value == pytest.approx(first - second, abs=1e-5)


def test_every_claim_has_a_verdict_and_a_chapter(published):
    claims = published.get_template("findings.md").render().split("\n### ")[1:]
    assert len(claims) > 10
    for claim in claims:
        assert re.search(r"`(held|did not hold|cannot be told)`.*\(chapters/\w+", claim, re.S)


def test_every_chapter_has_a_closing(published):
    assert list(published.get_template("closings.md").blocks) == [
        p.stem.partition("_")[2] for p in chapters()
    ]


def test_prose_that_the_results_contradict_stops_the_build(published, monkeypatch):
    facts = published.globals["f"]
    rows = ["vlaro-ranking-only", "vlaro-translation-only"]
    swapped = facts.scores.replace({"model": dict(zip(rows, reversed(rows), strict=True))})
    monkeypatch.setattr(facts, "scores", swapped)
    with pytest.raises(OnevecError, match="no longer say 'Ranking aligns"):
        published.get_template("intro.md").render()


def test_another_runs_book_draws_nothing_from_the_published_run():
    own = book.templates(params.resolve({"profile": "sample"}))
    assert "f" not in own.globals
    for name in ("intro.md", "findings.md"):
        assert "`sample` profile" in own.get_template(name).render()


def test_the_best_laro_is_chosen_on_dev_data_among_models_that_share_it(published, monkeypatch):
    facts = published.globals["f"]
    asked, losses = facts.handed_on, {"laro-worse": 999, "laro-other-tokens": 1}

    def variant(name):
        return Trained(
            name, {"history": pd.DataFrame({"split": ["dev"], "reconstruction": losses[name]})}
        )

    def handed_on(name, **changes):
        return variant if name == "laro_variant" else asked(name, **changes)

    monkeypatch.setattr(facts, "handed_on", handed_on)
    monkeypatch.setattr(facts, "scores", None)  # the test scores
    facts.variants = {"laro-worse": {}, "laro-other-tokens": facts.variants["laro-distilroberta"]}
    assert facts.best_laro() == "laro"
    facts.variants["laro-better"], losses["laro-better"] = {}, 2
    assert facts.best_laro() == "laro-better"


@pytest.mark.parametrize("model", ["bivase", "laro", "vlaro"])
def test_a_models_tokens_are_its_whole_budget(published, model):
    values = published.globals["params"]
    budget = values[f"{model}_steps"] * values[f"{model}_batch_tokens"]
    assert published.globals["f"].tokens(model) == budget
