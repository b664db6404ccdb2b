"""The tests of meaning for a comparison over several seeds, which needs each item's outcome."""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from onevec.evaluation.comparisons import Estimate, mean_estimate, spearman_estimate
from onevec.evaluation.crosslingual import answer_ranks, paired_cosines, retrieval_hits, rows_of
from onevec.evaluation.models import Trained
from onevec.evaluation.probes import fit_probe, split_of
from onevec.steps.translation import Tests
from onevec.study.results import Result
from onevec.study.store import current, stored
from onevec.training.runtime import Runtime


@stored("{model.name}-meaning")
def meaning_outcomes(
    ntrex: Result,
    sib200: Result,
    stsb: Result,
    tatoeba: Result,
    xquad: Result,
    model: Trained,
    language: str,
    test_rows: int,
    runtime: Runtime,
) -> dict[str, Any]:
    encoder, rated = model.load(runtime), rows_of(stsb, "en", test_rows)
    cosines = paired_cosines(encoder.encode(rated["first"]), encoder.encode(rated["second"]))
    topics, (text, labels) = rows_of(sib200, "en"), split_of(rows_of(sib200, "en"), "test")
    named = fit_probe(encoder.encode, topics)[0].predict(encoder.encode(text))
    outcomes = {
        "XQuAD": (1 / answer_ranks(encoder, rows_of(xquad, "en", test_rows))).round(4),
        "SIB-200": (named == labels).astype(int),
    }
    for name, test_set, rows in [("Tatoeba", tatoeba, 0), ("NTREX", ntrex, test_rows)]:
        if language in test_set["languages"]:
            found, _ = retrieval_hits(encoder, rows_of(test_set, language, rows))
            outcomes[name] = found.astype(int)
    return {"ratings": rated["score"], "cosine_ranks": rankdata(cosines), "outcomes": outcomes}


def meaning_estimates(
    models: list[Trained], tests: Tests, language: str = ""
) -> dict[str, Estimate]:
    """Three English tests, over a model for each seed. A `language` adds retrieval from it."""
    sets = [tests[name] for name in ("ntrex", "sib200", "stsb", "tatoeba", "xquad")]
    found = [
        meaning_outcomes(*sets, model, language, tests.rows, current().runtime) for model in models
    ]
    ranks = np.transpose([each["cosine_ranks"] for each in found])
    scores = {"STS-B": spearman_estimate(found[0]["ratings"], ranks)}
    for name in found[0]["outcomes"]:
        scores[name] = mean_estimate(np.transpose([each["outcomes"][name] for each in found]))
    return scores
