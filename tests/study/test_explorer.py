import ipywidgets
import numpy as np
import tiny

from onevec.study import explorer
from onevec.study.plots.hover import hover_map_html

MARKUP = "<script>$x$</script> =1+1"


def test_a_widget_answers_its_controls_and_keeps_text_as_text(tokenizer, monkeypatch):
    shown = []
    monkeypatch.setattr(explorer, "display", lambda bundle, raw: shown.append(bundle))
    space = explorer.Explorer(tiny.model(tokenizer, "ranking-only"), tiny.SENTENCES)
    box = explorer.sentence("Sentence", "Hi.")
    explorer.interact(space.neighbours, space.neighbours(MARKUP), text=box)
    identifier = shown[0]["application/vnd.jupyter.widget-view+json"]["model_id"]
    widget = ipywidgets.widget_serialization["from_json"](f"IPY_MODEL_{identifier}", None)
    box.value = MARKUP
    assert widget.children[-1].value == explorer.SPACING + shown[0]["text/html"]
    for page in (shown[0]["text/html"], hover_map_html(np.eye(2), [MARKUP] * 2, [MARKUP, "en"])):
        assert "<script>" not in page and "&lt;script&gt;$x$" in page and "mathjax_ignore" in page


def test_the_ends_of_a_slide_and_no_noise_are_the_sentences_themselves(tokenizer):
    space = explorer.Explorer(tiny.lively(tiny.model(tokenizer, "vlaro")), tiny.SENTENCES)
    first, second = tiny.SENTENCES[:2]
    assert list(space.between(first, second, [0, 1])["nearest sentence"]) == [first, second]
    assert list(space.noised(first, 0)["nearest sentence"]) == [first] * 3
    assert space.neighbours(second)["sentence"][2] == second
