"""Made-up inputs, on which a faster stand-in for a part of `network.py` must give what the equations give."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from word_rnn.network import Cell

ROUNDING = 5e-4  # a larger `difference` is not that of float32
STEPS = 3
UNITS = 8
ROWS = 64
# A change may show only on large numbers, as clipping does. So the rows go from small to large.
ROW_SIZES = np.geomspace(0.1, 30, ROWS, dtype=np.float32)[:, None]


def layer_inputs(cell: Cell) -> list[np.ndarray]:
    """The inputs, the state and the three weights of a layer."""
    gate_units = len(cell.gates) * UNITS
    shapes = [(STEPS, ROWS, UNITS), (cell.state_parts, ROWS, UNITS), (UNITS, gate_units), (UNITS, gate_units)]
    inputs, state, input_kernel, kernel, bias = _random_arrays([*shapes, (gate_units,)])
    return [inputs * ROW_SIZES, state * ROW_SIZES, input_kernel / 3, kernel / 3, bias]


def softmax_inputs() -> list[np.ndarray]:
    """The features, the table, the bias and the targets of a softmax."""
    words = 10
    features, table, bias = _random_arrays([(ROWS, UNITS), (words, UNITS), (words,)])
    return [features * ROW_SIZES, table / 10, bias, np.arange(ROWS, dtype=np.int32) % words]


def difference(found: Sequence[Any], expected: Sequence[Any]) -> float:
    """The largest in any pair of arrays, as a share of that array's largest number."""
    pairs = zip(map(np.asarray, found), map(np.asarray, expected), strict=True)
    return float(np.max([np.abs(one - other).max() / max(np.abs(other).max(), 1e-30) for one, other in pairs]))


def _random_arrays(shapes: list[tuple[int, ...]]) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    return [random.standard_normal(shape, np.float32) for shape in shapes]
