from collections import Counter
from functools import partial

import pytest

from onevec.data.corpus import open_split
from onevec.evaluation.scores import scores_of
from onevec.models.sentence_model import SentenceModel
from onevec.study import run

CHAPTER = "10_vlaro"
SIZES = {"vlaro_width": 16, "vlaro_layers": 1, "vlaro_batch_tokens": 100}


@pytest.fixture
def compare(finished, excerpt):
    """Trains the six objectives at a tiny size."""
    cells = "def unpair(", "class Contender(", "def train_objective(", "runs = {"
    tiny = SIZES | {"dev_pairs": 5, "dev_evaluations": 1}
    return partial(excerpt, finished, CHAPTER, "recipe = Recipe(", *cells, objectives=tiny)


def test_the_objectives_have_one_text_one_start_and_one_cost(compare):
    page = compare(vlaro_ablation_steps=9)

    def sentences(tokens):
        rows = open_split(tokens.files, "train")[:]
        return Counter(tuple(ids) for ids in rows["text"] + rows["target"] if ids)

    assert sentences(page.paired) == sentences(page.unpaired)
    assert not any(open_split(page.unpaired.files, "train")["target"])

    vectors = set()
    for name, objective in page.compared.items():
        start = page.initialise("objective-start", objective.architecture, objective.tokens, 0)
        vectors.add(SentenceModel.load(start.model).encode("The same start.").tobytes())
        trained = page.runs[name, 9][0].result
        assert abs(trained["steps"] - 9 * page.flops["translation"] / page.flops[name]) <= 0.5
        logged = {"kl", "ranking", "reconstruction"} & set(trained["history"])
        assert ("kl" in logged) == ("variational" in name)
        assert ("ranking" in logged) == ("ranking" in name)
        assert ("reconstruction" in logged) == (name != "ranking")
    assert len(vectors) == 1
    assert page.flops["ranking"] < page.flops["translation"] < page.flops["reconstruction"]


def test_the_scores_on_meaning_are_those_of_the_benchmarks(finished, excerpt):
    model, benchmarks = run.load("vlaro"), run.load("benchmarks")
    cells = 'run.load("tests")', 'run.load("tasks")', "def estimates("
    found = excerpt(finished, CHAPTER, 'run.save("vlaro"', *cells).estimates([model])
    retrieved = benchmarks.tests.retrieval(model, benchmarks.pairs.languages)
    results = [benchmarks.stsb(model), benchmarks.topics(model), *retrieved]
    scores = scores_of(results).query("metric != 'accuracy-from-english' and language != 'es'")
    expected = scores.set_index(["task", "language"])["value"]
    tests = {"STS-B": "stsb", "SIB-200": "sib200", "Tatoeba": "tatoeba", "NTREX": "ntrex"}
    for name, task in tests.items():
        language = "en" if task in ("stsb", "sib200") else "hu"
        assert found[name].score().value == pytest.approx(expected[task, language], abs=1e-5)
    five = [found[name].score().value for name in [*tests, "XQuAD"]]
    assert found["meaning"].score().value == pytest.approx(sum(five) / 5)


def test_each_budget_and_the_untrained_encoder_have_every_seed(compare):
    runs = compare(vlaro_ablation_steps=4, objective_budgets=2, objective_seeds=2).runs
    seeds = {(budget, tuple(m.seed for m in models)) for (_, budget), models in runs.items()}
    assert seeds == {(0, (0, 1)), (1, (0, 1)), (4, (0, 1))}


def test_the_objectives_are_repeated_under_twice_as_many_seeds_that_are_all_new(finished, excerpt):
    page = excerpt(finished, CHAPTER, "decoder-again")
    first, second = (lead.by_seed for lead in page.decoder_leads.values())
    assert (len(first), len(second)) == (1, 2) and len({*first, *second}) == 3
    assert page.columns["seeds"] == [1, 2]


def test_with_no_budget_nothing_is_trained(executed):
    page = executed(
        CHAPTER,
        ("vlaro_ablation_steps: Count = None", "vlaro_ablation_steps: Count = 0"),
        ("objective_budgets: Positive = None", "objective_budgets: Positive = 2"),
    )
    assert run.load("decoder_leads") == {}
    assert list(page.runs) == [("untrained", 0)]
