import unicodedata

import pytest

from onevec.data.text import identity, key, one_spelling

DIFFERENT = [("Fine 👍", "Fine 👎"), ("Up +5%", "Up -5%"), ("-5 C", "5 C"), ("In C++.", "In C#.")]


@pytest.mark.parametrize("same", [key, identity])
@pytest.mark.parametrize(("one", "other"), [*DIFFERENT, ("It is $5", "It is €5")])
def test_a_symbol_makes_another_sentence(same, one, other):
    assert same(one) != same(other)


def test_only_a_corpus_ignores_inner_punctuation():
    for one, other in [("Let's eat, Tom.", "Lets eat Tom"), ("1.5 m", "15 m"), ("Ok :)", "Ok :(")]:
        assert key(one) == key(other) and identity(one) != identity(other)
    assert key("It costs $ 5 , `` he said ''") == key('It costs $5, "he said"')


def test_case_spacing_and_a_closing_mark_make_no_other_sentence():
    assert len({*map(identity, ["Jó nap", " JÓ  NAP !", "jo\u0301 nap...", "Jó nap。"])}) == 1
    assert len({*map(identity, ["?", "!", "...", ""])}) == 4


def test_a_label_has_one_spelling():
    parted = unicodedata.normalize("NFD", "jó")
    labels = ["1.0", "1", "1,00", "1.0E+00", "１", parted, "jó", "1.1", "1.10", "01", "2.0"]
    assert [*map(one_spelling(labels).get, labels)] == [*"11111", "jó", "jó", *labels[7:]]
