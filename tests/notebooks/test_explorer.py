import html
import json
import re

import ipywidgets
import numpy as np
import pandas as pd
import pytest
import tiny

import onevec
from onevec.study import show

MARKUP = "<script>$x$</script> =1+1"


@pytest.fixture
def explore(run, excerpt, tokenizer, tmp_path, monkeypatch):
    def explore(kind, *cells):
        tiny.lively(tiny.model(tokenizer, kind)).save(tmp_path / "model")
        resolved = run(explored_model=str(tmp_path / "model"))
        return excerpt(resolved, "18_explore", "def interact(", *cells)

    explore.shown = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, **_: explore.shown.append(bundle))
    return explore


def test_a_widget_answers_its_controls_and_keeps_text_as_text(explore):
    cell = explore("ranking-only", "def nearest_to(")
    identifier = explore.shown[-1]["application/vnd.jupyter.widget-view+json"]["model_id"]
    box, answer = ipywidgets.widget_serialization["from_json"](
        f"IPY_MODEL_{identifier}", None
    ).children
    assert cell.examples[0] in answer.value
    assert all(text in explore.shown[-1]["text/html"] for text in cell.examples)
    box.value = MARKUP
    cell.interact("marked", cell.nearest_to, "text", [MARKUP], text=box)
    for page in (answer.value, explore.shown[-1]["text/html"]):
        assert "<script>$" not in page and "&lt;script&gt;$x$" in page and show.PLAIN in page


def test_the_map_has_each_sentences_neighbours_and_keeps_text_as_text(explore):
    rows = pd.DataFrame({"text": [MARKUP, "b", "c"], "language": MARKUP, "tense": "past"})
    vectors = np.array([[1, 0], [3, 4], [0, 1.0]])
    page = explore("ranking-only", "def draw_map(").draw_map(vectors, vectors, rows)
    assert MARKUP not in page
    dots = json.loads(re.search(r'json">(.*?)</script>', page)[1])["sentences"]
    found = {dot["text"]: [(dots[n]["text"], c) for n, c in dot["neighbours"]] for dot in dots}
    assert found[MARKUP] == [("b", 0.6), ("c", 0)] and found["b"] == [("c", 0.8), (MARKUP, 0.6)]


def test_the_ends_of_a_slide_and_no_noise_are_the_sentences_themselves(explore):
    cell = explore("vlaro", "def nearest_to(", "def compare(", "def between(", "def noised(")
    first, second = cell.texts[:2]
    for share, (text, end) in enumerate([(first, "cosine: from"), (second, "cosine: to")]):
        rows = cell.between(first, second, share).set_index("model")
        assert rows["decoded"]["verbatim"] == text and np.allclose(rows[end], 1)
    assert list(cell.noised(first, 0)["nearest on the map"]) == [first] * 3
    assert cell.nearest_to(second)["sentence"][2] == second
    a, b = cell.model.encode([first, second], unit=True)
    np.testing.assert_allclose(
        cell.compare(first, second)["cosine with the first"], [1, a @ b], 1e-5
    )


def test_a_widget_shows_a_warning_or_what_the_model_cannot_do(explore):
    cell = explore("ranking-only", "def sampled(")
    assert "sample" in explore.shown[-1]["text/html"].partition("run-note")[2]
    answer = cell.answer_to(lambda: str(len(onevec.load().encode(["Где вокзал?"]))))
    assert "has not learnt the letters" in answer and answer.endswith("1")


def test_typed_sentences_and_a_file_go_on_the_map(explore):
    cell = explore("ranking-only", "def draw_map(", "def own_sentences(")
    table = "\ufeffen;hu\r\nIt rains today.;Ma esik az eső.\r\n;\r\nI am late.;Kések.\r\n"
    upload = {"name": "mine.csv", "content": memoryview(table.encode())}
    assert cell.own_sentences(" One \n\n", (upload,), "hu") == ["One", "Ma esik az eső.", "Kések."]
    for typed in ("", "a\n" * 1001):
        cell.typed.value = typed
        cell.draw.click()
        assert "between 1 and 1,000" in cell.own_map.value

    cell.typed.value = MARKUP
    cell.draw.click()
    page = html.unescape(cell.own_map.value)
    dots = json.loads(re.search(r'json">(.*?)</script>', page)[1])["sentences"]
    assert [dot["text"] for dot in dots if dot["own"]] == [MARKUP] and MARKUP not in page
