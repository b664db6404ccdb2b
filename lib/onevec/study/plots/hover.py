"""A map whose points show their sentences, in plain HTML: it needs no script and no kernel."""

import html
from collections.abc import Sequence

import numpy as np
from IPython.display import HTML, display

from onevec.study import style
from onevec.study.show import PLAIN

_STYLE = """<style>
.hover-map {position: relative; max-width: 44em; aspect-ratio: 4 / 3; margin-bottom: 4.5em;
  border: 1px solid #999; background: #fff}
.hover-map i {position: absolute; width: 9px; height: 9px; margin: -4px; border-radius: 50%}
.hover-map i:hover {outline: 2px solid #000; z-index: 1}
.hover-map span {display: none; position: absolute; top: 100%; left: 0; padding-top: .3em}
.hover-map i:hover + span {display: block}
</style>"""


def hover_map_html(points: np.ndarray, sentences: Sequence[str], groups: Sequence[str]) -> str:
    percent = 2 + 96 * (points - points.min(0)) / np.ptp(points, axis=0).clip(1e-9)
    colours = {name: style.LANGUAGE_COLOURS.get(name) or style.colour(name) for name in groups}
    dots = [
        f'<i style="left:{x:.1f}%;bottom:{y:.1f}%;background:{colours[group]}"></i>'
        f"<span>{html.escape(text)}</span>"
        for (x, y), text, group in zip(percent, sentences, groups, strict=True)
    ]
    # In a random order, so that no group hides the others.
    mixed = "".join(dots[n] for n in np.random.default_rng(0).permutation(len(dots)))
    legend = " ".join(f'<b style="color:{c}">●</b> {html.escape(n)}' for n, c in colours.items())
    label = f"A map of {len(dots):,} sentences, in which near points have like vectors"
    return (
        f'{_STYLE}<div class="{PLAIN}"><p>{label}: {legend}</p>'
        f'<div class="hover-map" role="img" aria-label="{label}">{mixed}</div></div>'
    )


def hover_map(points: np.ndarray, sentences: Sequence[str], groups: Sequence[str]) -> None:
    display(HTML(hover_map_html(points, sentences, groups)))
