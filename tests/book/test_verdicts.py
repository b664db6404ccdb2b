"""The rules, and the function that applies them."""

import numpy as np
import pytest
from pydantic import ValidationError

from onevec_book.evidence import MEASURES, SECOND_MEASURES
from onevec_book.figures import Figure, weighted_sum
from onevec_book.verdicts import Bar, read_rules, verdict

WRITTEN = read_rules()
RULES = {name: rule.model_copy(update={"doubt": ""}) for name, rule in WRITTEN.items()}
each_rule = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)


def past(bar, seeds):
    """A score whose whole interval is on the bar's side."""
    value = bar.below - 1 if bar.above is None else bar.above + 1
    return Figure(value, value - 0.5, value + 0.5, seeds=seeds)


@each_rule
def test_scores_flip_each_verdict(rule):
    good, bad = past(rule.held, rule.seeds), past(rule.not_held, rule.seeds)
    wide = Figure(good.value, -99, 99, seeds=rule.seeds)
    for word, figures in [
        ("held", [good, good]),
        ("not held", [bad]),
        ("not held", [good, wide, bad]),
        ("undecided", [wide]),
        ("undecided", [good, wide]),
        ("not run", []),
    ]:
        assert verdict(rule, {str(n): f for n, f in enumerate(figures)}).word == word


@each_rule
def test_too_few_seeds_decide_nothing(rule):
    for bar in (rule.held, rule.not_held):
        found = verdict(rule, {"a": past(bar, rule.seeds), "b": past(bar, rule.seeds - 1)})
        assert found.word == "undecided" and f"asks for {rule.seeds} seeds" in found.reason


@each_rule
def test_only_a_planned_second_attempt_counts_and_it_overturns_no_decision(rule):
    seeds = max(rule.seeds, rule.second_attempt.seeds if rule.second_attempt else 0)
    wide = {"a": Figure(0, -99, 99, seeds=seeds)}
    decided = {"held": {"a": past(rule.held, seeds)}, "not held": {"a": past(rule.not_held, seeds)}}
    for word, figures in decided.items():
        assert verdict(rule, wide, figures).word == (word if rule.second_attempt else "undecided")
        for second in [wide, *decided.values()]:
            assert verdict(rule, figures, second).word == word
    assert verdict(rule, wide, wide).word == "undecided"


def test_a_second_attempt_needs_its_own_number_of_seeds():
    rule = RULES["annealing"]
    found = verdict(rule, {"a": Figure(1, 0, 2, seeds=3)}, {"a": past(rule.held, 7)})
    assert found == ("undecided", "The rule asks for 8 seeds, and it had 7.")


@pytest.mark.parametrize(
    ("low", "high", "word"),
    [
        (0.001, 0.03, "held"),
        (0.001, 0.01, "negligible"),
        (0.0, 0.019, "not held"),
        (-0.05, -0.01, "not held"),
        (0.0, 0.02, "undecided"),
    ],
)
def test_a_lead_is_judged_by_its_interval(low, high, word):
    lead = Figure((low + high) / 2, low, high, seeds=10)
    assert verdict(RULES["regularisation"], {"lead": lead}).word == word


def test_a_doubt_can_only_make_a_verdict_undecided():
    rule = WRITTEN["shifted"]
    for bar in (rule.held, rule.not_held):
        assert verdict(rule, {"a": past(bar, 1)}) == ("undecided", rule.doubt)


def test_only_what_an_author_asserts_is_held_or_not():
    assert RULES["leak"].says("not held") == "not held"
    assert {RULES[name].says("not held") for name in ("search", "ladder")} == {"not found"}
    assert sum(rule.featured for rule in RULES.values()) <= 15


def test_an_undecided_verdict_names_what_is_open():
    figures = {"English": Figure(0.1, 0.05, 0.2, seeds=10), "Hungarian": Figure(0, -1, 1, seeds=10)}
    reason = verdict(RULES["tense"], figures).reason
    assert reason == "The interval is neither wholly above 0 nor wholly below 0.02: Hungarian."


def test_no_measure_lacks_a_rule_and_no_bar_has_two_sides():
    assert set(MEASURES) <= set(RULES)
    assert set(SECOND_MEASURES) == {id for id, rule in RULES.items() if rule.second_attempt}
    with pytest.raises(ValidationError, match="either `above` or `below`"):
        Bar(above=0, below=1)


def test_independent_errors_add_in_quadrature():
    found = weighted_sum((1, Figure(10, 7, 15)), (-2, Figure(1, -5, 3)))
    np.testing.assert_allclose([found.value, found.low, found.high], [8, 8 - 5, 8 + 13])
