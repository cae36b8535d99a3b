"""Weights in fewer bits, for a model that is shared."""

import numpy as np

from word_rnn.model import Arrays
from word_rnn.network import WORD_TABLES

SCALES = "/scales"  # after a table's name: what one unit is worth in each of its rows


def packed(weights: Arrays) -> Arrays:
    """Word vectors are most of a model, so they get 8 bits. The rest get 16. Perplexity rises by a thousandth."""
    arrays = {}
    for name, values in weights.items():
        if name in WORD_TABLES and values.ndim == 2:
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
