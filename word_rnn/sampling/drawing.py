"""Chooses the next word of each draft."""

from dataclasses import dataclass

import numpy as np

from word_rnn.sampling.draft import Draft
from word_rnn.sampling.filters import Filter
from word_rnn.sampling.settings import DRAW_AFTER_LINE_END, SampleSettings

_BLOCK = 128


@dataclass(frozen=True)
class Drawer:
    settings: SampleSettings
    filters: list[Filter]
    line_end: int
    random: np.random.Generator

    def __call__(self, logprobs: np.ndarray, drafts: list[Draft]) -> list[int]:
        settings = self.settings
        logprobs = self.filtered(logprobs.copy(), drafts)
        if not settings.is_random:
            return logprobs.argmax(1).tolist()
        words = draw(logprobs, settings.temperature, settings.top_k, settings.top_p, self.random)
        if settings.sample == DRAW_AFTER_LINE_END:
            at_line_start = [not draft.recent or draft.recent[-1] == self.line_end for draft in drafts]
            words = np.where(at_line_start, words, logprobs.argmax(1))
        return words.tolist()

    def filtered(self, logprobs: np.ndarray, drafts: list[Draft]) -> np.ndarray:
        """Changes `logprobs` in place."""
        for row, draft in zip(logprobs, drafts, strict=True):
            for apply in self.filters:
                apply(row, draft)
        return logprobs


def draw(logits: np.ndarray, temperature: float, top_k: int, top_p: float, random: np.random.Generator) -> np.ndarray:
    """A word for each row of logits [rows, words]."""
    if not top_k and top_p == 1:
        return _draw_by_weight(_weights(logits, temperature), random)
    # Only the values are sorted, which is far quicker than sorting the words by them. The rank that is drawn is
    # then looked up by its logit, since a high temperature rounds the weights to equal values.
    ranked = np.sort(logits)[:, ::-1][:, : top_k or None]
    weights = _weights(ranked, temperature)
    if top_p < 1:
        before = np.cumsum(weights, 1, np.float64) - weights
        weights[before >= top_p * weights.sum(1, np.float64, keepdims=True)] = 0
    chosen = []
    for row, row_ranked, rank in zip(logits, ranked, _draw_by_weight(weights, random), strict=True):
        equals_before = np.count_nonzero(row_ranked[:rank] == row_ranked[rank])
        chosen.append(np.flatnonzero(row == row_ranked[rank])[equals_before])
    return np.array(chosen)


def _weights(logits: np.ndarray, temperature: float) -> np.ndarray:
    shifted = logits - logits.max(-1, keepdims=True)
    if temperature != 1:
        with np.errstate(over="ignore"):  # towards minus infinity, which is probability 0
            shifted /= np.float32(np.clip(temperature, 1e-30, 1e30))
    return np.exp(shifted, out=shifted)


def _draw_by_weight(weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """First a block of words, then a word in it: a running sum over all words would cost more than the model."""
    rows, words = weights.shape
    blocks = _invert_cumulative(np.add.reduceat(weights, np.arange(0, words, _BLOCK), 1), random)
    columns = blocks[:, None] * _BLOCK + np.arange(_BLOCK)
    inside = np.where(columns < words, weights[np.arange(rows)[:, None], columns.clip(max=words - 1)], 0)
    return blocks * _BLOCK + _invert_cumulative(inside, random)


def _invert_cumulative(weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    cumulative = np.cumsum(weights, 1, np.float64)
    return (cumulative <= random.random((len(weights), 1)) * cumulative[:, -1:]).sum(1)
