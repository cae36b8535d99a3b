"""Weights in fewer bits, for a model that is shared."""

from collections.abc import Callable, Container

import numpy as np

from word_rnn.model import Arrays
from word_rnn.network import WORD_TABLES

Pack = Callable[[Arrays], Arrays]

SCALES = "/scales"  # after a table's name: what one unit is worth in each of its rows


def packed(weights: Arrays, coarse: Container[str] = WORD_TABLES) -> Arrays:
    """The `coarse` matrices get 8 bits, and the rest 16. Perplexity rises by a thousandth.

    Word vectors are most of a model. In the layers, 8 bits would round away much of a short fine-tuning.
    """
    arrays = {}
    for name, values in weights.items():
        if name in coarse and values.ndim == 2:
            arrays[name], arrays[name + SCALES] = in_8_bits(values)
        else:
            arrays[name] = values.astype(np.float16)
    return arrays


def in_8_bits(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers from -127 to 127, and what one unit is worth in each row."""
    scales = np.abs(matrix).max(axis=-1, keepdims=True) / 127  # [rows, 1]
    return np.round(matrix / np.where(scales > 0, scales, 1)).astype(np.int8), scales


def unpacked(arrays: Arrays) -> Arrays:
    """Weights that were never packed come back as they are."""
    weights = {}
    for name, values in arrays.items():
        if values.dtype == np.int8:
            weights[name] = values * arrays[name + SCALES].reshape(len(values), 1)
        elif values.dtype == np.float16:
            weights[name] = values.astype(np.float32)
        elif not name.endswith(SCALES):
            weights[name] = values
    return weights
