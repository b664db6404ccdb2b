"""Nearest neighbours in blocks, and the pairs that margin scoring finds among them."""

import numpy as np
import pandas as pd
import torch

BLOCK = 512  # rows whose cosines with a whole file are held at once
NEIGHBOURS = 4  # the recorded threshold holds for this number only


def nearest(queries: np.ndarray, keys: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """For unit vectors: each query's k highest cosines, and the places of those keys."""
    # Made beforehand: small arrays left between the blocks keep their memory from being reused.
    cosines, places = np.empty((len(queries), k)), np.empty((len(queries), k), int)
    for start in range(0, len(queries), BLOCK):
        rows = slice(start, start + BLOCK)
        block = torch.from_numpy(queries[rows] @ keys.T)
        cosines[rows], places[rows] = (part.numpy() for part in block.topk(k))
    return cosines, places


def margin_pairs(source: np.ndarray, target: np.ndarray, k: int = NEIGHBOURS) -> pd.DataFrame:
    """The places of the unit vectors that choose each other, with their cosine and margin."""
    forward, backward = nearest(source, target, k), nearest(target, source, k)
    # How near each sentence is to its neighbours at large. The floor keeps the ratio's sign.
    around_source, around_target = (c.clip(1e-6).mean(1) for c, _ in (forward, backward))

    def choices(
        cosines: np.ndarray, places: np.ndarray, own: np.ndarray, other: np.ndarray
    ) -> list:
        margins = cosines / ((own[:, None] + other[places]) / 2)
        best = np.arange(len(margins)), margins.argmax(1)
        return [places[best], cosines[best], margins[best]]

    chosen, cosine, margin = choices(*forward, around_source, around_target)
    chosen_back = choices(*backward, around_target, around_source)[0]
    places = np.arange(len(source))
    pairs = pd.DataFrame({"source": places, "target": chosen, "cosine": cosine, "margin": margin})
    return pairs[chosen_back[chosen] == places]
