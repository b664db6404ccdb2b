"""A model with its tokenizer: sentences in, arrays out, and back."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerFast

from onevec.data.casing import restore_capitals
from onevec.data.packing import Packed, cut_by_tokens, pack, token_ids
from onevec.errors import OnevecError
from onevec.models.autoencoder import Autoencoder
from onevec.models.folder import load_folder, save_folder
from onevec.models.generation import generate
from onevec.models.latent import Posterior

ENCODE_TOKENS = {"cpu": 1024}  # a batch whose activations stay in a CPU's cache
DEFAULT_ENCODE_TOKENS = 32_768
DECODE_ROWS = 256


class SentenceModel(nn.Module):
    def __init__(self, autoencoder: Autoencoder, tokenizer: PreTrainedTokenizerFast) -> None:
        super().__init__()
        self.autoencoder, self.tokenizer = autoencoder, tokenizer
        self.architecture = autoencoder.architecture
        self.width = self.architecture.width
        self.eval()

    @classmethod
    def load(cls, folder: str | Path, device: str | torch.device = "cpu") -> Self:
        return cls(*load_folder(Path(folder))).to(device)

    def save(self, folder: str | Path, half: bool = False) -> None:
        save_folder(self.autoencoder, self.tokenizer, Path(folder).expanduser(), half)

    @property
    def device(self) -> torch.device:
        return self.autoencoder.table.weight.device

    def token_ids(self, sentences: Sequence[str]) -> list[list[int]]:
        return token_ids(self.tokenizer, list(sentences), self.architecture.max_tokens)

    def features(self, sentences: Sequence[str]) -> Packed:
        return pack(self.token_ids(sentences))

    def forward(self, tokens: Packed) -> Tensor:
        return self.autoencoder(tokens).mean

    def batches(self, sentences: Sequence[str]) -> Iterator[tuple[np.ndarray, Packed]]:
        """Sentences of like length on the model's device, with their places in `sentences`."""
        ids = self.token_ids(sentences)
        budget = ENCODE_TOKENS.get(self.device.type, DEFAULT_ENCODE_TOKENS)
        for rows in cut_by_tokens(np.array([*map(len, ids)]), budget) if ids else []:
            yield rows, pack([ids[row] for row in rows]).to(self.device)

    @torch.no_grad()
    def _posterior(self, sentences: Sequence[str]) -> Posterior:
        mean = torch.empty(len(sentences), self.width, device=self.device)
        spread = torch.empty_like(mean) if self.architecture.latent == "gaussian" else None
        for rows, tokens in self.batches(sentences):
            part = self.autoencoder(tokens)
            mean[rows] = part.mean
            if spread is not None:
                spread[rows] = part.log_variance
        return Posterior(mean, spread)

    def _require(self, method: str, gaussian: bool = False, decoder: bool = False) -> None:
        if gaussian and self.architecture.latent != "gaussian":
            raise OnevecError(f"`{method}` needs a Gaussian latent, and this model's is a point.")
        if decoder and self.autoencoder.decoder is None:
            raise OnevecError(
                f"`{method}` needs a decoder, and this model was trained without one."
            )

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        """The posterior means, (n, width), or (width,) for a bare string."""
        if isinstance(sentences, str):
            return self.encode([sentences])[0]
        return self._posterior(sentences).mean.cpu().numpy()

    def posterior(self, sentences: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Means and standard deviations."""
        self._require("posterior", gaussian=True)
        mean, log_variance = self._posterior(sentences)
        assert log_variance is not None
        return mean.cpu().numpy(), (log_variance / 2).exp().cpu().numpy()

    def outlier_score(self, sentences: Sequence[str]) -> np.ndarray:
        """The KL from the prior, in nats."""
        self._require("outlier_score", gaussian=True)
        return self._posterior(sentences).kl().sum(-1).cpu().numpy()

    def decode(
        self, vectors: np.ndarray, beams: int = 1, language: str | None = None, max_tokens: int = 80
    ) -> list[str]:
        self._require("decode", decoder=True)
        targets = self.architecture.target_languages
        if language is not None and language not in targets:
            raise OnevecError(f"This model was not trained to translate into {language!r}.")
        z = torch.tensor(np.atleast_2d(vectors), dtype=torch.float32, device=self.device)
        start, end = self.token_ids([""])[0]
        limit = min(max_tokens, self.architecture.max_tokens)
        number = 0 if language is None else targets.index(language)
        texts = [
            self.tokenizer.backend_tokenizer.decode(ids).strip()
            for chunk in z.split(max(1, DECODE_ROWS // beams))
            if len(chunk)
            for ids in generate(self.autoencoder, chunk, start, end, limit, beams, number)
        ]
        words = self.tokenizer.init_kwargs.get("capitalised_words")
        return texts if words is None else restore_capitals(texts, words.split())

    def interpolate(self, a: str, b: str, steps: int = 7) -> list[str]:
        first, last = self.encode([a, b])
        return self.decode(np.linspace(first, last, steps))

    def sample(self, n: int, seed: int | None = None) -> list[str]:
        """Sentences decoded from draws of the prior."""
        self._require("sample", gaussian=True)
        return self.decode(np.random.default_rng(seed).standard_normal((n, self.width)))
