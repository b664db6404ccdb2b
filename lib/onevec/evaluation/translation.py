"""BLEU and chrF, by sacrebleu."""

import json

from sacrebleu.metrics import BLEU, CHRF

from onevec.evaluation.intervals import RESAMPLES, Score


def _scored(metric: BLEU | CHRF, hypotheses: list[str], references: list[str]) -> tuple[Score, str]:
    result = metric.corpus_score(hypotheses, [references], n_bootstrap=RESAMPLES)
    signature = str(metric.get_signature())
    report = json.loads(result.format(signature=signature, is_json=True, width=4))
    half, value = report.get("confidence_var", 0), min(100, result.score)  # absent if it is 0
    return Score(value, max(0, value - half), min(100, value + half), len(references)), signature


def bleu_score(hypotheses: list[str], references: list[str]) -> Score:
    return _scored(BLEU(force=True), hypotheses, references)[0]


def translation_scores(
    hypotheses: list[str], references: list[str]
) -> dict[str, tuple[Score, str]]:
    """Each metric's score from 0 to 100, with sacrebleu's own interval and its signature."""
    metrics: dict[str, BLEU | CHRF] = {"bleu": BLEU(force=True), "chrf": CHRF()}
    return {name: _scored(metric, hypotheses, references) for name, metric in metrics.items()}
