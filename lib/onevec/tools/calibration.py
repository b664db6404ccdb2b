"""`python -m onevec.tools.calibration` measures a model's thresholds on public pairs.

Development pairs choose each threshold. Test pairs only report on it.
"""

import json
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_curve
from sklearn.preprocessing import normalize

from onevec.data.benchmarks import PublicBenchmarks
from onevec.data.tasks import loose_identity
from onevec.errors import OnevecError
from onevec.files import write_json
from onevec.tools.encoding import open_encoder
from onevec.tools.mining import margin_pairs
from onevec.tools.thresholds import RECORD, parameters_hash

Encode = Callable[[Iterable[str]], np.ndarray]

LANGUAGES = ("hu", "es")
SAME_MEANING = 4  # of STS-B's 5: "mostly equivalent"
DUPLICATE_BETA = 0.5  # dropping a distinct row costs more than keeping a duplicate


def best_threshold(scores: Any, right: Any, wanted: int, beta: float = 1) -> float:
    """The one with the highest F-score. `wanted` also counts true pairs that have no score."""
    precision, recall, thresholds = precision_recall_curve(right, scores)
    precision, recall = precision[:-1], recall[:-1] * np.sum(right) / wanted
    f_score = precision * recall / (beta**2 * precision + recall).clip(1e-12)
    # Rounded down, so that the pair which set it still passes.
    return float(np.floor(float(thresholds[f_score.argmax()]) * 1000) / 1000)


def _share(hits: int, n: int) -> list[float]:
    low, high = binomtest(hits, n).proportion_ci(method="wilson") if n else (0, 1)
    return [round(float(value), 3) for value in (hits / max(n, 1), low, high)]


def precision_and_recall(scores: Any, right: Any, wanted: int, threshold: float) -> dict[str, Any]:
    kept = np.asarray(right)[np.asarray(scores) >= threshold]
    hits = int(kept.sum())
    return {
        "true_pairs": wanted,
        "precision": _share(hits, len(kept)),
        "recall": _share(hits, wanted),
    }


def unaligned(pairs: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Two files, in which half of the sentences have a partner: the one with the same index."""
    repeated = (
        pairs[["text", "english"]].map(loose_identity).apply(pd.Series.duplicated).any(axis=1)
    )
    mixed = pairs[~repeated].sample(frac=1, random_state=0)
    third = len(mixed) // 3
    return mixed["text"].iloc[: 2 * third], mixed["english"].iloc[third : 3 * third]


def _mined(encode: Encode, pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, int]:
    source, target = unaligned(pairs)
    found = margin_pairs(encode(source), encode(target))
    right = source.index[found["source"]] == target.index[found["target"]]
    return found["margin"].to_numpy(), right, len(source.index.intersection(target.index))


def _sib200_pairs(rows: pd.DataFrame, language: str) -> pd.DataFrame:
    """Its files have the same sentences in the same order, in every language."""
    own, english = (
        rows[(rows["language"] == name) & (rows["split"] != "test")] for name in (language, "en")
    )
    if list(own["label"]) != list(english["label"]):
        raise OnevecError(f"SIB-200's rows in {language} are not in the order of the English.")
    return pd.DataFrame({"text": list(own["text"]), "english": list(english["text"])})


def mining(encode: Encode, benchmarks: Any) -> dict[str, Any]:
    sib200 = benchmarks.sib200()
    dev = {("SIB-200", "dev", n): _mined(encode, _sib200_pairs(sib200, n)) for n in LANGUAGES}
    margins, right, wanted = zip(*dev.values(), strict=True)
    threshold = best_threshold(np.concatenate(margins), np.concatenate(right), sum(wanted))
    test = {
        (name, "test", language): _mined(encode, rows[rows["language"] == language])
        for name, rows in {"NTREX": benchmarks.ntrex(), "Tatoeba": benchmarks.tatoeba()}.items()
        for language in LANGUAGES
    }
    return _report(dev | test, threshold)


def duplicates(encode: Encode, benchmarks: Any) -> dict[str, Any]:
    def compared(language: str, split: str) -> tuple[np.ndarray, np.ndarray, int]:
        table = benchmarks.stsb_dev() if split == "dev" else benchmarks.stsb()
        pairs = table[table["language"] == language]
        same = pairs["score"].to_numpy() >= SAME_MEANING
        return (encode(pairs["first"]) * encode(pairs["second"])).sum(1), same, int(same.sum())

    dev = compared("en", "dev")
    test = {("STS-B", "test", language): compared(language, "test") for language in ("en", "es")}
    return _report({("STS-B", "dev", "en"): dev} | test, best_threshold(*dev, DUPLICATE_BETA))


def _report(sets: dict[tuple[str, str, str], Any], threshold: float) -> dict[str, Any]:
    scores = [
        {"set": name, "used_as": role, "language": language}
        | precision_and_recall(scores, right, wanted, threshold)
        for (name, role, language), (scores, right, wanted) in sets.items()
    ]
    return {"threshold": threshold, "scores": scores}


def calibrate(encoder: Any, benchmarks: Any) -> dict[str, Any]:
    known: dict[str, np.ndarray] = {}  # the English side serves both languages

    def encode(texts: Iterable[str]) -> np.ndarray:
        texts = list(texts)
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, normalize(encoder.encode(new)), strict=True))
        return np.stack([known[text] for text in texts])

    tasks = {"mining": mining(encode, benchmarks), "duplicates": duplicates(encode, benchmarks)}
    return {"weights": parameters_hash(encoder)} | tasks


def main(
    model: Annotated[str, typer.Option(help="A folder or Hub name.")] = "bundled",
    record: Annotated[bool, typer.Option(help="Replace the record, in a checkout.")] = False,
) -> None:
    """Print a model's thresholds, with their precision and recall on public test sets."""
    try:
        measured = calibrate(open_encoder(model, "cpu"), PublicBenchmarks())
    except OnevecError as error:
        raise SystemExit(str(error)) from None
    print(json.dumps(measured, indent=1))
    if record:
        write_json(RECORD, measured)


if __name__ == "__main__":
    typer.run(main)
