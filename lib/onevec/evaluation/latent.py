"""Whether a latent space is in use, and what it looks like."""

import math
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity
from torch import Tensor

from onevec.data.batching import TokenisedCorpus
from onevec.models.autoencoder import Autoencoder
from onevec.models.latent import Posterior
from onevec.training.pretraining import dev_batches

ACTIVE_VARIANCE = 0.01
NEIGHBOURS = 10


def mutual_information(posterior: Posterior, noise: Tensor) -> float:
    """E[log q(z|x) - log q(z)], with q(z) the mixture of these N posteriors. At most log N."""
    assert posterior.log_variance is not None
    z, mean = posterior.sample(noise).double(), posterior.mean.double()
    log_variance = posterior.log_variance.double()
    precision = (-log_variance).exp()
    constant = (mean**2 * precision + log_variance).sum(1)
    log_density = -(z**2 @ precision.T - 2 * z @ (mean * precision).T + constant) / 2
    return float((log_density.diagonal() - log_density.logsumexp(1)).mean()) + math.log(len(z))


@torch.no_grad()
def latent_statistics(
    model: Autoencoder, tokens: Path, floor: float
) -> tuple[dict[str, float], pd.DataFrame]:
    """Figures for each dev sentence on average, and a table with a row for each dimension."""
    dev, matched, shuffled, predicted, parts = TokenisedCorpus(tokens, "dev"), 0.0, 0.0, 0, []
    for _, batch in dev_batches(dev, model):
        assert batch.decoded is not None
        rows, noise, inputs, labels, language, _ = batch.decoded
        q = model(batch.encoded).rows(rows)
        z = q.sample(noise)
        matched += model.reconstruction(z, inputs, labels, language).item()
        # A batch holds one language and like lengths, so those two survive the shuffle.
        shuffled += model.reconstruction(z.roll(1, 0), inputs, labels, language).item()
        predicted += len(labels)
        parts.append((*q, noise))
    n = len(dev)
    mean = torch.cat([part[0] for part in parts])
    dimensions = pd.DataFrame({"variance_of_mean": mean.var(0, correction=0).cpu().numpy()})
    figures = {
        "sentences": n,
        "tokens_per_sentence": predicted / n,
        "reconstruction": matched / n,
        "reconstruction_shuffled": shuffled / n,
        "active_units": int((dimensions["variance_of_mean"] > ACTIVE_VARIANCE).sum()),
    }
    if parts[0][1] is not None:
        log_variance, noise = (torch.cat([part[i] for part in parts]).cpu() for i in (1, 2))
        posterior = Posterior(mean.cpu(), log_variance)
        dimensions["kl"] = posterior.kl().mean(0).numpy()
        figures |= {
            "kl": float(posterior.kl().sum(1).mean()),
            "kl_clamped": float(posterior.kl().clamp_min(floor).sum(1).mean()),
            "mutual_information": mutual_information(posterior, noise),
        }
    return figures, dimensions


def project(vectors: np.ndarray, seed: int) -> pd.DataFrame:
    """Two maps of the same vectors: PCA keeps large distances, and UMAP keeps neighbours."""
    with warnings.catch_warnings():
        # umap reports optional packages that it lacks, and defaults that later versions change.
        warnings.simplefilter("ignore", ImportWarning)
        warnings.simplefilter("ignore", FutureWarning)
        from umap import UMAP

        nearby = UMAP(metric="cosine", random_state=seed, n_jobs=1).fit_transform(vectors)
    linear = PCA(2, svd_solver="full").fit_transform(vectors)
    return pd.DataFrame(np.hstack([nearby, linear]), columns=["umap_1", "umap_2", "pca_1", "pca_2"])


def neighbours(vectors: np.ndarray, count: int = NEIGHBOURS) -> tuple[np.ndarray, np.ndarray]:
    """Each vector's nearest others, and their cosines."""
    cosines = cosine_similarity(vectors)
    np.fill_diagonal(cosines, -np.inf)
    nearest = np.argsort(-cosines, axis=1)[:, :count]
    return nearest, np.take_along_axis(cosines, nearest, 1)
