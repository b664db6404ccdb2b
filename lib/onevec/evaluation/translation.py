"""BLEU and chrF, by sacrebleu."""

import json
from typing import Any

from sacrebleu.metrics import BLEU, CHRF

from onevec.evaluation.intervals import RESAMPLES, Score


class _InFloats:
    """sacrebleu fails to average its resamples if some score 0, and the rest are float32."""

    def _compute_score_from_stats(self, stats: list[int]) -> Any:
        result = super()._compute_score_from_stats(stats)  # type: ignore[misc]
        result.score = float(result.score)
        return result


class _Bleu(_InFloats, BLEU):
    pass


class _Chrf(_InFloats, CHRF):
    pass


def _scored(metric: BLEU | CHRF, hypotheses: list[str], references: list[str]) -> tuple[Score, str]:
    result = metric.corpus_score(hypotheses, [references], n_bootstrap=RESAMPLES)
    signature = str(metric.get_signature())
    report = json.loads(result.format(signature=signature, is_json=True, width=4))
    half, value = report.get("confidence_var", 0), min(100, result.score)  # absent if it is 0
    return Score(value, max(0, value - half), min(100, value + half), len(references)), signature


def bleu_score(hypotheses: list[str], references: list[str]) -> Score:
    return _scored(_Bleu(force=True), hypotheses, references)[0]


def translation_scores(
    hypotheses: list[str], references: list[str]
) -> dict[str, tuple[Score, str]]:
    """Each metric's score from 0 to 100, with sacrebleu's own interval and its signature."""
    metrics: dict[str, BLEU | CHRF] = {"bleu": _Bleu(force=True), "chrf": _Chrf()}
    return {name: _scored(metric, hypotheses, references) for name, metric in metrics.items()}
