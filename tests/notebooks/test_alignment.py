import numpy as np
from chapters import functions

PAGE = functions("11b_alignment", "whitening_matrix", "csls", "similarities")


def test_whitening_gives_every_direction_the_same_variance():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(50_000, 3)) @ np.array([[3, 1, 0], [0, 1, 1], [0, 0, 2]])
    whitened = vectors @ PAGE.whitening_matrix(vectors)
    np.testing.assert_allclose(np.cov(whitened.T), np.eye(3), atol=0.01)


def test_csls_is_its_formula_and_demotes_a_hub():
    cosines = np.array([[0.9, 0.2, 0.1], [0.8, 0.7, 0.1], [0.6, 0.1, 0.5]])
    scores = PAGE.csls(cosines, neighbours=2)
    assert np.isclose(scores[1, 2], 2 * 0.1 - (0.8 + 0.7) / 2 - (0.5 + 0.1) / 2)
    assert list(cosines.argmax(1)) == [0, 0, 0] and list(scores.argmax(1)) == [0, 1, 2]


def test_a_correction_is_estimated_from_the_training_text_alone():
    tested, training = np.random.default_rng(0).normal(size=(2, 2, 30, 8))
    whole, part = (PAGE.similarities(rows, training) for rows in (tested, tested[:, :5]))
    for correction in ("centring", "whitening"):
        np.testing.assert_allclose(whole[correction][:5, :5], part[correction])
    shift = np.array([5, 0])[:, None, None]
    moved = PAGE.similarities(tested + shift, training + shift)
    np.testing.assert_allclose(moved["centring"], whole["centring"])
    assert not np.allclose(moved["plain"], whole["plain"])
