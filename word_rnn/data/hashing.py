"""Hashes many sequences at once. Stored models hold these hashes of their sentences, so they must never change."""

import numpy as np

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # any large odd number


def sequence_hashes(words: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The sequences stand end to end in `words`, which are numbers of up to 32 bits. Returns one uint64 for each."""
    lengths = np.diff(starts, append=len(words))
    places = np.arange(len(words)) - starts.repeat(lengths)
    placed_words = (words.astype(np.uint64) << 32) + places.astype(np.uint64) + 1
    return np.add.reduceat(stirred(stirred(placed_words)), starts)


def stirred(values: np.ndarray) -> np.ndarray:
    """Mixes the bits, so that different sequences hardly ever have the same sum."""
    values = values * _MULTIPLIER
    return values ^ (values >> 29)
