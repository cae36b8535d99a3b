"""Chooses between the plain functions and their fast twins. A twin runs only if it agrees with the equations."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from word_rnn.messages import note, warn
from word_rnn.network import CELLS, Architecture, Cell, RunLayer
from word_rnn.nn.kernels import checks
from word_rnn.nn.kernels.cells import FAST_CELLS
from word_rnn.nn.kernels.layers import CUDNN_MODES, cudnn_layer, fast_layer
from word_rnn.nn.kernels.softmax import blockwise_logprobs, fast_softmax_cost
from word_rnn.nn.ops import Tensors, Weights
from word_rnn.nn.plain import plain_layer, plain_logprobs, plain_softmax_cost

_CUDNN_TOLERANCE = 0.02  # recent GPUs round the factors of float32 products to 10 bits


class Kernels(NamedTuple):
    layer: RunLayer
    softmax_cost: Callable[..., Tensors]
    logprobs: Callable[..., Tensors]
    dtype: tf.DType = tf.float32  # of the matrix products

    def prepare(self, architecture: Architecture, stored: Weights) -> Weights:
        """The weights as the network takes them. A tied table gets a name for each of its two uses."""
        weights = stored | {"output_embedding": stored[architecture.output_table]}

        def is_in_a_product(name: str) -> bool:
            return name.startswith("layer") or name in ("projection", "output_embedding")

        return {name: tf.cast(value, self.dtype) if is_in_a_product(name) else value for name, value in weights.items()}


PLAIN = Kernels(plain_layer, plain_softmax_cost, plain_logprobs)


def can_be_fast(cell_name: str) -> bool:
    """If not, it tells the user why."""
    cell = CELLS[cell_name]
    if cell.step not in FAST_CELLS or cell.vectors:
        reason = f"The {cell_name} cell has no fast kernel"
    elif not checks.is_fast_layer_true(cell):
        reason = f"The equations of the {cell_name} cell have changed, and its fast kernel has not"
    elif not checks.is_fast_softmax_true():
        reason = "The equations of the softmax have changed, and its fast kernel has not"
    else:
        return True
    note(f"{reason}. Training with the equations as they are written, which is slower.")
    return False


def fast_kernels(cell: Cell, device_kind: str, dtype: tf.DType) -> Kernels:
    if device_kind == "cpu":
        return Kernels(fast_layer, fast_softmax_cost, blockwise_logprobs, dtype)
    # The fast softmax scatters into its logits, and for bfloat16 a GPU has no kernel that does so.
    layer = cudnn_layer if _cudnn_works(cell) else fast_layer
    return Kernels(layer, plain_softmax_cost, blockwise_logprobs, dtype)


def _cudnn_works(cell: Cell) -> bool:
    """Whether it agrees with the plain layer on this very machine."""
    if cell.step not in CUDNN_MODES:
        return False
    try:
        difference = checks.difference_from_plain(cudnn_layer, cell)
        if difference < _CUDNN_TOLERANCE:
            return True
        problem = f"differs from the plain one by {difference:.1%}"
    except tf.errors.OpError as error:
        problem = f"failed ({type(error).__name__})"
    warn(f"cuDNN's kernel {problem}. Using the portable kernel, which is slower on a GPU.")
    return False
