"""What a trained model makes of the dev set and of the sample's sentences."""

from pathlib import Path

import numpy as np
import pandas as pd

from onevec.data import sample
from onevec.evaluation.latent import latent_statistics, neighbours, project
from onevec.study.recipes import bivase_stage
from onevec.study.results import Output, Result
from onevec.study.steps import data
from onevec.study.steps.training import bivase, load_model
from onevec.study.store import Study
from onevec.training.pretraining import Pretraining, Stage

SHOWN_TRIPLES = (8, 75, 140, 205, 262)
INTERPOLATED = ((8, 140), (75, 262))
PRIOR_SAMPLES = 8


def _shown(languages: list[str]) -> pd.DataFrame:
    rows = sample.shown(languages)
    return rows[rows["triple"].isin(SHOWN_TRIPLES)][["language", "text"]]


def statistics(study: Study, trained: Result, stage: Stage, tokens: Result) -> Result:
    """Whether z is in use, on the dev set, and what some of the sample's sentences decode to."""

    def compute(
        files: Path,
        trained: Result,
        stage: Stage,
        tokens: Result,
        languages: list[str],
        texts: list[str],
    ) -> Output:
        model = load_model(trained, study.runtime)
        figures, dimensions = latent_statistics(Pretraining(model.autoencoder, stage, tokens.files))
        rebuilt = _shown(languages)
        rebuilt["decoded"] = model.decode(model.encode(list(rebuilt["text"])))
        return Output(
            figures,
            {"dimensions": dimensions, "reconstructions": rebuilt},
            trained.record["weights"],
        )

    inputs = {"languages": study.params.languages, "texts": sample.checksums()}
    return study.step(
        f"{trained.name}-statistics",
        compute,
        1,
        trained=trained,
        stage=stage,
        tokens=tokens,
        **inputs,
    )


def after_phases(study: Study, last: int) -> dict[int, Result]:
    """`statistics` for BiVaSE's phases up to `last`."""
    tokens, before, results = data.tokens(study, data.corpus(study, "sentences")), None, {}
    for phase in range(1, last + 1):
        trained = bivase(study, phase)
        results[phase] = statistics(
            study, trained, bivase_stage(study.params, phase, before), tokens
        )
        before = trained.summary
    return results


def latent_map(study: Study, trained: Result, languages: list[str]) -> Result:
    """UMAP and PCA coordinates for the sample's labelled sentences, in `sample.shown`'s order."""

    def compute(
        files: Path, trained: Result, languages: list[str], seed: int, texts: list[str]
    ) -> Output:
        rows = sample.shown(languages)
        vectors = load_model(trained, study.runtime).encode(list(rows["text"]))
        nearest, _ = neighbours(vectors)
        language, tense, triple = (
            rows[name].to_numpy() for name in ("language", "tense", "triple")
        )
        summary = {
            "same_language": float((language[nearest] == language[:, None]).mean()),
            "same_tense": float((tense[nearest] == tense[:, None]).mean()),
            "translation_first": float((triple[nearest[:, 0]] == triple).mean()),
        }
        return Output(
            summary, {"points": project(vectors, seed).round(3)}, trained.record["weights"]
        )

    inputs = {"languages": languages, "seed": study.params.seed, "texts": sample.checksums()}
    return study.step(f"{trained.name}-map", compute, 1, trained=trained, **inputs)


def _odd_sentences(languages: list[str], seed: int) -> pd.DataFrame:
    """Sentences of the sample, each beside an ungrammatical version and a shuffled one."""
    rng, labelled, rows = np.random.default_rng(seed), sample.table("labelled"), []
    for language in [name for name in languages if f"{name}_broken" in labelled] or ["en"]:
        for good, broken in labelled[[language, f"{language}_broken"]].to_numpy():
            versions = {
                "original": good,
                "ungrammatical": broken,
                "shuffled": " ".join(rng.permutation(good.split())),
            }
            rows += [[language, kind, text] for kind, text in versions.items() if broken]
    return pd.DataFrame(rows, columns=["language", "kind", "text"])


def exploration(study: Study, trained: Result) -> Result:
    """Interpolations, samples from the prior, neighbours and outliers."""

    def compute(
        files: Path, trained: Result, languages: list[str], seed: int, texts: list[str]
    ) -> Output:
        model, rows = load_model(trained, study.runtime), sample.shown(languages)
        text = rows["text"].to_numpy()
        ends = [(text[a], text[b]) for a, b in INTERPOLATED] + [
            (text[INTERPOLATED[0][0]], text[-1])
        ]
        paths = [[a, b, line] for a, b in ends for line in model.interpolate(a, b)]
        nearest, cosines = neighbours(model.encode(list(text)), 3)
        close = [
            [text[row], text[other], cosine]
            for row in _shown(languages).index[::2]
            for other, cosine in zip(nearest[row], cosines[row], strict=True)
        ]
        odd = _odd_sentences(languages, seed)
        tables = {
            "interpolations": pd.DataFrame(paths, columns=["from", "to", "decoded"]),
            "samples": pd.DataFrame({"decoded": model.sample(PRIOR_SAMPLES, seed)}),
            "neighbours": pd.DataFrame(close, columns=["sentence", "neighbour", "cosine"]),
            "outliers": odd.assign(kl=model.outlier_score(list(odd["text"]))),
        }
        return Output(tables=tables, weights=trained.record["weights"])

    inputs = {
        "languages": study.params.languages,
        "seed": study.params.seed,
        "texts": sample.checksums(),
    }
    return study.step(f"{trained.name}-exploration", compute, 1, trained=trained, **inputs)
