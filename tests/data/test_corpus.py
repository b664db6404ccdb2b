import unicodedata
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
import pytest

from onevec import OnevecError
from onevec.data.batching import (
    Batching,
    TokenisedCorpus,
    batch_rows,
    cut_by_buckets,
    language_shares,
)
from onevec.data.cleaning import Cleaning
from onevec.data.corpus import Selection, build_corpus, open_split
from onevec.data.packing import cut_by_tokens, token_ids
from onevec.data.sources import Source
from onevec.data.text import key, normalise
from onevec.data.tokenizer import tokenise_corpus

PAIRS = Selection(("hu",), ("en",), dev_rows=3)
FILLER = [(f"Sentence {n}.", f"Mondat {n}.", 1) for n in range(40)]


@pytest.fixture
def build(write, tmp_path):
    def build(rows, selection=PAIRS, held_out=()):
        path = write("a.tsv", "".join("\t".join(map(str, row)) + "\n" for row in rows))
        source = Source(
            format="table", path=str(path), languages=["en", "hu"], columns=[1, 2], score_column=3
        )
        report = build_corpus([source], selection, Cleaning(), {key(t) for t in held_out}, tmp_path)
        splits = (open_split(tmp_path, split).to_pandas() for split in ("train", "dev"))
        return report.select_dtypes("number").sum(), *splits

    return build


def test_normalising():
    assert (
        normalise(" Tu\u030bz &amp;\u00a0 ví\u00adz\u2060 R&D &copy=1") == "Tűz & víz R&D &copy=1"
    )
    assert key("I do n't know .") == key("I don’t KNOW!") != key("I do know.")
    assert key("कि") != key("की")


def test_each_filter_drops_its_row(build):
    bad = [
        ("...", "Na.", 1),
        ("x " * 600, "y " * 600, 1),
        ("Yes.", "Igen, ez egy nagyon hosszú és egészen más mondat.", 1),
        ("Poor.", "Gyenge.", 0.39),
        ("A test, sentence!", "Egy.", 1),
        ("Other side.", "TESZT mondat", 1),
        ("sentence 1", "mondat 1!", 1),
    ]
    counts, train, dev = build(FILLER + bad, held_out=["a test sentence", "Teszt mondat."])
    assert counts[counts > 0].to_dict() == {
        "read": 47,
        "no words": 1,
        "length": 1,
        "length ratio": 1,
        "low score": 1,
        "evaluation sentence": 2,
        "duplicate": 1,
        "dev": 3,
        "train": 37,
    }
    assert {*train["target"], *dev["target"]} == {row[0] for row in FILLER}


@pytest.mark.parametrize("flipped", [False, True])
def test_lengths_are_compared_on_the_scale_of_their_corpus(build, flipped):
    rng = np.random.default_rng(0)
    sizes = [(n, max(2, round(n * rng.lognormal(np.log(0.3), 0.2)))) for n in range(20, 420)]
    sizes += [(300, 6), (30, 150)]  # no translations of each other
    rows = [("e" * english, "漢" * chinese)[:: -1 if flipped else 1] for english, chinese in sizes]
    counts, train, dev = build([(*row, 1) for row in rows])
    assert counts["length ratio"] == 2
    kept = pd.concat([train, dev])
    assert set(zip(kept["target"], kept["text"], strict=True)) <= set(rows[:-2])


def test_no_translation_of_a_dev_sentence_is_trained_on(build):
    counts, train, dev = build([(en, f"{hu} {n}x", 1) for en, hu, _ in FILLER for n in range(3)])
    assert not set(train["target"]) & set(dev["target"])
    assert counts["shares a dev sentence"] == 2 * len(dev) > 0


def test_unpaired_sides_and_the_cap(build):
    _, train, dev = build(FILLER, Selection(("en", "hu"), max_rows=20, dev_rows=2))
    assert Counter(train["language"]) == {"en": 20, "hu": 20}
    assert set(train["target"]) == {""} and not set(train["text"]) & set(dev["text"])


