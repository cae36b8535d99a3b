"""Chooses the next word of each text."""

from dataclasses import dataclass

import numpy as np

from word_rnn.sampling.filters import Filter
from word_rnn.sampling.settings import DRAW_AFTER_LINE_END, SampleSettings
from word_rnn.sampling.text_so_far import TextSoFar

_BLOCK = 128


@dataclass(frozen=True)
class Drawer:
    settings: SampleSettings
    filters: list[Filter]
    line_end: int
    random: np.random.Generator

    def __call__(self, probabilities: list[np.ndarray], texts: list[TextSoFar]) -> list[int]:
        settings = self.settings
        weights = self.filtered(probabilities, texts)
        if not settings.is_random:
            return weights.argmax(1).tolist()
        words = draw(weights, settings.temperature, settings.top_k, settings.top_p, self.random)
        if settings.sample == DRAW_AFTER_LINE_END:
            at_line_start = [not len(text.ids) or text.ids[-1] == self.line_end for text in texts]
            words = np.where(at_line_start, words, weights.argmax(1))
        return words.tolist()

    def filtered(self, probabilities: list[np.ndarray], texts: list[TextSoFar]) -> np.ndarray:
        """What the filters leave of them: [texts, vocabulary]."""
        weights = np.array(probabilities)
        for row, text in zip(weights, texts, strict=True):
            for apply in self.filters:
                apply(row, text)
        return weights


def draw(weights: np.ndarray, temperature: float, top_k: int, top_p: float, random: np.random.Generator) -> np.ndarray:
    """A word for each row of weights [rows, words]."""
    if not top_k and top_p == 1:
        return _draw_by_weight(_tempered(weights, temperature), random)
    # Only the values are sorted, which is far quicker than sorting the words by them. The rank that is drawn is
    # then looked up by its first weight, since a high temperature rounds the weights to equal values.
    ranked = np.sort(weights)[:, ::-1][:, : top_k or None]
    kept = _tempered(ranked, temperature)
    if top_p < 1:
        before = np.cumsum(kept, 1, np.float64) - kept
        kept = kept * (before < top_p * kept.sum(1, np.float64, keepdims=True))
    chosen = []
    for row, row_ranked, rank in zip(weights, ranked, _draw_by_weight(kept, random), strict=True):
        equals_before = np.count_nonzero(row_ranked[:rank] == row_ranked[rank])
        chosen.append(np.flatnonzero(row == row_ranked[rank])[equals_before])
    return np.array(chosen)


def _tempered(weights: np.ndarray, temperature: float) -> np.ndarray:
    """To the power of 1 / temperature, up to a factor for each row."""
    if temperature == 1:
        return weights
    with np.errstate(divide="ignore", over="ignore"):  # towards minus infinity, which is probability 0
        logits = np.log(weights)
        logits -= logits.max(1, keepdims=True)
        logits /= np.float32(np.clip(temperature, 1e-30, 1e30))
    return np.exp(logits, out=logits)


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
