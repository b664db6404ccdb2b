from itertools import chain, product

import pytest
import tiny
from transformers import BertForMaskedLM

from onevec.evaluation.scores import scores_of
from onevec.study import run


@pytest.fixture
def start(tokenizer, tmp_path):
    config = tiny.model(tokenizer, max_tokens=300).autoencoder.encoder.config
    for part in (tiny.lively(BertForMaskedLM(config)), tokenizer):
        part.save_pretrained(tmp_path / "start")
    start = {"laro_start": str(tmp_path / "start"), "pair_languages": ["es"]}
    return start | {"laro_steps": 4, "dev_pairs": 5, "dev_evaluations": 1}


def test_the_runs_differ_in_order_and_learning_rate_alone(finished, excerpt, start):
    cells = "def train_from_start(", "factors, curves =", "effects = {}", "def dev_bleu("
    cells = 'run.save("laros"', *cells, 'run.save("laro_dev_bleu"'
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

    scores = run.load("laro_dev_bleu")
    assert len(scores) == 5
    warm = scores.query("model != 'laro'").set_index("model")["value"]
    best, worst = (warm[model.name] for model in run.load("best_and_worst_warm_starts"))
    assert (best, worst) == (warm.max(), warm.min())


def test_the_fair_laros_share_their_pairs_and_budget(finished, excerpt, start):
    fair = {"pair_languages": ["es"], "laro_steps": 6, "dev_pairs": 5, "dev_evaluations": 1}
    cells = 'run.save("tests"', "baseline = ", "def train_from_start(", 'run.save("warm_laros"'
    cells += "by_pooling = {", "fair_retrieved = {", 'run.save("pooling_leads"'
    small = {"translation_rows": 4, "benchmark_rows": 20, "variants": {}}
    page = excerpt(
        finished, "09_laro", 'run.save("laros"', *cells, warm_start=start, fair_laro=fair, **small
    )

    warm, first, mean = (each.model.result.entry["inputs"] for each in page.fair)
    assert len({each.pairs.corpus for each in page.fair}) == 1
    assert warm["start"]["start"] == start["laro_start"] and "start_intact" not in warm["start"]
    assert warm["stage"]["optimisation"]["rate"] == 5e-5
    assert warm["stage"]["optimisation"]["steps"] == first["stage"]["optimisation"]["steps"] == 6
    assert first["start"].pop("pooling") == "first"
    assert mean | {"name": first["name"]} == first

    found = scores_of(chain(*page.fair_retrieved.values()))
    found = found.set_index(["task", "metric", "model"])["value"]["tatoeba"]
    for way, metric in {"into": "accuracy", "from": "accuracy-from-english"}.items():
        lead = found[metric, "laro-cold-mean"] - found[metric, "laro-cold-first"]
        paired = page.pooling_leads["tatoeba", "es", f"{way} English"].score().value
        assert lead and paired == pytest.approx(lead, abs=1e-5)


def test_the_second_laro_differs_from_the_first_in_its_seed_alone(finished):
    both = run.load("laros")[0].model, run.load("laro_again")
    first, second = (model.result.entry["inputs"] for model in both)
    assert second["stage"]["optimisation"].pop("seed") == 100
    first["stage"]["optimisation"].pop("seed", None)
    assert second | {"name": "laro"} == first
