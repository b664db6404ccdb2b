import math

import numpy as np
import pandas as pd
import pytest
import sacrebleu
import scipy.stats
import tiny
import torch
import worker
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from onevec.evaluation import crosslingual
from onevec.evaluation.encoders import CharacterTfidf, ConstantEncoder
from onevec.evaluation.intervals import mcc, mcc_difference, mean_score
from onevec.evaluation.latent import latent_statistics, mutual_information
from onevec.evaluation.probes import capped, fit_probe, split_of
from onevec.evaluation.translation import translation_scores
from onevec.models.latent import Posterior


class Angles:
    """Reads each sentence as an angle in degrees."""

    width = 2

    def encode(self, sentences):
        radians = np.radians(np.array(sentences, float))
        return np.stack([np.cos(radians), np.sin(radians)], 1)


@pytest.mark.parametrize("seed", range(10))
def test_mcc_and_auc_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    labels, predicted = rng.integers(2 + seed % 3, size=(2, 50))
    assert mcc(labels, predicted) == pytest.approx(matthews_corrcoef(labels, predicted))
    assert mcc(labels, 0 * predicted) == 0
    expected = roc_auc_score([1] * 50 + [0] * 50, [*labels, *predicted])
    assert crosslingual.auc(labels, predicted) == pytest.approx(expected)


def test_an_interval_is_near_the_exact_binomial_one():
    score, exact = (
        mean_score(np.arange(1000) < 300),
        scipy.stats.binomtest(300, 1000).proportion_ci(),
    )
    assert score == pytest.approx((0.3, exact.low, exact.high, 1000), abs=0.004)


def test_the_paired_bootstrap_shares_its_resamples():
    labels, predicted = np.random.default_rng(0).integers(2, size=(2, 200))
    assert mcc_difference(labels, predicted, predicted) == (0, 0, 0, 200)
    assert mcc_difference(labels, labels, predicted).ci_low > 0.5


def test_retrieval_in_both_directions():
    pairs = pd.DataFrame({"text": ["0", "10", "90"], "english": ["4", "30", "80"]})
    into_english, from_english = crosslingual.retrieval_hits(Angles(), pairs)
    assert (list(into_english), list(from_english)) == ([True, False, True], [True, True, True])


def test_a_constant_encoder_aces_the_papers_xnli_score_only():
    pairs = pd.DataFrame({"text": ["0", "120", "240"], "english": ["5", "125", "245"]})
    constant, good = (crosslingual.xnli_scores(e, pairs) for e in (ConstantEncoder(), Angles()))
    assert [score.value for score in constant.values()] == [1, 1, 0.5]
    assert [score.value for score in good.values()] == [1, 0, 1]


def test_search_ranks_and_ties():
    questions = pd.DataFrame({"question": ["1", "80", "89"], "paragraph": ["0", "0", "90"]})
    ranks = crosslingual.answer_ranks(Angles(), questions)
    assert list(ranks) == [1, 2, 1]
    assert list(crosslingual.answer_ranks(ConstantEncoder(), questions)) == [2, 2, 2]


def test_similarity_is_spearmans():
    vectors = Angles().encode(["0"] * 4), Angles().encode(["5", "20", "70", "50"])
    cosines = crosslingual.paired_cosines(*vectors)
    assert crosslingual.spearman(cosines, [5, 3, 2, 0]) == pytest.approx(0.8)
    assert crosslingual.spearman(np.ones(4), [5, 3, 2, 0]) == 0


def test_tfidf_finds_nothing_alike_in_an_unknown_script():
    encoder, pairs = (
        CharacterTfidf(["abc", "abd"]),
        pd.DataFrame({"text": ["", "ab"], "english": ["", "ab"]}),
    )
    assert crosslingual.xnli_scores(encoder, pairs)["paper-score"].value == 0.5


def test_bleu_and_chrf_are_sacrebleus():
    references = [
        "The cat sat on the mat today.",
        "It was a cold day in May.",
        "We left early.",
    ] * 5
    hypotheses = ["The cat sat on a mat today.", "it was a cold day in june.", "We left."] * 5
    scores = translation_scores(hypotheses, references)
    (bleu, signature), (chrf, _) = scores["bleu"], scores["chrf"]
    assert bleu.value == pytest.approx(sacrebleu.corpus_bleu(hypotheses, [references]).score)
    assert chrf.value == pytest.approx(sacrebleu.corpus_chrf(hypotheses, [references]).score)
    assert bleu.ci_low < bleu.value < bleu.ci_high and "case:mixed" in signature
    assert translation_scores(["x"] * 15, references)["bleu"][0] == (0, 0, 0, 15)


def test_mutual_information_at_its_two_limits():
    torch.manual_seed(0)
    noise, zeros = torch.randn(200, 4), torch.zeros(200, 4)
    assert mutual_information(Posterior(zeros, zeros), noise) == pytest.approx(0, abs=1e-6)
    apart = Posterior(1000 * torch.randn(200, 4), zeros)
    assert mutual_information(apart, noise) == pytest.approx(math.log(200))


def test_a_collapsed_latent_is_recognised(tokenizer, sentences):
    objective = worker.objective(tokenizer, sentences, "bivase")
    torch.nn.init.zeros_(objective.model.latent.norm.weight)
    figures, dimensions = latent_statistics(objective.model.eval(), sentences, floor=0.2)
    assert (figures["active_units"], figures["kl"], len(dimensions)) == (0, 0, 32)
    assert figures["kl_clamped"] == pytest.approx(32 * 0.2)
    assert figures["reconstruction_shuffled"] == pytest.approx(figures["reconstruction"], rel=0.01)


def test_the_frozen_probe_never_reads_the_test_split():
    angles = np.random.default_rng(0).uniform(0, 180, 300)
    task = tiny.task(angles.astype(str), np.where(angles < 90, "near", "far"))
    text, labels = split_of(task, "test")
    task.loc[task["split"] == "test", "text"] = "not an angle"
    probe, dev_score = fit_probe(Angles().encode, task)
    assert dev_score > 0.9 and np.mean(probe.predict(Angles().encode(text)) == labels) > 0.9


def test_a_cap_keeps_the_classes_in_proportion_and_other_splits_whole():
    task = tiny.task(range(600), np.where(np.arange(600) < 120, "rare", "common"))
    counts = capped(task, train=50).groupby(["split", "label"]).size()
    assert (counts["train", "rare"], counts["train", "common"]) == (10, 40)
    assert counts["dev"].sum() == counts["test"].sum() == 200


@pytest.mark.parametrize("classes", [3, 8, 9])
def test_no_hessian_is_factorised_for_several_classes(classes):
    angles = np.random.default_rng(0).uniform(0, 180, 300)
    task = tiny.task(angles.astype(str), (angles * classes / 180).astype(int).astype(str))
    probe, dev_score = fit_probe(Angles().encode, task)
    assert probe[-1].solver == "newton-cg" and dev_score > 0.8


def test_scores_have_intervals_when_only_some_resamples_score_zero():
    for score, _ in translation_scores(["a b c d e", *"xyz"], ["a b c d e", *"uvw"]).values():
        assert score.ci_low < score.value < score.ci_high
