"""Whether a training helped: its dev scores before and after, in words and as a card."""

import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from onevec.data import sample
from onevec.evaluation.crosslingual import retrieval_hits
from onevec.evaluation.intervals import mean_score
from onevec.evaluation.roundtrip import exact_matches, rebuilt
from onevec.evaluation.translation import translation_scores
from onevec.files import replacing
from onevec.hashing import digest
from onevec.models.sentence_model import SentenceModel

CARD = "README.md"
_SEAL = re.compile(r"(.*)<!-- onevec card (\w+) -->\n", re.DOTALL)
SEEN = (
    "Caution: if the start was trained on any of these dev rows, both scores are too high, and the "
    "change may hide a gain. The models that ship have read Tatoeba, WMT news, Wikipedia and "
    "other public text."
)


def _change(before: np.ndarray, after: np.ndarray, digits: int = 3) -> tuple[str, int]:
    """The paired difference with its interval, and its sign if that excludes 0."""
    value, low, high, _ = mean_score(after.astype(float) - before)
    words = f"{value:+.{digits}f} [{low:+.{digits}f}, {high:+.{digits}f}]"
    return words, int(low > 0) - int(high < 0)


def _verdict(sign: int) -> str:
    return {1: "Training helped.", -1: "Training did harm.", 0: "That may be chance."}[sign]


def _decoded(model: SentenceModel, dev: pd.DataFrame) -> tuple[list[str], list[str]]:
    """What the decoder writes for the dev rows, and what it should."""
    if not (targets := model.architecture.target_languages):
        return rebuilt(model, list(dev["text"])), list(dev["text"])
    decoded, wanted = [], []
    for name, rows in dev.groupby("target_language"):
        language = str(name) if len(targets) > 1 else None
        decoded += model.decode(model.encode(rows["text"]), language=language)
        wanted += list(rows["target"])
    return decoded, wanted


def _retrieval(before: SentenceModel, after: SentenceModel, dev: pd.DataFrame) -> str:
    groups = [
        rows.rename(columns={"target": "english"}) for _, rows in dev.groupby("target_language")
    ]
    old, new = (np.concatenate([retrieval_hits(m, g)[0] for g in groups]) for m in (before, after))
    change, sign = _change(old, new)
    return (
        f"Dev retrieval accuracy: {new.mean():.3f} among {len(dev):,} pairs (before training: "
        f"{old.mean():.3f}), a change of {change}. {_verdict(sign)}"
    )


def _loss(before: SentenceModel, after: SentenceModel, texts: list[str]) -> str:
    new = -after.log_likelihood(after.encode(texts), texts)
    now = f"Dev reconstruction loss: {new.mean():.1f} nats a sentence over {len(texts):,}"
    if before.architecture.decoder != after.architecture.decoder:
        return f"{now}. The decoder is new, so the start has no such score."
    old = -before.log_likelihood(before.encode(texts), texts)
    change, sign = _change(old, new, 1)
    return f"{now} (before training: {old.mean():.1f}), a change of {change}. {_verdict(-sign)}"


def _decoder(model: SentenceModel, dev: pd.DataFrame) -> str:
    decoded, wanted = _decoded(model, dev)
    if model.architecture.pooling == "rotary":
        exact = exact_matches(wanted, decoded).sum()
        return f"Dev exact match: {exact:,} of {len(dev):,} sentences come back as they were."
    (bleu, _), (chrf, _) = translation_scores(decoded, wanted).values()
    scores = (f"{s.value:.1f} [{s.ci_low:.1f}, {s.ci_high:.1f}]" for s in (bleu, chrf))
    return "The decoder's dev BLEU is {}, and its chrF {}, out of 100.".format(*scores)


def _other_languages(before: SentenceModel, after: SentenceModel) -> list[str]:
    """Those that the start knows: it finds at least half of their translations."""
    table = sample.table("translations").merge(sample.table("labelled")[["en", "hu", "es"]])
    lines = []
    for language in table.columns.drop("en"):
        pairs = pd.DataFrame({"text": table[language], "english": table["en"]})
        if (old := retrieval_hits(before, pairs)[0]).mean() >= 0.5:
            new = retrieval_hits(after, pairs)[0]
            lines.append(
                f"  {language}: {old.mean():.3f} to {new.mean():.3f}, {_change(old, new)[0]}"
            )
    opening = (
        f"Retrieval into English in the start's languages, on {len(table)} model-written pairs:"
    )
    return [opening, *lines] if lines else []


def outcome(before: SentenceModel, after: SentenceModel, dev: pd.DataFrame, continued: bool) -> str:
    """`before` is the start of a `continued` training, or else the untrained model."""
    with warnings.catch_warnings(action="ignore"):  # training has counted the rows that are cut
        if after.architecture.target_languages:
            lines = [_retrieval(before, after, dev)]
        else:
            lines = [_loss(before, after, list(dev["text"]))]
        lines.append(_decoder(after, dev))
        if continued:
            lines += [*_other_languages(before, after), SEEN]
    return "\n".join(lines)


def write_card(folder: Path, facts: dict[str, str], scores: str) -> bool:
    """Unless the folder has a card that someone has written or edited."""
    if (path := folder / CARD).exists():
        sealed = _SEAL.fullmatch(path.read_text("utf-8", errors="replace"))
        if not sealed or digest(sealed[1]) != sealed[2]:
            return False
    listed = "\n".join(f"{name}: {value}" for name, value in facts.items())
    # Indented, so that a file's name is never read as Markdown.
    made, scored = ("\n".join(f"    {n}" for n in part.splitlines()) for part in (listed, scores))
    text = (
        f"# A model from onevec train\n\n{made}\n\n## Scores\n\nThe dev rows were kept out of "
        f"this training. Brackets hold 95% intervals, paired for a change.\n\n{scored}\n\n"
        "The model may give away its training text, and its decoder can read its vectors.\n\n"
    )
    with replacing(path) as scratch:
        scratch.write_text(f"{text}<!-- onevec card {digest(text)} -->\n", "utf-8")
    return True
