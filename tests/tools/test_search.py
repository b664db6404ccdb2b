import numpy as np
import pytest
import tiny
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

import onevec
from onevec.evaluation.encoders import CharacterTfidf
from onevec.models.sentence_model import SentenceModel
from onevec.tools import cache as vector_cache
from onevec.tools import encoding, index, ngrams

TEXTS = ["the soup is cold", "", "the train is late", "we met Zbigniew at noon", "it snows today"]
LINES = "\n".join(TEXTS)


class Topics:
    """Knows two topics in two languages, and no names. `offset` squeezes its cosines towards 1."""

    def __init__(self, offset=0):
        self.offset = offset

    def encode(self, texts):
        food, travel = ("soup", "leves"), ("train", "vonat")
        topics = np.array([[any(w in t for w in words) for words in (food, travel)] for t in texts])
        return np.c_[topics, ~topics.any(1), np.full(len(texts), self.offset)].tolist()


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(encoding, "CHUNK_CHARACTERS", 80)
    monkeypatch.setattr(ngrams, "BLOCK_WORDS", 8)
    monkeypatch.setattr(index, "BLOCK_QUERIES", 2)


@pytest.fixture
def search(command, model, write):
    def search(*arguments, lines=LINES):
        code, out, messages = command(
            "search", *arguments, write("a.txt", lines), "--model", "tiny"
        )
        assert code == 0, messages
        return out

    return search


def test_spelling_is_scikit_learns_tfidf():
    texts, queries = [*filter(None, TEXTS), "late late trains"], ["cold train", "it is noon"]
    plain = TfidfVectorizer(analyzer="char_wb", ngram_range=ngrams.LENGTHS, sublinear_tf=True)
    expected = cosine_similarity(plain.fit(texts).transform(queries), plain.transform(texts))
    cosines, known = ngrams.Spelling(texts).compare([*queries, "ωω"])
    np.testing.assert_allclose(cosines[:2], expected, atol=1e-5)
    np.testing.assert_allclose(known, [1, 1, 0], atol=1e-5)


def test_names_are_found_by_spelling_and_translations_by_vector():
    queries = ["ZBIGNIEW?", "késik a vonat", "hideg a leves is"]
    collection = onevec.Index(TEXTS, Topics())
    found, scores = collection.search(queries, top=9), collection.scores(queries)
    assert list(found) == ["query", "rank", "row", "score", "text"]
    assert list(found["rank"]) == [1, 2, 3, 4] * 3 and list(found["query"][::4]) == queries
    assert list(found["row"][::4]) == [3, 2, 0] and found["text"][0] == TEXTS[3]
    assert scores.shape == (3, 5) and (scores[:, 1] == -np.inf).all()
    np.testing.assert_allclose(found["score"][::4], scores.max(1))
    np.testing.assert_allclose(collection.scores(queries[2]), scores[2:], atol=1e-6)
    assert collection.scores([]).shape == (0, 5) and collection.search([]).empty


def test_the_scale_of_a_models_cosines_does_not_matter():
    wide, narrow = (onevec.Index(TEXTS, Topics(n)).scores("a vonat") for n in (0, 10))
    np.testing.assert_allclose(wide, narrow, atol=1e-5)


@pytest.mark.parametrize(("texts", "query"), [(["\u200b"], "a"), (["a", "a"], "\u200b")])
def test_nothing_to_compare_gives_finite_scores(texts, query):
    assert np.isfinite(onevec.Index(texts, Topics()).scores(query)).all()


