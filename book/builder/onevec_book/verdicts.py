"""The rules of `book/rules.yaml`, and the one function that turns evidence into a verdict."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

import yaml
from pydantic import BaseModel, ConfigDict, model_validator

from onevec.study import project
from onevec_book.figures import Figure

Figures = Mapping[str, Figure]


class Bar(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _one_side(self) -> Self:
        if (self.above is None) == (self.below is None):
            raise ValueError("give either `above` or `below`")
        return self

    def is_passed_by(self, figure: Figure) -> bool:
        return figure.high < self.below if self.above is None else figure.low > self.above

    def __str__(self) -> str:
        ((side, level),) = self.model_dump(exclude_none=True).items()
        return f"{side} {level:g}".replace("-", "−")


class SecondAttempt(BaseModel):
    """New runs for a claim that its first ones left undecided. The thresholds stay."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    change: str
    seeds: int
    seen: str


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str
    group: Literal["asserted", "background", "ours"]
    claim: str
    source: str = ""
    chapter: str
    section: str  # the heading under which its experiment is
    featured: bool = False
    measure: str
    seeds: int
    held: Bar
    not_held: Bar
    seen: str = ""
    scores_known: bool = False
    second_attempt: SecondAttempt | None = None
    doubt: str = ""

    def says(self, word: str) -> str:
        """Only what an author asserts can be held, or not held."""
        return word if self.group == "asserted" else word.replace("held", "found")


class Verdict(NamedTuple):
    word: Literal["held", "not held", "negligible", "undecided", "not run"]
    reason: str = ""  # why it is undecided


def read_rules() -> dict[str, Rule]:
    groups = yaml.safe_load((project.BOOK / "rules.yaml").read_text("utf-8"))
    return {row["id"]: Rule(group=name, **row) for name, rows in groups.items() for row in rows}


def verdict(rule: Rule, first: Figures, second: Figures | None = None) -> Verdict:
    """A second attempt counts only if the rule plans one, and the first was undecided."""
    found = _judged(rule, first, rule.seeds)
    if found.word == "undecided" and rule.second_attempt and second:
        found = _judged(rule, second, rule.second_attempt.seeds)
    return Verdict("undecided", rule.doubt) if rule.doubt and first else found


def _judged(rule: Rule, evidence: Figures, asked: int) -> Verdict:
    if not evidence:
        return Verdict("not run")
    if (seeds := min(figure.seeds for figure in evidence.values())) < asked:
        return Verdict("undecided", f"The rule asks for {asked} seeds, and it had {seeds}.")
    short = [name for name, figure in evidence.items() if not rule.held.is_passed_by(figure)]
    if not short:
        both = any(rule.not_held.is_passed_by(figure) for figure in evidence.values())
        return Verdict("negligible" if both else "held")
    if any(rule.not_held.is_passed_by(evidence[name]) for name in short):
        return Verdict("not held")
    bars = f"neither wholly {rule.held} nor wholly {rule.not_held}"
    which = f": {'; '.join(short)}" if len(evidence) > 1 else ""
    return Verdict("undecided", f"The interval is {bars}{which}.")
