import numpy as np
import pytest
import tiny

from onevec.data import sample
from onevec.data.batching import TokenisedCorpus
from onevec.data.casing import capitalised_words, restore_capitals
from onevec.data.packing import token_ids
from onevec.training.augmentation import Augmentation, Augmenter, Subwords, join
from onevec.training.collation import Collator, Losses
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


def test_subword_dropout_changes_the_tokens_and_not_the_text(tokenizer, ids, file):
    subwords = Subwords(file)
    split = subwords.split(ids, 0.1, np.random.default_rng(0))
    assert list(map(tokenizer.decode, split)) == list(map(tokenizer.decode, ids))
    merged = (subwords.halves[np.concatenate(ids), 0] >= 0).sum()
    assert 0.08 < (sum(map(len, split)) - sum(map(len, ids))) / merged < 0.14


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
    losses = Losses(decoded_share=0.5, ranking_weight=1)
    augmenter = Augmenter(Augmentation(1, 0.5, 1), file, 64)
    rows = np.argsort(corpus.lengths)[:16]

    def batch(share):
        return Collator(corpus, architecture, losses, share, 0, augmenter)[3, rows][0]

    def sentences(micro):
        return micro.encoded.ids.split(micro.encoded.lengths.tolist())

    whole, halves = batch(Share()), [batch(Share(rank, 2)) for rank in (0, 1)]
    parts = [row.tolist() for half in halves for row in sentences(half)]
    assert sorted(parts) == sorted(row.tolist() for row in sentences(whole))
    assert whole.ranked.total < len(rows) and whole.encoded.lengths.max() <= 64
    clean = np.concatenate([target[1:-1] for target in corpus.targets.take(rows)])
    labels = whole.decoded.labels[whole.decoded.labels != tokenizer.eos_token_id]
    assert labels.tolist() == clean[: len(labels)].tolist()


def test_capitals_come_back():
    seen = ["Then Tom and I may see McDonald.", "In May it may rain, as Plan S says."] * 2
    words = capitalised_words(seen)
    assert words == ["I", "McDonald", "Plan", "S", "Tom"]
    lower = ["\"it's tom's,\" i'll say. then mcdonald may go? ¿qué? 3 cats.", ""]
    expected = ["\"It's Tom's,\" I'll say. Then McDonald may go? ¿Qué? 3 cats.", ""]
    assert restore_capitals(lower, words) == expected


def test_token_dropout_keeps_the_marks_the_order_and_the_decoded_rows(ids, file):
    augmenter = Augmenter(Augmentation(token_dropout=0.3), file, 200)
    for side in augmenter.noised(ids, ids, 10, np.random.default_rng(0)):
        assert all(np.array_equal(new, old) for new, old in zip(side[:10], ids, strict=False))
        for new, old in zip(side, ids, strict=True):
            rest = iter(old)
            assert (new[0], new[-1]) == (old[0], old[-1]) and all(token in rest for token in new)
        kept = sum(len(row) - 2 for row in side[10:]) / sum(len(row) - 2 for row in ids[10:])
        assert kept == pytest.approx(0.7, abs=0.04)
    everything = Augmenter(Augmentation(token_dropout=1), file, 200)
    assert min(map(len, everything.noised(ids, ids, 0, np.random.default_rng(0))[0])) > 2