def test_several_targets_use_a_pair_both_ways(build):
    _, train, _ = build(FILLER, Selection(("en", "hu"), ("en", "hu"), dev_rows=2))
    assert set(zip(train["language"], train["target_language"], strict=True)) == {
        ("en", "hu"),
        ("hu", "en"),
    }


def test_a_language_without_text_is_an_error(build):
    with pytest.raises(OnevecError, match="No training pairs are left in fi"):
        build(FILLER, Selection(("hu", "fi"), ("en",)))


def test_the_tokenizer_writes_any_script_and_composes_accents(tokenizer):
    for text in ["Tűz és víz", "日本語 🙂", "a </s> <pad> b"]:
        ids, decomposed = token_ids(tokenizer, [text, unicodedata.normalize("NFD", text)], 99)
        assert ids == decomposed and min(ids[1:-1]) > 3
        assert tokenizer.backend_tokenizer.decode(ids).strip() == text


@pytest.mark.parametrize(
    ("selection", "kept"), [(Selection(("hu",), dev_rows=1), True), (PAIRS, False)]
)
def test_long_sentences_are_cut_and_long_pairs_dropped(build, tokenizer, tmp_path, selection, kept):
    long = [(f"{n} " + "word " * 150, f"{n} " + "szó " * 170, 1) for n in range(9)]
    _, train, _ = build(FILLER + long, selection)
    (tmp_path / "tokens").mkdir()
    too_long = tokenise_corpus(
        open_split(tmp_path, "train"), tokenizer, 300, tmp_path / "tokens/train.arrow"
    )
    corpus = TokenisedCorpus(tmp_path / "tokens", "train")
    assert too_long == (train["text"].str.len() > 100).sum() > 0
    assert len(corpus) == len(train) - (0 if kept else too_long)
    assert (corpus.texts.lengths.max() == 300) == kept
    assert {ids[-1] for ids in corpus.texts.take(np.arange(len(corpus)))} == {2}


@pytest.mark.parametrize("seed", range(20))
def test_a_token_budget_covers_each_row_once(seed):
    rng = np.random.default_rng(seed)
    lengths, budget = rng.integers(3, 60, rng.integers(4, 400)), int(rng.integers(20, 900))
    batches = cut_by_tokens(lengths, budget, min_rows=4)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert min(map(len, batches)) >= 4
    assert (np.diff(lengths[np.concatenate(batches)]) >= 0).all()
    assert max(lengths[rows].sum() for rows in cut_by_tokens(lengths, budget)) < budget + 60


def test_the_papers_buckets():
    batches = cut_by_buckets(np.repeat([32, 33, 65], 300))
    assert [len(batch) for batch in batches] == [256, 44, 128, 128, 44, 64, 64, 64, 64, 44]


def test_an_epoch_sees_each_sentence_once(sentences):
    corpus = TokenisedCorpus(sentences, "train")
    batches = islice(batch_rows(corpus, Batching(500), 0), -(-int(corpus.lengths.sum()) // 500))
    assert sorted(np.concatenate(list(batches))) == list(range(len(corpus)))


def test_languages_are_drawn_by_temperature(pairs):
    assert language_shares([100, 900], 2) == pytest.approx([0.25, 0.75])
    corpus = TokenisedCorpus(pairs, "train")
    small = corpus.groups["hu", "en"] = corpus.groups["hu", "en"][:60]
    inside = [
        np.isin(rows, small) for rows in islice(batch_rows(corpus, Batching(300, 2), 0), 3000)
    ]
    assert all(batch.all() or not batch.any() for batch in inside)
    roots = [corpus.lengths[rows].sum() ** 0.5 for rows in (small, corpus.groups["es", "en"])]
    assert np.mean([batch[0] for batch in inside]) == pytest.approx(roots[0] / sum(roots), abs=0.03)
