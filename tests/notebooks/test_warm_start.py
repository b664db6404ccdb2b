from itertools import product

import pytest
import tiny
from chapters import cells_through
from transformers import BertForMaskedLM


def test_the_runs_differ_in_order_and_learning_rate_alone(run, tokenizer, tmp_path):
    config = tiny.model(tokenizer, max_tokens=300).autoencoder.encoder.config
    for part in (tiny.lively(BertForMaskedLM(config)), tokenizer):
        part.save_pretrained(tmp_path / "start")
    resolved = run(warm_start={"laro_start": str(tmp_path / "start"), "pair_languages": ["es"]})
    page = cells_through("09b_warm_start", "hand_on(warm_start_effects", resolved)

    runs = {
        setting: page.train_from_start(*setting, seed=0)
        for setting in product(page.orders, page.learning_rates)
    }
    inputs = [each.entry["inputs"] for each in runs.values()]
    for (order, learning_rate), each in zip(runs, inputs, strict=True):
        assert each["architecture"].pop("start_intact", True) == (order == "intact")
        assert each["stage"]["optimisation"].pop("rate") == learning_rate
        del each["name"]
    assert all(each == inputs[0] for each in inputs)

    stock, intact = (
        runs[order, 5e-5]["history"]["reconstruction"].iloc[-1] for order in page.orders
    )
    effect = page.effects["cross-entropy", "stock minus intact, at 5e-05"]
    assert stock != intact and effect.score().value == pytest.approx(stock - intact)
