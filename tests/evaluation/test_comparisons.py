import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import matthews_corrcoef

from onevec.evaluation.comparisons import (
    mcc_estimate,
    mean_estimate,
    mean_of,
    over_seeds,
    spearman_estimate,
)
from onevec.evaluation.intervals import bootstrap, mcc_difference, mean_score


@pytest.mark.parametrize("classes", [2, 5])
def test_one_seed_gives_the_paired_bootstrap(classes):
    rng = np.random.default_rng(classes)
    labels = rng.integers(classes, size=150)
    first, second = (
        np.where(rng.random(150) < share, labels, rng.integers(classes, size=150))
        for share in (0.7, 0.4)
    )
    ours, theirs = (mcc_estimate(labels, each[:, None]) for each in (first, second))
    assert ours.by_seed == pytest.approx(matthews_corrcoef(labels, first))
    assert (ours - theirs).score() == pytest.approx(mcc_difference(labels, first, second))
    assert mean_estimate(first == labels).score() == pytest.approx(mean_score(first == labels))


def test_a_constant_answer_scores_zero():
    assert mcc_estimate(np.arange(40) % 2, np.ones((40, 3), int)).score() == (0, 0, 0, 40)


def test_seeds_alone_give_students_interval():
    values = [1.0, 2.5, 1.7, 3.1]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert over_seeds(values).score()[1:3] == pytest.approx(tuple(expected))


def test_a_mean_over_tasks_keeps_the_seeds_paired():
    """What one task gains under a seed, the other loses."""
    mean = mean_of([over_seeds([1, 2, 3]), over_seeds([3, 2, 1])])
    assert mean.score()[:3] == (2, 2, 2)


@pytest.mark.parametrize(("seeds", "by_seed"), [(3, 0.3), (10, 0.3), (10, 0.02)])
def test_the_interval_covers_the_truth_when_seeds_and_sentences_both_vary(seeds, by_seed):
    rng, covered = np.random.default_rng(0), []
    for _ in range(80):
        outcomes = rng.normal(0, 0.5, (30, 1)) + rng.normal(0, by_seed, seeds)
        score = mean_estimate(outcomes).score()
        covered.append(score.ci_low < 0 < score.ci_high)
    assert 0.87 < np.mean(covered) < 1


def test_spearman_is_scipys_and_its_interval_is_nearly_that_of_ranking_each_resample():
    rng = np.random.default_rng(0)
    ratings = rng.integers(6, size=400)
    scores = ratings + 2 * rng.normal(size=400)
    found = spearman_estimate(ratings, scores[:, None]).score()
    expected = bootstrap(lambda a, b: stats.spearmanr(a, b).statistic, ratings, scores)
    assert found.value == pytest.approx(expected.value)
    assert found == pytest.approx(expected, abs=0.005)
    assert spearman_estimate(ratings, np.ones((400, 2))).score()[:3] == (0, 0, 0)
