"""Maps of latent spaces."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.collections import LineCollection

from onevec.study import style
from onevec.study.plots.grid import panels, shared_legend

JOINED_TRIPLES = 30
TENSE_COLOURS = {"past": style.PURPLE, "present": style.GREEN, "future": "#000000"}


def _scatter(
    axis: Any, points: pd.DataFrame, method: str, groups: pd.Series, colours: Mapping[str, str]
) -> None:
    # Drawn in a random order, so that no group hides the others.
    mixed = points.assign(colour=groups.map(colours).to_numpy()).sample(frac=1, random_state=0)
    axis.scatter(mixed[f"{method}_1"], mixed[f"{method}_2"], s=6, lw=0, c=list(mixed["colour"]))
    for name in groups.unique():
        axis.scatter([], [], s=30, color=colours[name], label=name)
    axis.set(xlabel=f"{method.upper()} 1", ylabel=f"{method.upper()} 2", xticks=[], yticks=[])


def maps(points: pd.DataFrame, sentences: pd.DataFrame) -> None:
    figure, axes = panels(3, 2, height=5.2)
    words = sentences["text"].str.split().str.len()
    for (first, second, third), method in zip(axes.reshape(2, 3), ("umap", "pca"), strict=True):
        _scatter(first, points, method, sentences["language"], style.LANGUAGE_COLOURS)
        _scatter(second, points, method, sentences["tense"], TENSE_COLOURS)
        dots = third.scatter(
            points[f"{method}_1"], points[f"{method}_2"], s=6, lw=0, c=words, cmap="viridis"
        )
        third.set(xlabel=f"{method.upper()} 1", ylabel=f"{method.upper()} 2", xticks=[], yticks=[])
        figure.colorbar(dots, label="words")
    for axis, title in zip(axes, ("language", "tense", "length"), strict=False):
        axis.set_title(f"by {title}")
    shared_legend(figure, 6)


def phase_maps(points: Mapping[str, pd.DataFrame], sentences: pd.DataFrame) -> None:
    figure, axes = panels(len(points), 2, height=4.2)
    for top, bottom, (title, table) in zip(*axes.reshape(2, -1), points.items(), strict=True):
        _scatter(top, table, "umap", sentences["language"], style.LANGUAGE_COLOURS)
        _scatter(bottom, table, "umap", sentences["tense"], TENSE_COLOURS)
        top.set_title(title)
    shared_legend(figure, 6)


def joined_spaces(points: Mapping[str, pd.DataFrame], sentences: pd.DataFrame) -> None:
    """Lines join some English sentences to their translations."""
    figure, axes = panels(len(points), 2, height=5.4)
    triples = sentences["triple"].nunique()
    for number, (title, table) in enumerate(points.items()):
        for axis, method in zip(axes[number :: len(points)], ("umap", "pca"), strict=True):
            by_language = table[[f"{method}_1", f"{method}_2"]].to_numpy().reshape(-1, triples, 2)
            english, *others = by_language[:, :: triples // JOINED_TRIPLES]
            for other in others:
                axis.add_collection(
                    LineCollection(list(np.stack([english, other], 1)), color="0.25", lw=0.5)
                )
            _scatter(axis, table, method, sentences["language"], style.LANGUAGE_COLOURS)
        axes[number].set_title(title)
    shared_legend(figure)


def outliers(table: pd.DataFrame) -> None:
    _, (axis,) = panels(height=2.6)
    languages = table["language"].unique()
    palette = {name: style.LANGUAGE_COLOURS[name] for name in languages}
    sns.stripplot(
        table, x="kl", y="kind", hue="language", dodge=True, size=2.5, palette=palette, ax=axis
    )
    axis.set(xlabel="KL from the prior (nats)", ylabel="sentence")
    sns.move_legend(axis, "center left", bbox_to_anchor=(1, 0.5))


def cosines(tables: Mapping[str, np.ndarray], labels: list[str], block: int = 1) -> None:
    """Heat maps on one scale. Each label names `block` rows."""
    columns = min(len(tables), 2 if block > 1 else 3)
    rows = -(-len(tables) // columns)
    figure, axes = panels(
        columns, rows, height=rows * 5.2 / max(columns, 2) + 0.8, sharex=True, sharey=True
    )
    ticks = np.arange(len(labels)) * block + (block - 1) / 2
    for axis, (model, table) in zip(axes, tables.items(), strict=False):
        image = axis.imshow(table, vmin=0, vmax=1, cmap="viridis")
        axis.set_title(model)
        axis.set_yticks(ticks, labels, size=8)
        axis.set_xticks(
            ticks,
            labels if block > 1 else [str(n + 1) for n in range(len(labels))],
            size=8,
            rotation=90 * (block > 1),
        )
    for axis in axes[len(tables) :]:
        axis.remove()
    figure.colorbar(image, ax=list(axes[: len(tables)]), label="cosine", shrink=0.6, extend="min")