def test_a_model_with_sparse_vectors():
    assert onevec.Index(TEXTS, CharacterTfidf(TEXTS)).search("train")["row"][0] == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: onevec.Index("a.txt"), "not one string"),
        (lambda: onevec.Index([" "]), "no texts"),
        (lambda: onevec.Index(["a", None]), "position 1"),
        (lambda: onevec.Index(TEXTS, 7), "has `encode`"),
        (lambda: onevec.Index(TEXTS, Topics(np.nan)), "not finite"),
        (lambda: onevec.Index(TEXTS, Topics(), cache=True), "name or folder"),
        (lambda: onevec.Index(TEXTS, Topics()).search("a", top=0), "at least 1"),
        (lambda: onevec.Index(TEXTS, Topics()).scores(["a", " "]), "position 1 is empty"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(onevec.OnevecError, match=cause):
        call()


def test_the_command_prints_cosines_in_the_order_of_the_index(search, model):
    lines = [line.split("\t") for line in search("late train").splitlines()]
    rows = list(onevec.Index(TEXTS, model).search("late train")["row"])
    assert [(int(row) - 1, text) for _, row, text in lines] == [(n, TEXTS[n]) for n in rows]
    cosines = cosine_similarity(model.encode(["late train"]), model.encode(TEXTS))[0]
    np.testing.assert_allclose([float(line[0]) for line in lines], cosines[rows], atol=1e-3)


def test_many_queries_keep_their_rows(search, command, write):
    path = write("q.txt", "soup\n\ntrain\n")
    expected = f"1\t{search('soup', '--top', 1)}3\t{search('train', '--top', 1)}"
    assert search("--queries", path, "--top", 1) == expected
    assert command("search", "soup")[0] == command("search", "a", path, "--queries", path)[0] == 2
    assert "no queries" in command("search", "--queries", write("q.txt", "\n"), path)[2]


def test_only_what_has_changed_is_encoded_again(search, encoded, tokenizer, tmp_path):
    def newly_encoded(lines=LINES):
        encoded.clear()
        search("soup", lines=lines)
        return encoded[:-1]

    assert newly_encoded() == TEXTS and newly_encoded() == []
    assert newly_encoded(LINES.replace("late", "gone")) == ["the train is gone", TEXTS[3]]
    tiny.model(tokenizer, "vlaro").save(tmp_path / "tiny")
    assert newly_encoded() == TEXTS


def test_nothing_is_written_unless_asked(search, cache):
    search("soup", "--no-cache")
    onevec.Index(TEXTS, "tiny")
    assert not cache.exists()
    onevec.Index(TEXTS, "tiny", cache=True)
    assert any(cache.iterdir())


def test_a_damaged_or_unwritable_cache_is_harmless(search, cache, encoded, write, monkeypatch):
    expected = search("soup")
    empty, halved, altered = cache.iterdir()
    empty.write_bytes(b"")
    halved.write_bytes(halved.read_bytes()[:300])
    altered.write_bytes(altered.read_bytes()[:200] + b"\x7f" * 8 + altered.read_bytes()[208:])
    encoded.clear()
    assert search("soup") == search("soup") == expected and encoded == [*TEXTS, "soup", "soup"]
    monkeypatch.setenv("ONEVEC_CACHE", str(write("a file", "") / "vectors"))
    assert search("soup") == expected


def test_a_full_cache_drops_its_oldest_files_and_no_others(search, cache, monkeypatch):
    search("soup", lines="old")
    (old,) = cache.iterdir()
    (cache / "mine.txt").write_text("x" * 9999)
    monkeypatch.setattr(vector_cache, "MAX_BYTES", old.stat().st_size)
    search("soup", lines="new")
    assert not old.exists() and (cache / "mine.txt").exists() and len(list(cache.iterdir())) == 2


def test_each_warning_comes_once_and_again_from_the_cache(search, encoded):
    lines = "\n".join(["long " * 99, "a", "雨天", "long " * 99, "下雨了"])
    for _ in range(2):
        with pytest.warns(UserWarning) as caught:
            assert "\t5\t" in search("下雨", "--top", 1, lines=lines)
        cut, letters = (str(warning.message) for warning in caught)
        assert cut.startswith("2 sentences") and cut.endswith(": row 1, row 4.")
        assert "of row 3, row 5, and the query," in letters


def test_a_query_in_unknown_letters_is_named_by_its_row(search, encoded, write):
    with pytest.warns(onevec.AlphabetWarning, match="letters of query 4, so"):
        search("--queries", write("q.txt", "a\n\nb\n雨"))


def test_a_save_while_the_model_opens_does_not_poison_the_cache(
    model, tokenizer, tmp_path, monkeypatch
):
    newer, load = tiny.lively(tiny.model(tokenizer, "vlaro", seed=1)), SentenceModel.load

    def save_after(*arguments):
        monkeypatch.setattr(SentenceModel, "load", load)
        loaded = load(*arguments)
        newer.save(tmp_path / "tiny")
        return loaded

    monkeypatch.setattr(SentenceModel, "load", save_after)
    onevec.Index(tiny.SENTENCES, tmp_path / "tiny", cache=True)
    index = onevec.Index(tiny.SENTENCES, tmp_path / "tiny", cache=True, spelling=False)
    np.testing.assert_allclose(index.scores(tiny.SENTENCES).diagonal(), 1, atol=1e-5)


def test_a_header_reaches_the_queries_and_costs_plain_text_no_line(command, model, write):
    queries = write("q.csv", "What they asked\nIs it late?\nIs it cold?\n")
    arguments = "search", "--queries", queries, write("a.txt", "One.\nTwo."), "--model", "tiny"
    assert "--queries-header 1" in command(*arguments)[2]
    for flag in ("--header", "--queries-header"):
        assert len(command(*arguments, flag, 1)[1].splitlines()) == 2 * 2
