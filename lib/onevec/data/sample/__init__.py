"""The bundled sample. A language model wrote its sentences and their labels."""

from pathlib import Path

import pandas as pd

from onevec.data.readers import read_lines

FOLDER = Path(__file__).parent
LANGUAGES = ("en", "hu", "es")


def table(name: str) -> pd.DataFrame:
    """The file of this name, such as `training` or `labelled`."""
    header, *rows = (line.split("\t") for line in read_lines(FOLDER / f"{name}.tsv"))
    return pd.DataFrame(rows, columns=header)


def shown(languages: list[str]) -> pd.DataFrame:
    """The sentences that pages show: one row for each, with its triple's number and labels."""
    labelled = table("labelled").rename_axis("triple").reset_index()
    present = [language for language in languages if language in LANGUAGES] or ["en"]
    return labelled.melt(["triple", "topic", "tense"], present, "language", "text")


def opposites() -> pd.DataFrame:
    """A dev set for negation: "not awake" is "asleep", and is not "awake" or "not asleep"."""
    words = table("opposites").to_numpy()
    rows = [
        (frame.format(f"not {word}"), [frame.format(w) for w in (other, word, f"not {other}")])
        for word, other in [*words, *words[:, ::-1]]
        for frame in ("The man was {}.", "I think that they are {} now.", "It is {}.")
    ]
    return pd.DataFrame(rows, columns=["text", "choices"]).assign(label=0)
