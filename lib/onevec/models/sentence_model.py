"""A model with its tokenizer: sentences in, arrays out, and back."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerFast

from onevec.data.packing import Packed, cut_by_tokens, pack, token_ids
from onevec.data.spelling import foreign_rows, restore_spelling
from onevec.errors import AlphabetWarning, OnevecError, TruncationWarning, check_choice
from onevec.models.architecture import UNNAMED_TARGET, Architecture
from onevec.models.autoencoder import Autoencoder, build_autoencoder
from onevec.models.device import encodes_in_bf16, products_in_bf16
from onevec.models.folder import load_folder, save_folder
from onevec.models.generation import Sampling, generate, log_likelihoods
from onevec.models.latent import Posterior

ENCODE_TOKENS = {"cpu": 1024}  # a batch whose activations stay in a CPU's cache
DEFAULT_ENCODE_TOKENS = 32_768
DECODE_ROWS, DECODE_TOKENS = 256, 80
UNIT_TOLERANCE = 0.01  # of a length of 1, after a store has rounded the vector
READABLE_LENGTHS = (0.4, 2.0)  # as multiples of the usual one; beyond them, decoding falls apart
BLANK_COSINE = 0.999
_SURROGATE = re.compile("[\ud800-\udfff]")


def checked(sentences: Iterable[str]) -> list[str]:
    if isinstance(sentences, str):
        return checked([sentences])
    if getattr(sentences, "ndim", 1) != 1 or not isinstance(sentences, Iterable):
        raise OnevecError(f"Give a list or column of sentences, not a {type(sentences).__name__}.")
    texts = list(sentences)
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise OnevecError(f"The item at position {position} is {text!r:.40}, and not text.")
        if not text.isascii() and _SURROGATE.search(text):
            raise OnevecError(f"The text at position {position} is not valid Unicode.")
    return texts


def _array(rows: Tensor, given: Iterable[str]) -> np.ndarray:
    array = rows.cpu().numpy()
    return array[0] if isinstance(given, str) else array


def _at_least(**arguments: tuple[int, int]) -> None:
    for name, (value, least) in arguments.items():
        if value < least:
            raise OnevecError(f"`{name}` is {value}, and must be at least {least}.")


class SentenceModel(nn.Module):
    bf16 = False  # whether it encodes in that

    def __init__(self, autoencoder: Autoencoder, tokenizer: PreTrainedTokenizerFast) -> None:
        super().__init__()
        self.autoencoder, self.tokenizer = autoencoder, tokenizer
        self.architecture = autoencoder.architecture
        self.width = self.architecture.vector_width
        self.eval()

    @classmethod
    def new(cls, architecture: Architecture, tokenizer: PreTrainedTokenizerFast, seed: int) -> Self:
        """A model before its training."""
        torch.manual_seed(seed)
        return cls(build_autoencoder(architecture, tokenizer), tokenizer)

    @classmethod
    def load(
        cls, folder: Path, device: str | torch.device = "cpu", precision: str = "fp32"
    ) -> Self:
        model = cls(*load_folder(folder)).to(device)
        model.bf16 = encodes_in_bf16(precision, model.device)
        return model

    def save(self, folder: str | Path, half: bool = False) -> None:
        save_folder(self.autoencoder, self.tokenizer, Path(folder).expanduser(), half)

    @property
    def device(self) -> torch.device:
        return self.autoencoder.table.weight.device

    def token_ids(self, sentences: Sequence[str]) -> list[list[int]]:
        limit = self.architecture.max_tokens
        ids = token_ids(self.tokenizer, list(sentences), limit + 1)
        if long := [row for row, tokens in enumerate(ids) if len(tokens) > limit]:
            warnings.warn(TruncationWarning(long, limit), stacklevel=1)
        for row in long:
            del ids[row][-2]
        return ids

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
        if rows := foreign_rows(self.tokenizer, sentences):
            warnings.warn(AlphabetWarning(rows), stacklevel=1)
        mean = torch.empty(len(sentences), self.width, device=self.device)
        spread = torch.empty_like(mean) if self.architecture.latent == "gaussian" else None
        with products_in_bf16(self.bf16, self.device):
            for places, tokens in self.batches(sentences):
                part = self.autoencoder(tokens)
                mean[places] = part.mean
                if spread is not None:
                    spread[places] = part.log_variance
        return Posterior(mean, spread)

    def _require(self, method: str, gaussian: bool = False, decoder: bool = False) -> None:
        if gaussian and self.architecture.latent != "gaussian":
            raise OnevecError(f"`{method}` needs a Gaussian latent, and this model's is a point.")
        if decoder and self.autoencoder.decoder is None:
            raise OnevecError(
                f"`{method}` needs a decoder, and this model was trained without one."
            )

    def encode(self, sentences: Iterable[str], unit: bool = False) -> np.ndarray:
        """The posterior means, (n, width), or (width,) for a bare string. `unit`: of length 1."""
        means = self._posterior(checked(sentences)).mean
        return _array(nn.functional.normalize(means) if unit else means, sentences)

    def posterior(self, sentences: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """Means and standard deviations."""
        self._require("posterior", gaussian=True)
        mean, log_variance = self._posterior(checked(sentences))
        assert log_variance is not None
        return _array(mean, sentences), _array((log_variance / 2).exp(), sentences)

    def outlier_score(self, sentences: Iterable[str]) -> np.ndarray:
        """The KL from the prior, in nats."""
        self._require("outlier_score", gaussian=True)
        return _array(self._posterior(checked(sentences)).kl().sum(-1), sentences)

    def _latents(self, vectors: np.ndarray, method: str = "decode") -> Tensor:
        try:
            z = np.asarray(vectors, np.float32)
        except (TypeError, ValueError):
            raise OnevecError(f"`{method}` takes vectors, as `encode` gives them.") from None
        if z.size and (z.ndim not in (1, 2) or z.shape[-1] != self.width):
            raise OnevecError(f"`{method}` takes vectors of {self.width} numbers, not {z.shape}.")
        if not np.isfinite(z).all():
            raise OnevecError(f"`{method}` takes finite vectors.")
        return torch.tensor(z.reshape(-1, self.width).copy(), device=self.device)

    def _generate(
        self,
        z: Tensor,
        beams: int,
        language: int,
        max_tokens: int | None,
        sampling: Sampling | None = None,
    ) -> list[list[int]]:
        start, end = self.token_ids([""])[0]
        limit = self.architecture.max_tokens
        # A vector that was written by rotation holds a sentence of any length up to the limit.
        usual = limit if self.architecture.pooling == "rotary" else DECODE_TOKENS
        limit = min(max_tokens or usual, limit)
        return [
            ids
            for chunk in z.split(max(1, DECODE_ROWS // beams))
            if len(chunk)
            for ids in generate(
                self.autoencoder, chunk, start, end, limit, beams, language, sampling
            )
        ]

    def _lengths(self, sentences: list[list[int]]) -> Tensor:
        """Of the vectors of these tokens, (n, 1)."""
        start, end = self.token_ids([""])[0]
        marked = [[start, *ids[: self.architecture.max_tokens - 2], end] for ids in sentences]
        parts = (marked[n : n + DECODE_ROWS] for n in range(0, len(marked), DECODE_ROWS))
        return torch.cat([self(pack(p).to(self.device)) for p in parts]).norm(dim=1)[:, None]

    @torch.no_grad()
    def _readable(self, z: Tensor, language: int, max_tokens: int | None = None) -> Tensor:
        """Rescale each unit vector, and each of a length that the decoder never reads.

        It is decoded at the usual length, and then takes that of the decoded sentence's vector.
        """
        words = np.random.default_rng(0).integers(len(self.tokenizer), size=(16, 6)).tolist()
        usual, peak = self._lengths(words).mean(), z.abs().amax(1, keepdim=True)
        length, (shortest, longest) = z.norm(dim=1), READABLE_LENGTHS
        far = (length < shortest * usual) | (length > longest * usual)
        zero = peak[:, 0] == 0
        if self.architecture.latent != "gaussian" and zero.any():  # else it is the prior's mean
            raise OnevecError(f"The vector at position {zero.nonzero()[0, 0]} is all zeros.")
        if not (odd := (far | ((length - 1).abs() < UNIT_TOLERANCE)) & ~zero).any():
            return z
        directions = nn.functional.normalize(z[odd] / peak[odd])  # a square might overflow
        drafts = self._generate(directions * usual, 1, language, max_tokens)
        return z.index_put((odd,), directions * self._lengths(drafts))

    def _language_number(self, language: str | None) -> int:
        targets = self.architecture.target_languages
        if language is None:
            return 0
        if targets in ((), (UNNAMED_TARGET,)):
            raise OnevecError("This model has no named target language. Leave `language` out.")
        check_choice("language", language, targets)
        return targets.index(language)

    def _written(self, decoded: list[list[int]]) -> list[str]:
        texts = [self.tokenizer.backend_tokenizer.decode(ids).strip() for ids in decoded]
        return restore_spelling(self.tokenizer, texts)

    def decode(
        self,
        vectors: np.ndarray,
        beams: int = 1,
        language: str | None = None,
        max_tokens: int | None = None,
        temperature: float = 0.0,
        seed: int | None = None,
    ) -> list[str]:
        """A sentence for each vector: in the target language, if the model translates."""
        self._require("decode", decoder=True)
        _at_least(beams=(beams, 1), max_tokens=(2 if max_tokens is None else max_tokens, 2))
        if not 0 <= temperature < np.inf:
            raise OnevecError(
                f"`temperature` is {temperature}, and must be 0 or a positive number."
            )
        if temperature and beams > 1:
            raise OnevecError("Sampling takes one beam. Give `temperature` or `beams`, not both.")
        number = self._language_number(language)
        z = self._readable(self._latents(vectors), number, max_tokens)
        sampling = Sampling(temperature, seed, self.device) if temperature else None
        decoded = self._generate(z, beams, number, max_tokens, sampling)
        if self.architecture.pooling == "rotary":  # a blank row, which no training text has
            blank = torch.cosine_similarity(z, self._posterior([""]).mean) > BLANK_COSINE
            decoded = [[] if b else ids for b, ids in zip(blank.tolist(), decoded, strict=True)]
        return self._written(decoded)

    def log_likelihood(
        self, vectors: np.ndarray, sentences: Iterable[str], language: str | None = None
    ) -> np.ndarray:
        """log p(sentence | vector) in nats, row by row. One vector serves all the sentences."""
        self._require("log_likelihood", decoder=True)
        texts, number = checked(sentences), self._language_number(language)
        z = self._readable(self._latents(vectors, "log_likelihood"), number)
        if len(z) not in (1, len(texts)):
            raise OnevecError(f"There are {len(z)} vectors for {len(texts)} sentences.")
        z, found = z.expand(len(texts), -1), z.new_empty(len(texts))
        for rows, tokens in self.batches(texts):
            found[rows] = log_likelihoods(self.autoencoder, z[rows], tokens, number)
        return _array(found, sentences)

    def _end(self, end: str | np.ndarray) -> np.ndarray:
        if isinstance(end, str):
            return self.encode(end)
        z = self._latents(end, "interpolate")
        if len(z) != 1:
            raise OnevecError(f"Each end of `interpolate` is one vector, and not {len(z)}.")
        return self._readable(z, 0)[0].cpu().numpy()

    def interpolate(
        self, a: str | np.ndarray, b: str | np.ndarray, steps: int = 7, beams: int = 1
    ) -> list[str]:
        """The sentences at even steps from one sentence or vector to another, ends included."""
        self._require("interpolate", decoder=True)
        _at_least(steps=(steps, 2))
        return self.decode(np.linspace(self._end(a), self._end(b), steps), beams)

    def sample(self, n: int, seed: int | None = None) -> list[str]:
        """Sentences decoded from draws of the prior."""
        self._require("sample", gaussian=True, decoder=True)
        _at_least(n=(n, 0))
        draws = np.random.default_rng(seed).standard_normal((n, self.width))
        return self._written(self._generate(self._latents(draws), 1, 0, None))
