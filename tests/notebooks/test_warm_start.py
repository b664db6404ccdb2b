from itertools import product

import pytest
import tiny
from transformers import BertForMaskedLM

from onevec.study import run


def test_the_runs_differ_in_order_and_learning_rate_alone(finished, excerpt, tokenizer, tmp_path):
    config = tiny.model(tokenizer, max_tokens=300).autoencoder.encoder.config
    for part in (tiny.lively(BertForMaskedLM(config)), tokenizer):
        part.save_pretrained(tmp_path / "start")
    start = {"laro_start": str(tmp_path / "start"), "pair_languages": ["es"]}
    start |= {"laro_steps": 4, "dev_pairs": 5, "dev_evaluations": 1}
    cells = "def train_from_start(", "factors, curves =", "effects = {}", "def dev_bleu("
    cells = 'run.save("laros"', *cells, 'run.save("chosen_laro"'
    page = excerpt(finished, "09_laro", *cells, warm_start=start, variants={})

    runs = {
        setting: page.warm_runs[*setting, 0].model.result
        for setting in product(page.orders, page.learning_rates)
    }
    inputs = [each.entry["inputs"] for each in runs.values()]
    for (order, learning_rate), each in zip(runs, inputs, strict=True):
        assert each["start"].pop("start_intact", True) == (order == "intact")
        assert each["stage"]["optimisation"].pop("rate") == learning_rate
        del each["name"]
    assert all(each == inputs[0] for each in inputs)

    stock, intact = (
        runs[order, 5e-5]["history"]["reconstruction"].iloc[-1] for order in page.orders
    )
    effect = page.effects["cross-entropy", "stock minus intact, at 5e-05"]
    assert stock != intact and effect.score().value == pytest.approx(stock - intact)

    scores, chosen = run.load("laro_dev_bleu"), run.load("chosen_laro")
    assert len(scores) == 5 and chosen.name == scores["model"][scores["value"].idxmax()]
    warm = scores.query("model != 'laro'").set_index("model")["value"]
    best, worst = (warm[model.name] for model in run.load("best_and_worst_warm_starts"))
    assert (best, worst) == (warm.max(), warm.min())


def test_the_second_laro_differs_from_the_first_in_its_seed_alone(finished):
    both = run.load("laros")[0].model, run.load("laro_again")
    first, second = (model.result.entry["inputs"] for model in both)
    assert second["stage"]["optimisation"].pop("seed") == 100
    first["stage"]["optimisation"].pop("seed", None)
    assert second | {"name": "laro"} == first
