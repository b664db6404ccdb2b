"""The published run's numbers, as the book's templates ask for them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pandas as pd

from onevec.errors import OnevecError
from onevec.study import comparisons, measurements, project
from onevec.study.results import Result
from onevec.study.steps import controls, data, training
from onevec.study.store import Study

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
    def __init__(self, study: Study) -> None:
        self.study = study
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

    def results(self, name: str) -> list[Result]:
        folders = sorted((project.RESULTS / "steps" / name).glob("*"))
        if not folders:
            raise OnevecError(f"The published results lack {name}.")
        return [Result(folder) for folder in folders]

    def step(self, name: str, **inputs: Any) -> Result:
        found = [r for r in self.results(name) if r.record["inputs"] | inputs == r.record["inputs"]]
        if len(found) != 1:
            raise OnevecError(f"The published results have {len(found)} of {name} for {inputs}.")
        return found[0]

    def row(self, step: str, table: str, **wanted: Any) -> Figure:
        return Figure.of(self.step(step)[table], 2, **wanted)

    def trained(self, name: str) -> Result:
        if name == "bivase":
            return training.bivase(self.study)
        return training.translator(self.study, name)

    def tokens(self, name: str) -> int:
        """That one of the three models, or a variant, trained on."""
        recipe = getattr(training.settings(self.study, name).params, name.partition("-")[0])
        return int(recipe.steps * recipe.batch_tokens)

    def corpus(self, kind: str) -> Result:
        return data.corpus(self.study, kind)

    def best_laro(self) -> str:
        """By BLEU on Spanish Tatoeba."""
        names = training.translator_names(self.study, "laro")
        return max(names, key=lambda name: self.score(name, "tatoeba", "es", "bleu").value)

    def control(self, name: str) -> dict[str, float]:
        """Its dev figures, averaged over its seeds."""
        runs = controls.statistics(controls.runs(self.study, name))
        return {str(name): value for name, value in runs.mean(numeric_only=True).items()}

    def _by_seed(self, step: str) -> list[pd.DataFrame]:
        parts = defaultdict(list)
        for result in self.results(step):
            if "predictions" in result.record["tables"]:
                parts[result.record["seed"]].append(comparisons.predictions(result))
        return [pd.concat(parts[seed]) for seed in sorted(parts)]

    def lead(self, first: str, second: str) -> Lead:
        """Of two steps with predictions, such as `bivase-frozen` and `untrained-frozen`."""
        if (first, second) not in self._leads:
            effects = comparisons.paired(self._by_seed(first), self._by_seed(second))
            self._leads[first, second] = Lead(effects)
        return self._leads[first, second]

    def better_floor(self, task: str, language: str) -> str:
        return max(("untrained", "tfidf"), key=lambda name: self.mcc(name, task, language).value)
