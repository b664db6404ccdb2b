"""BiVaSE's decoder: two GRU layers that start from z."""

import torch
from torch import Tensor, nn

from onevec.data.packing import Packed
from onevec.models.layers import dropout

# Autocast runs cuDNN's GRU in fp16 whatever it was asked for, and bf16 has no gradient scaler.
FP32_UNDER_BF16 = ("cuda",)


def _run(layer: nn.GRU, inputs: Tensor, state: Tensor) -> Tensor:
    kind = inputs.device.type
    if kind in FP32_UNDER_BF16 and torch.get_autocast_dtype(kind) == torch.bfloat16:
        with torch.autocast(kind, enabled=False):
            return layer(inputs.float(), state[None].float())[0]
    return layer(inputs, state[None])[0]


class GruDecoder(nn.Module):
    """In the paper's wiring, layer 2 starts from the mean of z and layer 1's last state.

    That state has read the whole target. With `causal`, both layers start from z alone.
    """

    def __init__(
        self, vocabulary: int, embedding: int, width: int, rate: float, causal: bool
    ) -> None:
        super().__init__()
        self.rate, self.causal = rate, causal
        self.bridge = nn.Sequential(nn.Linear(embedding, width), nn.Tanh(), nn.LayerNorm(width))
        self.first, self.first_norm = nn.GRU(width, width, batch_first=True), nn.LayerNorm(width)
        self.second, self.second_norm = nn.GRU(width, width, batch_first=True), nn.LayerNorm(width)
        self.state_norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, vocabulary)

    def output_layer(self, table: nn.Embedding) -> tuple[Tensor, Tensor]:
        return self.output.weight, self.output.bias

    def _handed_on(self, z: Tensor, last_state: Tensor) -> Tensor:
        return self.state_norm(z if self.causal else (z + last_state) / 2)

    def forward(self, tokens: Packed, z: Tensor, table: nn.Embedding, language: int = 0) -> Tensor:
        """The state from which each next token is predicted, (T, width)."""
        inputs = dropout(self.bridge(table(tokens.ids)), self.rate, self.training)
        first = _run(self.first, tokens.pad(inputs), z)
        last_state = first[torch.arange(len(z), device=z.device), tokens.lengths - 1]
        inputs = dropout(self.first_norm(first), self.rate, self.training)
        second = _run(self.second, inputs, self._handed_on(z, last_state))
        return dropout(self.second_norm(tokens.unpad(second)), self.rate, self.training)

    def start(self, z: Tensor) -> list[Tensor]:
        return [z, z, self._handed_on(z, z) if self.causal else z.new_zeros(len(z), 0, z.shape[1])]

    def step(
        self,
        ids: Tensor,
        position: int,
        cache: list[Tensor],
        table: nn.Embedding,
        language: int = 0,
    ) -> tuple[Tensor, list[Tensor]]:
        """One token further. The paper's wiring needs a last state that does not exist yet, so it
        takes the state after the prefix so far, and runs layer 2 over that prefix again."""
        z, state, memory = cache
        first, _ = self.first(self.bridge(table(ids))[:, None], state[None].contiguous())
        state, inputs = first[:, 0], self.first_norm(first)
        if self.causal:
            second, _ = self.second(inputs, memory[None].contiguous())
            memory = second[:, 0]
        else:
            memory = torch.cat([memory, inputs], 1)
            second, _ = self.second(memory, self._handed_on(z, state)[None])
        return self.second_norm(second[:, -1]), [z, state, memory]
