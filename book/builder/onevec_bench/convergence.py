"""Time for V-LARO to reach a dev retrieval accuracy, against plain AdamW in fp32."""

from dataclasses import replace
from typing import Any

from onevec.data.tokenizer import load_tokenizer
from onevec.models.sentence_model import SentenceModel
from onevec.training.pretraining import Pretraining
from onevec.training.runtime import Runtime
from onevec_bench.recipes import recipe_of, with_text
from onevec_bench.training import FastSide

TARGET_ACCURACY = 0.7
STEPS_BETWEEN_CHECKS = 25
# The rate is the best of params/tuning/adamw.yaml.
PLAIN = {
    "vlaro_optimizer": "adamw",
    "vlaro_rate": 0.002,
    "vlaro_embedding_rate_factor": 1,
    "precision": "fp32",
}


def _side(runtime: Runtime, values: dict[str, Any]) -> FastSide:
    recipe = with_text(recipe_of("vlaro", values), values)
    architecture, stage, tokens = recipe.architecture, recipe.stage, recipe.text.tokens
    model = SentenceModel.new(architecture, load_tokenizer(tokens.files), stage.optimisation.seed)
    return FastSide(Pretraining(model.autoencoder, stage, tokens.files), runtime)


def measure_convergence(values: dict[str, Any], runtime: Runtime) -> dict[str, Any]:
    """The sides take turns. The time of the checks is not counted."""
    plain = _side(replace(runtime, precision=str(PLAIN["precision"])), values | PLAIN)
    sides = {"onevec": _side(runtime, values), "plain AdamW": plain}
    curves: list[dict[str, Any]] = []
    reached: dict[str, float] = {}
    for _ in range(plain.stepper.settings.steps // STEPS_BETWEEN_CHECKS):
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
        "time_shares": {name: side.time_shares() for name, side in sides.items()},
    }
