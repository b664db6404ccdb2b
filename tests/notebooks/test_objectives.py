from collections import Counter

import pytest
from chapters import cells_through, computed

from onevec.data.corpus import open_split
from onevec.evaluation.scores import scores_of
from onevec.study.chapter import result

CHAPTER = "10_vlaro"
SIZES = {"vlaro_width": 16, "vlaro_layers": 1, "vlaro_batch_tokens": 100}


def test_the_objectives_have_one_text_one_start_and_one_cost(run):
    page = cells_through(CHAPTER, "runs = {", run(objectives=SIZES, vlaro_ablation_steps=9))

    def sentences(tokens):
        rows = open_split(tokens.files, "train")[:]
        return Counter(tuple(ids) for ids in rows["text"] + rows["target"] if ids)

    assert sentences(page.paired) == sentences(page.unpaired)
    assert not any(open_split(page.unpaired.files, "train")["target"])

    vectors = set()
    for name, objective in page.compared.items():
        start = page.initialise("objective-start", objective.architecture, objective.tokens, 0)
        vectors.add(page.SentenceModel.load(start.model).encode("The same start.").tobytes())
        trained = page.runs[name, 9][0].result
        assert abs(trained["steps"] - 9 * page.flops["translation"] / page.flops[name]) <= 0.5
        logged = {"kl", "ranking", "reconstruction"} & set(trained["history"])
        assert ("kl" in logged) == ("variational" in name)
        assert ("ranking" in logged) == ("ranking" in name)
        assert ("reconstruction" in logged) == (name != "ranking")
    assert len(vectors) == 1
    assert page.flops["ranking"] < page.flops["translation"] < page.flops["reconstruction"]


def test_the_scores_on_meaning_are_those_of_the_benchmarks(run):
    resolved = run(languages="en", pair_languages="hu")
    model = result("vlaro")
    found = cells_through(CHAPTER, "def estimates", resolved).estimates([model])
    results = [
        cells_through("11_crosslingual", "def score_stsb", resolved).score_stsb(
            model, result("stsb")
        ),
        cells_through("11_crosslingual", "def probe_topics", resolved).probe_topics(model),
        *result("retrieval")(model),
    ]
    scores = scores_of(results).query("metric != 'accuracy-from-english' and language != 'es'")
    expected = scores.set_index(["task", "language"])["value"]
    tests = {"STS-B": "stsb", "SIB-200": "sib200", "Tatoeba": "tatoeba", "NTREX": "ntrex"}
    for name, task in tests.items():
        language = "en" if task in ("stsb", "sib200") else "hu"
        assert found[name].score().value == pytest.approx(expected[task, language], abs=1e-5)
    five = [found[name].score().value for name in [*tests, "XQuAD"]]
    assert found["meaning"].score().value == pytest.approx(sum(five) / 5)


def test_each_budget_and_the_untrained_encoder_have_every_seed(run):
    resolved = run(objectives=SIZES, vlaro_ablation_steps=4, objective_budgets=2, objective_seeds=2)
    runs = cells_through(CHAPTER, "runs = {", resolved).runs
    seeds = {(budget, tuple(m.seed for m in models)) for (_, budget), models in runs.items()}
    assert seeds == {(0, (0, 1)), (1, (0, 1)), (4, (0, 1))}


def test_the_objectives_are_repeated_under_twice_as_many_seeds_that_are_all_new(run):
    page = cells_through(CHAPTER, "decoder-again", run(vlaro_ablation_steps=4))
    first, second = (lead.by_seed for lead in page.decoder_leads.values())
    assert (len(first), len(second)) == (1, 2) and len({*first, *second}) == 3
    assert page.columns["seeds"] == [1, 2]
    assert "vlaro" not in computed()


def test_with_no_budget_nothing_is_trained(run):
    resolved = run(vlaro_ablation_steps=0, objective_budgets=2, languages="en")
    assert result("decoder_leads") == {}
    shown = "costs = []", "axes = plots", "contrasts = {", "decoder-again", "measure_latent, uses"
    for text in shown:
        page = cells_through(CHAPTER, text, resolved)
    assert list(page.runs) == [("untrained", 0)]
