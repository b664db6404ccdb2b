"""The book's templates, and the facts that they draw from the published run."""

import re

import pytest

from onevec import OnevecError
from onevec.files import read_json
from onevec.places import MEASUREMENTS
from onevec.study import params, project
from onevec.study.notebooks import chapters
from onevec_book import book
from onevec_book.evidence import Evidence
from onevec_book.figures import Figure


@pytest.fixture
def published(published_book):
    given = params.read_params(project.RESULTS / "params.yaml") | {"published": True}
    return book.templates(params.resolve(given | {"output_dir": str(published_book)}))


def test_a_figure_prints_with_its_interval():
    assert str(Figure(0.021, -0.001, 0.05)) == "0.02\u00a0[−0.00,\u00a00.05]"
    assert Figure(-0.001, -0.05, 0.05).plain == "0.00"


@pytest.mark.parametrize("protocol", ["frozen", "frozen-paper", "finetuned"])
def test_a_paired_lead_is_the_difference_of_the_published_scores(published, protocol):
    facts = published.globals["f"]
    lead = facts.lead(f"bivase-{protocol}", f"untrained-{protocol}")
    assert lead.total == 8
    for cell in lead.sizes:
        first, second = (facts.mcc(name, *cell, protocol).value for name in ("bivase", "untrained"))
        assert lead.size(*cell).value == pytest.approx(first - second, abs=1e-5)


def test_every_verdict_stands_with_its_figures_in_the_rules_and_at_its_experiment(
    published, published_book
):
    evidence, source = published.globals["evidence"], published_book / "source"
    rules, findings = ((source / f"{name}.md").read_text("utf-8") for name in ("rules", "findings"))
    for name, rule in evidence.rules.items():
        cells = read_json(source / f"chapters/{rule.chapter}.ipynb")["cells"]
        prose = "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
        deciding, both = evidence.deciding(name), [evidence[name], evidence.second(name)]
        places = [(rules, f"(rule-{name})=", both), (prose, f"(evidence-{name})=", [deciding])]
        places += [(findings, f"(claim-{name})=", both)] * rule.featured
        for page, label, attempts in places:
            section = re.split(r"(?m)^#+ ", page.split(label)[1])[1]
            assert f"`{rule.says(evidence.verdict(name).word)}`" in section
            assert all(str(figure) in section for each in attempts for figure in each.values())
    words = [evidence.verdict(name).word for name in evidence.rules]
    readme = (project.BOOK.parent / "README.md").read_text("utf-8")
    assert f"{words.count('undecided')} of the {len(words)} claims are undecided" in readme


def test_a_verdict_follows_the_published_scores(published, monkeypatch):
    facts = published.globals["f"]
    assert Evidence(facts).verdict("frozen-baselines").word == "not held"
    guessing = facts.scores.assign(value=0.0, ci_low=-0.05, ci_high=0.05)
    monkeypatch.setattr(facts, "scores", guessing)
    assert Evidence(facts).verdict("frozen-baselines").word == "held"


def test_a_verdict_that_laros_second_seed_would_change_is_named(published, monkeypatch):
    facts = published.globals["f"]
    assert Evidence(facts).changed_by_laro_again() == []
    worse = facts.scores.copy()
    worse.loc[worse["model"] == "laro-again", ["value", "ci_low", "ci_high"]] = 0.0
    monkeypatch.setattr(facts, "scores", worse)
    assert Evidence(facts).changed_by_laro_again() == ["translates"]


def test_labse_passes_the_cosine_rule(published):
    separation = published.globals["evidence"].cosine_separation("labse")
    assert published.globals["rules"]["cosine"].held.is_passed_by(separation)


def test_every_chapter_has_a_closing(published):
    closings = {name for name in published.list_templates() if name.startswith("closings/")}
    assert closings == {f"closings/{path.stem.partition('_')[2]}.md" for path in chapters()}


def test_prose_that_the_results_contradict_stops_the_build(published, monkeypatch):
    facts = published.globals["f"]
    guessing = facts.scores.assign(value=0.0, ci_low=-0.05, ci_high=0.05)
    monkeypatch.setattr(facts, "scores", guessing)
    with pytest.raises(OnevecError, match='no longer say "Frozen BERT'):
        published.get_template("intro.md").render()


def test_another_runs_book_draws_nothing_from_the_published_run():
    own = book.templates(params.resolve({"profile": "sample"}))
    assert "f" not in own.globals
    for name in ("intro.md", "findings.md"):
        assert "`sample` profile" in own.get_template(name).render()


@pytest.mark.parametrize("model", ["bivase", "laro", "vlaro"])
def test_a_models_tokens_are_its_whole_budget(published, model):
    values = published.globals["params"]
    budget = values[f"{model}_steps"] * values[f"{model}_batch_tokens"]
    assert published.globals["f"].tokens(model) == budget


def test_the_cost_page_has_the_recorded_measurements_in_every_book(published_book):
    page = book.templates(params.resolve({})).get_template("cost.md").render()
    assert (published_book / "source/guide/cost.md").read_text("utf-8") == page + "\n"
    speed, race, corpora, sizes = (
        read_json(MEASUREMENTS / f"{name}.json")
        for name in ("speed", "convergence", "corpora", "models")
    )
    fast, plain = speed["train_tokens_per_second"], speed["train_plain_tokens_per_second"]
    small, *_, large = (row["train_tokens_per_second"] for row in corpora["corpora"])
    assert f"| {fast:,.0f} | {plain:,.0f} | {speed['train_speedup']:.2f} |\n" in page
    assert f"Muon is {race['convergence_speedup']:.1f} times as fast" in page
    assert f"| Training tokens per second | {small:,.0f} | {large:,.0f} | – |\n" in page
    assert sizes["models"]
    for row in sizes["models"]:
        cells = f"{row['parameters'] / 1e6:.1f}M | {row['memory_gb']:.1f}"
        assert f"| `{row['model']}` | {cells} | {row['tokens_per_second']:,.0f} |\n" in page
    assert all(report["hardware"] in page for report in (speed, race, corpora, sizes))
    assert not re.search(r"\{[{%]|\b(nan|None)\b", page)
    built = (published_book / "html/guide/cost.html").read_text("utf-8")
    assert re.search(rf"<td[^>]*><p>{fast:,.0f}</p></td>", built)
