import copy
import warnings

import pytest
import tiny
from tokenizers import normalizers

import onevec
from onevec.data.spelling import foreign_rows, learn_spelling, restore_spelling

ENGLISH = ["The quick brown fox jumps over the lazy dog."] * 50
RUSSIAN = "Где находится вокзал?"


@pytest.fixture
def folding(tokenizer):
    tokenizer = copy.deepcopy(tokenizer)
    steps = [normalizers.NFD(), normalizers.StripAccents(), normalizers.Lowercase()]
    tokenizer.backend_tokenizer.normalizer = normalizers.Sequence(steps)
    return tokenizer


def test_capitals_come_back(folding):
    seen = ["Then Tom and I may see McDonald.", "In May it may rain, as Plan S says."] * 2
    learn_spelling(folding, [seen], seen)
    assert folding.init_kwargs["capitalised_words"] == "I McDonald Plan S Tom"
    lower = ["\"it's tom's,\" i'll say. then mcdonald may go? ¿qué? 3 cats.", ""]
    expected = ["\"It's Tom's,\" I'll say. Then McDonald may go? ¿Qué? 3 cats.", ""]
    assert restore_spelling(folding, lower) == expected


def test_later_text_adds_its_accents_and_overrules_what_was_known(folding):
    learn_spelling(folding, [], ["We saw Tom in El Paso."] * 2)
    learn_spelling(folding, [], ["Ma még nem megy el Győrbe."] * 2)
    assert restore_spelling(folding, ["ma tom meg nem megy el gyorbe"]) == [
        "Ma Tom még nem megy el Győrbe"
    ]


def test_a_quotation_does_not_join_the_alphabet_and_a_language_does(folding):
    texts = ["Tokyo (東京) is a very large city.", RUSSIAN, "", "12 + 3 🙂", "ÉLŐ", "東京は大きい"]
    assert foreign_rows(folding, texts) == []  # an older model lists no letters
    learn_spelling(folding, [[*ENGLISH, "д"]], [])
    assert foreign_rows(folding, texts) == [1, 5]
    learn_spelling(folding, [[RUSSIAN]], [])
    assert foreign_rows(folding, texts) == [5]


def test_a_saved_model_warns_once_and_names_the_positions(folding, tmp_path):
    learn_spelling(folding, [ENGLISH], [])
    tiny.model(folding, "vlaro").save(tmp_path)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        onevec.load(tmp_path).encode([ENGLISH[0], RUSSIAN, ENGLISH[0], RUSSIAN])
    assert [(each.category, each.message.rows) for each in caught] == [
        (onevec.AlphabetWarning, [1, 3])
    ]
