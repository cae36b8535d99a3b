"""NumPy's array functions, for the equations of `network.py`."""

from contextlib import nullcontext

import numpy as np

from word_rnn.network import Ops
from word_rnn.tokens.vocabulary import NO_ID

FEW_ROWS = 6
WEIGHTS_IN_A_BLOCK = 131_072  # they stay in a core's cache from row to row, and OpenBLAS takes one thread for them


def _matmul(rows: np.ndarray, matrix: np.ndarray, transposed: bool = False) -> np.ndarray:
    """With few rows, threads gain little, and while a run trains they wait ten times as long."""
    if transposed:
        matrix = matrix.T
    if len(rows) > FEW_ROWS:
        return rows @ matrix
    result = np.empty((len(rows), matrix.shape[1]), np.float32)
    width = max(1, WEIGHTS_IN_A_BLOCK // len(matrix))
    for start in range(0, matrix.shape[1], width):
        columns = slice(start, start + width)
        np.matmul(rows[:, None], matrix[:, columns], out=result[:, None, columns])
    return result


def _split(x: np.ndarray, parts: int) -> tuple[np.ndarray, ...]:
    width = x.shape[-1] // parts
    return tuple(x[..., part * width : (part + 1) * width] for part in range(parts))  # np.split is far slower


def _look_up(table: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return np.where((ids == NO_ID)[:, None], np.float32(0), table[np.maximum(ids, 0)])


NUMPY = Ops(
    matmul=_matmul,
    split=_split,
    mean=lambda x: x.mean(-1, keepdims=True),
    look_up=_look_up,
    sigmoid=lambda x: 0.5 * np.tanh(0.5 * x) + 0.5,  # this form cannot overflow
    tanh=np.tanh,
    relu=lambda x: np.maximum(x, 0),
    sqrt=np.sqrt,
    scope=nullcontext,
)
