"""Words a second of plain PyTorch with word_rnn's own recipe, so that both do the same arithmetic.

That is a tied 2 x 256 LSTM with normalisation, a residual and dropout, the same sampled softmax, and AdamW without
momentum on only the sampled rows of the word tables.
"""

import json
import math
import sys
import time
from typing import Any

import numpy as np
import torch
from torch import nn

from benchmarks.peers.corpus import in_columns, read_ids
from word_rnn.nn.sampled_words import WordSampler

WARM_UP = 3
UNITS = 256
RATE = 0.008
BETA2 = 0.999
WEIGHT_DECAY = 0.15
DROPOUT = 0.1


class RecipeModel(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.LSTM(UNITS, UNITS)
        self.second = nn.LSTM(UNITS, UNITS)
        self.gain = nn.Parameter(torch.ones(UNITS))
        self.states: list[Any] = [None, None]

    def forward(
        self, table: torch.Tensor, bias: torch.Tensor, ids: torch.Tensor, log_inclusion: torch.Tensor
    ) -> torch.Tensor:
        embedded = 0.5 * nn.functional.rms_norm(nn.functional.embedding(ids[:-1], table), [UNITS])
        lower, first_state = self.first(_drop(embedded, DROPOUT), self.states[0])
        upper, second_state = self.second(_drop(lower, DROPOUT / 2), self.states[1])
        self.states = [tuple(part.detach() for part in state) for state in (first_state, second_state)]
        features = _drop(nn.functional.rms_norm((lower + upper).float(), [UNITS], self.gain), DROPOUT)
        logits = nn.functional.linear(features.flatten(0, 1), table, bias - log_inclusion)
        targets = ids[1:].flatten()
        logits.scatter_add_(1, targets[:, None], log_inclusion[targets, None].to(logits.dtype))
        return nn.functional.cross_entropy(logits, targets)


def _drop(x: torch.Tensor, rate: float) -> torch.Tensor:
    return x * nn.functional.dropout(torch.ones_like(x[0]), rate)


class WordTable:
    """A weight with a row for each word, of which a step reads and updates a few."""

    def __init__(self, values: torch.Tensor, decay: float) -> None:
        self.values = values
        self.squares = torch.zeros_like(values)
        self.decay = decay

    @torch.no_grad()
    def update(self, words: torch.Tensor, rows: torch.Tensor, waited: torch.Tensor, step: int) -> None:
        waited = waited[:, None] if rows.dim() == 2 else waited
        squares = self.squares.index_select(0, words).mul_(BETA2**waited)
        squares.addcmul_(rows.grad, rows.grad, value=1 - BETA2)
        self.squares.index_copy_(0, words, squares)
        rows.mul_(torch.exp(-RATE * self.decay * waited))
        rows.addcdiv_(rows.grad, squares.sqrt_().add_(1e-8), value=-RATE * math.sqrt(1 - BETA2**step))
        self.values.index_copy_(0, words, rows)


def main(text: str, steps: int, precision: str) -> None:
    (ids,), vocab_size = read_ids(text)
    columns = in_columns(ids, 50)
    sampler = WordSampler(np.bincount(ids), 1536, seed=0)
    model = RecipeModel()
    optimizer = torch.optim.AdamW(model.parameters(), RATE, (0.0, BETA2), weight_decay=WEIGHT_DECAY, fused=True)
    tables = [WordTable(0.05 * torch.randn(vocab_size, UNITS), WEIGHT_DECAY), WordTable(torch.zeros(vocab_size), 0)]
    updated_at = torch.zeros(vocab_size)
    for step in range(1, 1 + WARM_UP + steps):
        if step == 1 + WARM_UP:
            start = time.perf_counter()
        window = columns[25 * step : 25 * step + 26]
        sampled, log_inclusion = sampler.sample(window.ravel(), step)
        words = torch.from_numpy(sampled).long()
        places = torch.from_numpy(np.searchsorted(sampled, window))
        rows = [table.values.index_select(0, words).requires_grad_() for table in tables]
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16"):
            cost = model(*rows, places, torch.from_numpy(log_inclusion))
        optimizer.zero_grad()
        cost.backward()
        nn.utils.clip_grad_norm_([*model.parameters(), *rows], 1.0)
        optimizer.step()
        for table, table_rows in zip(tables, rows, strict=True):
            table.update(words, table_rows, step - updated_at[words], step)
        updated_at[words] = step
    print(json.dumps({"words_per_second": 1250 * steps / (time.perf_counter() - start), "cost": cost.item()}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
