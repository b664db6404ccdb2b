import numpy as np
from chapters import functions
from sklearn.preprocessing import StandardScaler

import onevec
from onevec.evaluation.intervals import mcc

diagnosis = functions("08_tasks", "out_of_fold", "from_best_tokens", "mean_embeddings")
LABELS = np.random.default_rng(0).integers(2, size=400)


def test_a_probe_finds_a_signal_and_cannot_memorise_noise():
    noise = np.random.default_rng(1).standard_normal((400, 300))  # enough to fit any labels
    assert abs(mcc(LABELS, diagnosis.out_of_fold(noise, LABELS, StandardScaler()))) < 0.15
    signal = noise[:, :5] + 8 * LABELS[:, None]
    assert mcc(LABELS, diagnosis.out_of_fold(signal, LABELS, StandardScaler())) == 1


def test_the_best_tokens_are_chosen_without_the_held_out_rows():
    noise = np.random.default_rng(1).integers(10, 3000, (400, 30)).tolist()
    assert abs(mcc(LABELS, diagnosis.from_best_tokens(noise, LABELS, 200))) < 0.15
    marked = [ids + [1] * label for ids, label in zip(noise, LABELS, strict=True)]
    assert mcc(LABELS, diagnosis.from_best_tokens(marked, LABELS, 1)) == 1


def test_mean_embeddings_know_words_and_not_their_order():
    first, swapped, other = diagnosis.mean_embeddings(
        onevec.load(), ["the dog bit the man", "the man bit the dog", "the dog bit the cat"]
    )
    np.testing.assert_allclose(first, swapped, atol=1e-6)
    assert not np.allclose(first, other, atol=1e-3)
