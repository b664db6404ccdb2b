"""BLEU and chrF, by sacrebleu."""

import json

from sacrebleu.metrics import BLEU, CHRF

from onevec.evaluation.intervals import RESAMPLES, Score


def translation_scores(
    hypotheses: list[str], references: list[str]
) -> dict[str, tuple[Score, str]]:
    """Each metric's score from 0 to 100, with sacrebleu's own interval and its signature."""
    scores = {}
    metrics = {"bleu": BLEU(force=True), "chrf": CHRF()}
    for name, metric in metrics.items():
        result = metric.corpus_score(hypotheses, [references], n_bootstrap=RESAMPLES)
        signature = str(metric.get_signature())
        report = json.loads(result.format(signature=signature, is_json=True, width=4))
        half = report.get("confidence_var", 0)  # absent when every resample scores 0
        interval = max(0, result.score - half), min(100, result.score + half)
        scores[name] = Score(result.score, *interval, len(references)), signature
    return scores
