"""From the pooled vector to the sentence's place in the latent space."""

from typing import NamedTuple, get_args

from torch import Tensor, nn

from onevec.errors import check_choice
from onevec.models.architecture import LatentKind

# Without the LayerNorm the means start small, and unit noise would drown them.
INITIAL_LOG_VARIANCE = -4.0


class Posterior(NamedTuple):
    mean: Tensor
    log_variance: Tensor | None  # None for a point

    def sample(self, noise: Tensor) -> Tensor:
        if self.log_variance is None:
            return self.mean
        return self.mean + (self.log_variance / 2).exp() * noise

    def kl(self) -> Tensor:
        """KL(q(z|x) || N(0, I)) for each sentence and dimension, in nats."""
        assert self.log_variance is not None
        return (self.mean**2 + self.log_variance.exp() - self.log_variance - 1) / 2

    def rows(self, index: Tensor | slice) -> "Posterior":
        spread = self.log_variance
        return Posterior(self.mean[index], None if spread is None else spread[index])


class Latent(nn.Module):
    """`gaussian`: two linear heads. `linear`: the mean alone. `point`: the pooled vector itself."""

    def __init__(self, width: int, kind: LatentKind, norm: bool, latent_width: int = 0) -> None:
        super().__init__()
        check_choice("kind", kind, get_args(LatentKind))
        size = latent_width or width
        self.mean = nn.Identity() if kind == "point" else nn.Linear(width, size)
        self.log_variance = nn.Linear(width, size) if kind == "gaussian" else None
        # BiVaSE's released code sends both heads through one and the same LayerNorm.
        self.norm = nn.LayerNorm(size) if norm else nn.Identity()
        if self.log_variance is not None and not norm:
            nn.init.zeros_(self.log_variance.weight)
            nn.init.constant_(self.log_variance.bias, INITIAL_LOG_VARIANCE)

    def forward(self, pooled: Tensor) -> Posterior:
        mean = self.norm(self.mean(pooled).float())
        if self.log_variance is None:
            return Posterior(mean, None)
        return Posterior(mean, self.norm(self.log_variance(pooled).float()))
