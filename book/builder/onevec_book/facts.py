"""The published run's numbers, as the book's templates ask for them."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from onevec.errors import OnevecError
from onevec.evaluation.comparisons import Test, leads, mean_estimate
from onevec.evaluation.scores import predictions
from onevec.study import measurements, project, run
from onevec.study.record import published_record
from onevec.study.results import Result
from onevec_book.figures import Figure, Lead


class Facts:
    def __init__(self, resolved: dict[str, Any]) -> None:
        self.record = published_record()
        run.open_run(resolved)
        self.scores = pd.read_csv(project.RESULTS / "scores.csv")
        self._saved: dict[str, Any] = {}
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

    def saved(self, name: str) -> Any:
        """By a chapter, which has read it from the record."""
        if name not in self._saved:
            self._saved[name] = run.load(name)
        return self._saved[name]

    def corrections(self) -> dict[str, Result]:
        """Of each model that has read pairs."""
        names = (
            entry["step"].removesuffix("-corrections")
            for entry in self.record.entries
            if entry["step"].endswith("-corrections")
        )
        return {name: self.step(f"{name}-corrections") for name in names if name != "bivase"}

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
        return self.saved("phase_4").trained if name == "bivase" else self.step(name)

    def tokens(self, name: str) -> int:
        """That a model trained on, in all its phases."""
        phases = [each.trained for each in self.saved("phase_4").lineage().values()] * (
            name == "bivase"
        )
        return sum(stage["tokens"] for stage in phases or [self.trained(name)])

    def control(self, name: str) -> dict[str, float]:
        """Its dev values, averaged over its seeds."""
        runs = self.saved("collapse").groupby("model").get_group(name)
        return {str(name): value for name, value in runs.mean(numeric_only=True).items()}

    def pipeline(
        self, model: str, task: str, language: str, name: str, protocol: str = "frozen-paper"
    ) -> Figure:
        """Test MCC under one of the audit's pipelines."""
        score = self.saved("pipeline_scores")[protocol, model, task, language, name]
        return Figure.estimated(score, 2)

    def grid(self, model: str) -> pd.DataFrame:
        """Dev MCC, with a row for each batch size and a column for each learning rate."""
        cells = self.saved("finetuning_grids").groupby("model").get_group(model)
        return cells.pivot_table("dev_mcc", "batch_size", "rate")

    def objective_lead(self, first: str, second: str, test: str, budget: int = 0) -> Figure:
        """In the comparison of objectives, by default at its largest budget."""
        scores = self.saved("objective_scores")
        budget = budget or max(steps for _, steps in scores)
        return Figure.estimated(scores[first, budget][test] - scores[second, budget][test])

    def corrected(self, model: str, correction: str, direction: str = "into English") -> Figure:
        rows = self.corrections()[model]["accuracies"]
        return Figure.of(rows, correction=correction, direction=direction)

    def lead(self, first: str, second: str) -> Lead:
        """Of two names with predictions, such as `bivase-frozen` and `untrained-frozen`."""
        if (first, second) not in self._leads:
            sides = ([r for r in self.results(n) if "predictions" in r] for n in (first, second))
            self._leads[first, second] = Lead(leads(*sides))
        return self._leads[first, second]

    def over_tfidf(self, model: str, name: str, test: Test, outcome: Callable) -> Figure:
        """The model's paired lead in the mean `outcome` of the results with this name."""
        ours, theirs = (
            mean_estimate(outcome(predictions(*self.results(f"{each}-{name}")).loc[test]))
            for each in (model, "tfidf")
        )
        return Figure.estimated(ours - theirs, 2)
