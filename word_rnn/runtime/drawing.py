"""Chooses one word a row from logits [rows, words]."""

import numpy as np

_BLOCK = 128


def draw(logits: np.ndarray, temperature: float, top_k: int, top_p: float, random: np.random.Generator) -> np.ndarray:
    shifted = logits - logits.max(-1, keepdims=True)
    if temperature != 1:
        with np.errstate(over="ignore"):  # towards minus infinity, which is probability 0
            shifted /= np.float32(np.clip(temperature, 1e-30, 1e30))
    weights = np.exp(shifted, out=shifted)
    if not top_k and top_p == 1:
        return _draw_by_weight(weights, random)
    size = min(top_k or weights.shape[1], weights.shape[1])
    # Ranked by logit, since a high temperature rounds the weights to equal values.
    best = np.argpartition(-logits, size - 1)[:, :size]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(logits, best, 1)), 1)
    weights = np.take_along_axis(weights, best, 1)
    before = np.cumsum(weights, 1, np.float64) - weights
    weights[before >= top_p * weights.sum(1, np.float64, keepdims=True)] = 0
    return best[np.arange(len(best)), _draw_by_weight(weights, random)]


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
