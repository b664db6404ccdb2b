"""The published run's numbers, as the book's templates ask for them."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from onevec.errors import OnevecError
from onevec.evaluation.scores import effects
from onevec.study import chapter, measurements, project
from onevec.study.record import published_record
from onevec.study.results import Result

# Of eight 95% intervals, one leaves out zero by luck in a third of all runs.
MIN_AGREEING = 2


@dataclass(frozen=True)
class Figure:
    """A score, which prints with its interval."""

    value: float
    low: float
    high: float
    digits: int = 2

    @classmethod
    def of(cls, rows: pd.DataFrame, digits: int = 2, **wanted: Any) -> "Figure":
        for column, value in wanted.items():
            rows = rows[rows[column] == value]
        if len(rows) != 1:
            raise OnevecError(f"The published results have {len(rows)} scores for {wanted}.")
        value, low, high = rows.iloc[0][["value", "ci_low", "ci_high"]]
        return cls(float(value), float(low), float(high), digits)

    def _print(self, number: float) -> str:
        return f"{number:.{self.digits}f}".replace("-", "−")

    @property
    def plain(self) -> str:
        return self._print(self.value)

    def __str__(self) -> str:
        return f"{self.plain}\u00a0[{self._print(self.low)},\u00a0{self._print(self.high)}]"


class Lead:
    """One model's paired lead over another on each task."""

    def __init__(self, effects: pd.DataFrame) -> None:
        self.effects, self.total = effects, len(effects)
        self.ahead, self.behind = (
            int((effects["verdict"] == v).sum()) for v in ("higher", "lower")
        )
        self.is_better = self.ahead >= MIN_AGREEING and not self.behind
        self.is_worse = self.behind >= MIN_AGREEING and not self.ahead

    def on(self, task: str) -> "Lead":
        return Lead(self.effects[self.effects["task"] == task])

    def size(self, task: str, language: str) -> Figure:
        return Figure.of(self.effects, 3, task=task, language=language)

    def __str__(self) -> str:
        if not (self.ahead or self.behind):
            return f"neither ahead nor behind in any of {self.total} comparisons"
        ahead, behind = self.ahead or "none", self.behind or "none"
        return f"ahead in {ahead} of {self.total} comparisons and behind in {behind}"


class Facts:
    def __init__(self, resolved: dict[str, Any]) -> None:
        self.record = published_record()
        chapter.open_run(resolved)
        self.variants = self.handed_on("variants")
        self.scores = pd.read_csv(project.RESULTS / "scores.csv")
        self._leads: dict[tuple[str, str], Lead] = {}

    def mcc(self, model: str, task: str, language: str, protocol: str = "frozen") -> Figure:
        return self.score(model, task, language, "mcc", protocol)

    def score(
        self,
        model: str,
        task: str,
        language: str,
        metric: str = "accuracy",
        protocol: str = "zero-shot",
    ) -> Figure:
        wanted = {"model": model, "task": task, "language": language, "protocol": protocol}
        digits = 1 if metric in ("bleu", "chrf") else 2
        return Figure.of(self.scores, digits, metric=metric, **wanted)

    def paper(self, model: str, task: str, language: str, protocol: str = "frozen-paper") -> float:
        printed = measurements.papers().set_index(["model", "task", "language", "protocol"])
        return float(printed["value"].to_dict()[model, task, language, protocol])

    def handed_on(self, name: str, **changes: Any) -> Any:
        """By a chapter, which reads it from the record."""
        return chapter.result(name, **changes)

    def results(self, name: str) -> list[Result]:
        if not (found := {result.key: result for result in self.record.named(name)}):
            raise OnevecError(f"The published record lacks {name}.")
        return list(found.values())

    def step(self, name: str, **inputs: Any) -> Result:
        found = [r for r in self.results(name) if r.entry["inputs"] | inputs == r.entry["inputs"]]
        if len(found) != 1:
            raise OnevecError(f"The published record has {len(found)} of {name} for {inputs}.")
        return found[0]

    def row(self, name: str, table: str, **wanted: Any) -> Figure:
        return Figure.of(pd.concat(result[table] for result in self.results(name)), 2, **wanted)

    def trained(self, name: str) -> Result:
        return self.handed_on(name).result if name in ("bivase", "vlaro") else self.step(name)

    def tokens(self, name: str) -> int:
        """That a model trained on, in all its phases."""
        phases = [self.handed_on(f"phase_{n}") for n in (1, 2, 3, 4)] if name == "bivase" else []
        return sum(stage["tokens"] for stage in phases or [self.trained(name)])

    def best_laro(self) -> str:
        """By the last dev cross-entropy among the LAROs that share its dev set and tokenizer."""
        names = [name for name in self.variants if name.startswith("laro-")]
        models = [self.handed_on("laro"), *map(self.handed_on("laro_variant"), names)]
        tokens = {
            model.name: self.handed_on("laro_tokens", **self.variants.get(model.name, {})).key
            for model in models
        }
        losses = {
            model.name: model.result["history"].query("split == 'dev'")["reconstruction"].iloc[-1]
            for model in models
            if tokens[model.name] == tokens[models[0].name]
        }
        return min(losses, key=losses.__getitem__)

    def control(self, name: str) -> dict[str, float]:
        """Its dev values, averaged over its seeds."""
        runs = self.handed_on("collapse").groupby("model").get_group(name)
        return {str(name): value for name, value in runs.mean(numeric_only=True).items()}

    def lead(self, first: str, second: str) -> Lead:
        """Of two names with predictions, such as `bivase-frozen` and `untrained-frozen`."""
        if (first, second) not in self._leads:
            sides = ([r for r in self.results(n) if "predictions" in r] for n in (first, second))
            self._leads[first, second] = Lead(effects(*sides))
        return self._leads[first, second]

    def better_floor(self, task: str, language: str) -> str:
        return max(("untrained", "tfidf"), key=lambda name: self.mcc(name, task, language).value)
