import numpy as np
import pytest
import tiny

from onevec.data import sample
from onevec.data.batching import Batching, TokenisedCorpus
from onevec.data.packing import token_ids
from onevec.training.augmentation import Augmenter, Subwords, join, scramble
from onevec.training.collation import Collator
from onevec.training.loop import Share

TEXTS = list(sample.table("training")["hu"][:100])


@pytest.fixture
def file(tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path)
    return tmp_path / "tokenizer.json"


@pytest.fixture
def ids(tokenizer):
    return [np.array(row) for row in token_ids(tokenizer, TEXTS, 200)]


def test_a_joined_pair_has_the_tokens_of_the_joined_text(tokenizer, ids):
    joined, _ = join((ids[:5], ids[:5]), 3)
    expected = token_ids(tokenizer, [" ".join(TEXTS[:3]), " ".join(TEXTS[3:5])], 600)
    assert [row.tolist() for row in joined] == expected


def test_both_sides_gain_the_same_word(tokenizer, ids, file):
    subwords, rng = Subwords(file), np.random.default_rng(0)
    for pair in zip(ids[:20], ids[20:40], strict=True):
        named = subwords.with_name(list(pair), rng)
        new, old = (
            [tokenizer.decode(s[1:-1]).split(" ") for s in sides] for sides in (named, pair)
        )
        gained = [set(a) - set(b) for a, b in zip(new, old, strict=True)]
        assert [len(a) - len(b) for a, b in zip(new, old, strict=True)] == [1, 1]
        assert len(gained[0] | gained[1]) == 1


def test_processes_share_one_augmented_batch_and_decode_clean_targets(tokenizer, pairs, file):
    corpus, architecture = (
        TokenisedCorpus(pairs, "train"),
        tiny.model(tokenizer, "vlaro").architecture,
    )
    batching = Batching(decoded_share=0.5, joined_share=1, named_share=1)
    augmenter = Augmenter(batching, file, 64)
    rows = np.argsort(corpus.lengths)[:16]

    def batch(share):
        return Collator(corpus, architecture, batching, True, share, 0, augmenter)[3, rows][0]

    def sentences(micro):
        return micro.encoded.ids.split(micro.encoded.lengths.tolist())

    whole, halves = batch(Share()), [batch(Share(rank, 2)) for rank in (0, 1)]
    parts = [row.tolist() for half in halves for row in sentences(half)]
    assert sorted(parts) == sorted(row.tolist() for row in sentences(whole))
    assert whole.ranked.total < len(rows) and whole.encoded.lengths.max() <= 64
    clean = np.concatenate([target[1:-1] for target in corpus.targets.take(rows)])
    labels = whole.decoded.labels[whole.decoded.labels != tokenizer.eos_token_id]
    assert labels.tolist() == clean[: len(labels)].tolist()


@pytest.mark.parametrize("length", [3, 10, 64])
def test_scrambling_keeps_the_marks_the_tokens_count_and_half_of_the_text(length):
    rng = np.random.default_rng(length)
    sentences = [np.array([1, *rng.integers(900, 999, n), 2]) for n in rng.integers(1, 30, 900)]
    rows = scramble(sentences, length, 300, rng)
    assert {len(row) for row in rows[:-1]} == {length} and {(r[0], r[-1]) for r in rows} == {(1, 2)}
    old, new = (np.concatenate([row[1:-1] for row in side]) for side in (sentences, rows))
    assert set(new[old != new]) == set(range(4, 300)) and 0.45 < np.mean(old == new) < 0.55
