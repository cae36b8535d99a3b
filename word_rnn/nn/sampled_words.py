"""Chooses the words of one step's sampled softmax (Jean et al. 2015), in time independent of the vocabulary.

They are the commonest words, all words of the batch, and others drawn by count^0.75.
"""

import math

import numpy as np

# The set's size is a multiple of this, because each new size compiles new kernels.
SIZE_STEP = 256


class WordSampler:
    def __init__(self, counts: np.ndarray, size: int, seed: int) -> None:
        counts = np.maximum(counts, 1).astype(np.float64)
        self._size = size
        self._seed = seed
        self._common = np.argsort(-counts, kind="stable")[: size // 3]
        weights = counts**0.75
        weights[self._common] = 0
        self._draw_chance = weights / weights.sum()
        self._cumulative = np.cumsum(self._draw_chance)
        self._target_chance = counts / counts.sum()
        self._target_chance[self._common] = 1

    def sample(self, batch_words: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The words, as sorted ids, and the log of each one's chance of being among them."""
        random = np.random.default_rng([self._seed, step])
        words = _union(self._common, batch_words)
        least = len(words) + self._size // 8  # a batch of many rare words still leaves room for draws
        size = self._size if least <= self._size else math.ceil(least / SIZE_STEP) * SIZE_STEP
        vocab_size = len(self._cumulative)
        if size > 0.75 * vocab_size:  # drawing nearly every word would take long and save nothing
            return np.arange(vocab_size, dtype=np.int32), np.zeros(vocab_size, np.float32)
        draws = 0
        while missing := size - len(words):
            words = _union(words, np.searchsorted(self._cumulative, random.random(missing) * self._cumulative[-1]))
            draws += missing
        absent = (1 - self._draw_chance[words]) ** draws * (1 - self._target_chance[words]) ** batch_words.size
        return words.astype(np.int32), np.log1p(-absent).astype(np.float32)


def _union(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """As np.union1d, whose hashing is several times slower at this size."""
    ordered = np.sort(np.concatenate([first, second]))
    return ordered[np.diff(ordered, prepend=-1) > 0]
