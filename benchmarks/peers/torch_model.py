"""A tied language model on PyTorch's own LSTM."""

from typing import Any

import torch
from torch import nn


class TorchModel(nn.Module):  # type: ignore[misc]
    def __init__(self, vocab_size: int, units: int = 256, dropout: float = 0) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, units)
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.LSTM(units, units, 2, dropout=dropout)
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        self.bias = nn.Parameter(torch.zeros(vocab_size))

    def forward(self, inputs: torch.Tensor, targets: torch.Tensor, state: Any) -> tuple[torch.Tensor, Any]:
        """The mean cost, and the state cut off from its past."""
        outputs, state = self.layers(self.dropout(self.embedding(inputs)), state)
        outputs = self.dropout(outputs).flatten(0, 1)
        cost = nn.functional.cross_entropy(self.logits(outputs), targets.flatten())
        return cost, tuple(part.detach() for part in state)

    def logits(self, outputs: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(outputs, self.embedding.weight, self.bias)
