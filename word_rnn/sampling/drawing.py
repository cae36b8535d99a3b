"""Chooses one word a row from logits [rows, words]."""

import numpy as np

_BLOCK = 128


def draw(logits: np.ndarray, temperature: float, top_k: int, top_p: float, random: np.random.Generator) -> np.ndarray:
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
