"""Widgets for trying a model. Each has a static view too, for a page with no kernel."""

import html
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
from IPython.display import display
from sklearn.metrics.pairwise import cosine_similarity

from onevec.errors import OnevecError
from onevec.models.sentence_model import SentenceModel
from onevec.study.schema import RECIPES
from onevec.study.show import PLAIN, table_html
from onevec.study.steps import training
from onevec.study.store import Study, working_folder

BEAMS = 4
# JupyterLab styles a cell's tables, and not a widget's.
SPACING = "<style>.widget-html-content .result-table :is(td, th) {padding-right: 1.5em}</style>"


def open_model(study: Study) -> SentenceModel:
    """The `explored_model`: one of this run's by its name, or what `onevec.load` takes."""
    name = study.params.explored_model
    if name not in (*RECIPES, *study.params.variants):
        beside_runs = working_folder() / Path(name).expanduser()
        return SentenceModel.load(beside_runs if beside_runs.is_dir() else name)
    trained = training.bivase(study) if name == "bivase" else training.translator(study, name)
    return training.load_model(trained, study.runtime)


def sentence(description: str, value: str) -> widgets.Text:
    """A box that answers when Enter is pressed."""
    layout = widgets.Layout(width="95%")
    return widgets.Text(value, description=description, continuous_update=False, layout=layout)


def slider(description: str, value: float, most: float) -> widgets.FloatSlider:
    return widgets.FloatSlider(
        value, min=0, max=most, step=most / 20, description=description, continuous_update=False
    )


def interact(view: Callable[..., pd.DataFrame], static: pd.DataFrame, **controls: Any) -> None:
    """Show `view` of the controls' values, or `static` where widgets cannot run."""
    answer = widgets.HTML()

    def refresh(change: object = None) -> None:
        try:
            rows = view(**{name: control.value for name, control in controls.items()})
            answer.value = SPACING + table_html(rows)
        except OnevecError as error:
            answer.value = f'<p class="{PLAIN}">{html.escape(str(error))}</p>'

    for control in controls.values():
        control.observe(refresh, "value")
    refresh()
    box = widgets.VBox([*controls.values(), answer])
    display(box._repr_mimebundle_() | {"text/html": table_html(static)}, raw=True)


class Explorer:
    """A model, and the sentences among which it looks for neighbours."""

    def __init__(self, model: SentenceModel, sentences: Sequence[str]) -> None:
        self.model, self.sentences = model, np.array(sentences, object)
        self.vectors = model.encode(sentences)

    def _read(self, vectors: np.ndarray) -> dict[str, Any]:
        nearest = cosine_similarity(vectors, self.vectors).argmax(1)
        decoder = self.model.autoencoder.decoder
        decoded = {"decoded": self.model.decode(vectors, BEAMS)} if decoder else {}
        return decoded | {"nearest sentence": self.sentences[nearest]}

    def neighbours(self, text: str, count: int = 6) -> pd.DataFrame:
        vector = self.model.encode([text])
        cosines = cosine_similarity(vector, self.vectors)[0]
        rows: list[list[Any]] = [["typed", text, None]]
        rows += [["decoded", decoded, None] for decoded in self._read(vector).get("decoded", [])]
        nearest = np.argsort(-cosines)[:count]
        rows += [["neighbour", self.sentences[n], float(cosines[n])] for n in nearest]
        return pd.DataFrame(rows, columns=["", "sentence", "cosine"])

    def between(self, first: str, second: str, share: Any) -> pd.DataFrame:
        """At one `share` of the way from the first sentence to the second, or at several."""
        shares, (start, end) = np.atleast_1d(share), self.model.encode([first, second])
        return pd.DataFrame({"share": shares} | self._read(start + np.outer(shares, end - start)))

    def noised(self, text: str, scale: Any, draws: int = 3) -> pd.DataFrame:
        """Noise of `scale` times the vector's length, in the same few directions at any scale."""
        vector, scales = self.model.encode(text), np.atleast_1d(scale)
        directions = np.random.default_rng(0).standard_normal((draws, len(vector)))
        directions *= np.linalg.norm(vector) / np.linalg.norm(directions, axis=1, keepdims=True)
        moved = np.concatenate([vector + size * directions for size in scales])
        return pd.DataFrame({"noise": np.repeat(scales, draws)} | self._read(moved))
