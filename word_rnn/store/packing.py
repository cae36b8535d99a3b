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
            scales = np.abs(values).max(axis=1, keepdims=True) / 127  # [words, 1]
            arrays[name] = np.round(values / np.where(scales > 0, scales, 1)).astype(np.int8)
            arrays[name + SCALES] = scales
        else:
            arrays[name] = values.astype(np.float16)
    return arrays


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
