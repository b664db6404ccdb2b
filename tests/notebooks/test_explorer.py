import ipywidgets
import numpy as np
import pytest
import tiny
from chapters import cells_through

from onevec.study import show

MARKUP = "<script>$x$</script> =1+1"


@pytest.fixture
def explore(run, tokenizer, tmp_path, monkeypatch):
    def explore(kind, text):
        tiny.lively(tiny.model(tokenizer, kind)).save(tmp_path / "model")
        return cells_through("18_explore", text, run(explored_model=str(tmp_path / "model")))

    explore.shown = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, **_: explore.shown.append(bundle))
    return explore


def test_a_widget_answers_its_controls_and_keeps_text_as_text(explore):
    cell = explore("ranking-only", "def nearest_to(")
    identifier = explore.shown[0]["application/vnd.jupyter.widget-view+json"]["model_id"]
    box, answer = ipywidgets.widget_serialization["from_json"](
        f"IPY_MODEL_{identifier}", None
    ).children
    assert cell.typed in answer.value and cell.typed in explore.shown[0]["text/html"]
    box.value = MARKUP
    hover_map = explore("ranking-only", "def hover_map(").hover_map
    for page in (answer.value, hover_map(np.eye(2), [MARKUP] * 2, [MARKUP, "en"])):
        assert "<script>" not in page and "&lt;script&gt;$x$" in page and show.PLAIN in page


def test_the_ends_of_a_slide_and_no_noise_are_the_sentences_themselves(explore):
    cell = explore("vlaro", "def noised(")
    first, second = cell.texts[:2]
    assert list(cell.between(first, second, [0, 1])["nearest sentence"]) == [first, second]
    assert list(cell.noised(first, 0)["nearest sentence"]) == [first] * 3
    assert cell.nearest_to(second)["sentence"][2] == second
