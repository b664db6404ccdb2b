"""Writing a sentence into one vector by rotation, and reading it back (Plate, 1995).

A vector of D numbers is D/2 pairs, and R(t) turns pair k by the angle 2πkt / (D/2). In the mean of
R(t) x_t over the tokens, R(-t) finds x_t again, with the other tokens as noise. With slots, each
x_t lies along a few fixed directions, and there is no such noise.
"""

from functools import lru_cache
from typing import Any, NoReturn

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from onevec.data.packing import Packed
from onevec.errors import OnevecError
from onevec.models.latent import Posterior

INITIAL_NOISE_LOGIT = -2.0


@lru_cache(maxsize=8)
def _turns(pairs: int, device: torch.device) -> Tensor:
    """Cosines and sines, (2, position, pair). They repeat after `pairs` positions."""
    steps = torch.arange(pairs)
    angles = (steps[:, None] * steps % pairs) * (2 * torch.pi / pairs)
    return torch.stack([angles.cos(), angles.sin()]).to(device)


def rotate(vectors: Tensor, positions: Tensor) -> Tensor:
    """R(t) x for each row x and its position t. A pair is one number from each half of the row."""
    first, second = vectors.chunk(2, -1)
    pairs = first.shape[-1]
    cos, sin = _turns(pairs, vectors.device).to(vectors.dtype).index_select(1, positions % pairs)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1)


def slot_directions(vector_width: int, slot_width: int) -> Tensor:
    """Rows of length 1 that `rotate` makes orthogonal to those of every other position.

    That holds for the first `vector_width // slot_width` positions.
    """
    pairs, starts = vector_width // 2, slot_width // 2
    flat = torch.eye(2).repeat_interleave(pairs, 1) / pairs**0.5
    positions = torch.arange(starts).repeat_interleave(2) * (pairs // starts)
    return rotate(flat.repeat(starts, 1), positions)


class RotaryPooling(nn.Linear):
    """Widens each token's state, turns it by its position, and takes the mean."""

    directions: Tensor | None

    def __init__(self, width: int, latent_width: int, slot_width: int = 0) -> None:
        super().__init__(width, slot_width or latent_width, bias=False)
        directions = slot_directions(latent_width, slot_width) if slot_width else None
        self.register_buffer("directions", directions, persistent=False)

    def pool(self, states: Tensor, tokens: Packed) -> Tensor:
        wide = self(states) if self.directions is None else self(states) @ self.directions
        turned = rotate(wide, tokens.positions).float()
        return tokens.pad(turned).sum(1) / tokens.lengths[:, None]

    @staticmethod
    def load(*_: Any, **__: Any) -> NoReturn:
        """What sentence-transformers calls. None of its own modules pools this way."""
        raise OnevecError("This model pools by rotation. Open it with `onevec.load`.")


class RotaryLatent(nn.Module):
    """A linear head would mix the pairs, so the mean keeps the pooled vector's direction.

    The model learns one variance for each sentence. The mean takes the rest of the prior's unit
    variance, which leaves a KL of -log σ for each dimension, on average.
    """

    def __init__(self, width: int, gaussian: bool) -> None:
        super().__init__()
        self.log_variance = nn.Linear(width, 1) if gaussian else None
        if self.log_variance is not None:
            nn.init.zeros_(self.log_variance.weight)
            nn.init.constant_(self.log_variance.bias, INITIAL_NOISE_LOGIT)

    def forward(self, pooled: Tensor) -> Posterior:
        direction = F.rms_norm(pooled.float(), pooled.shape[-1:], eps=1e-12)
        if self.log_variance is None:
            return Posterior(direction, None)
        logit = self.log_variance(pooled).float()
        return Posterior(
            direction * (-logit).sigmoid().sqrt(), F.logsigmoid(logit).expand_as(pooled)
        )
