"""Time for V-LARO to reach a dev retrieval accuracy, against plain AdamW in fp32."""

from typing import Any

from onevec.bench.training import FastSide
from onevec.study.steps import training
from onevec.study.store import Study
from onevec.training.pretraining import Pretraining

TARGET_ACCURACY = 0.7
STEPS_BETWEEN_CHECKS = 25
# The rate is the best of params/tuning/adamw.yaml.
PLAIN = {
    "vlaro_optimizer": "adamw",
    "vlaro_rate": 0.002,
    "vlaro_embedding_rate_factor": 1,
    "precision": "fp32",
}


def _side(study: Study) -> FastSide:
    architecture, stage, tokens = training.recipe(study, "vlaro")
    model = training.new_model(architecture, tokens, study.params.seed)
    return FastSide(Pretraining(model.autoencoder, stage, tokens.files), study.runtime)


def measure_convergence(study: Study) -> dict[str, Any]:
    """The sides take turns. The time of the checks is not counted."""
    sides = {"onevec": _side(study), "plain AdamW": _side(study.variant(PLAIN))}
    curves: list[dict[str, Any]] = []
    reached: dict[str, float] = {}
    for _ in range(study.params.vlaro.steps // STEPS_BETWEEN_CHECKS):
        for name in [name for name in sides if name not in reached]:
            side = sides[name]
            side.run(STEPS_BETWEEN_CHECKS)
            accuracy = 1 - side.stepper.evaluate(side.steps)["retrieval_error"]
            curves.append(
                {"side": name, "step": side.steps, "seconds": side.seconds, "accuracy": accuracy}
            )
            if accuracy >= TARGET_ACCURACY:
                reached[name] = side.seconds
    speedup = reached["plain AdamW"] / reached["onevec"] if len(reached) == len(sides) else None
    return {
        "convergence_speedup": speedup,
        "target_accuracy": TARGET_ACCURACY,
        "plain": PLAIN,
        "seconds": reached,
        "curves": curves,
    }
