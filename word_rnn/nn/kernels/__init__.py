"""Fast twins of the plain layer and the plain softmax in `model.py`, and the choice among them."""

import numpy as np
import tensorflow as tf

from word_rnn.messages import warn
from word_rnn.model import CELLS, Architecture
from word_rnn.nn.kernels.layers import CUDNN_MODES, cudnn_layer, fast_layer
from word_rnn.nn.kernels.softmax import fast_softmax_cost
from word_rnn.nn.model import Kernel, Network, plain_layer, plain_softmax_cost

_CUDNN_TOLERANCE = 0.02  # recent GPUs round the factors of float32 products to 10 bits


def choose_network(architecture: Architecture, kernels: str, device_kind: str, dtype: tf.DType) -> Network:
    if kernels == "plain":
        return Network(architecture, plain_layer, plain_softmax_cost)
    if device_kind == "cpu":
        return Network(architecture, fast_layer, fast_softmax_cost, dtype)
    # The fast softmax scatters into its logits, and for bfloat16 a GPU has no kernel that does so.
    layer = cudnn_layer if _cudnn_works(architecture.model) else fast_layer
    return Network(architecture, layer, plain_softmax_cost, dtype)


def _cudnn_works(cell: str) -> bool:
    """Whether it agrees with the plain layer on this very machine."""
    if cell not in CUDNN_MODES:
        return False
    try:
        difference = difference_from_plain(cudnn_layer, cell)
        if difference < _CUDNN_TOLERANCE:
            return True
        problem = f"differs from the plain one by {difference:.1%}"
    except tf.errors.OpError as error:
        problem = f"failed ({type(error).__name__})"
    warn(f"cuDNN's {cell} kernel {problem}. Using the portable kernel, which is slower on a GPU.")
    return False


def difference_from_plain(layer: Kernel, cell: str) -> float:
    """The largest relative difference in outputs, state and gradients, for 4 steps of 3 rows of 16 units."""
    random = np.random.default_rng(0)
    gate_units = 16 * len(CELLS[cell].gates)
    shapes = [(CELLS[cell].state_parts, 3, 16), (4, 3, 8), (8, gate_units), (16, gate_units), (gate_units,)]
    state, inputs, *weights = (tf.constant(random.normal(0, 0.3, shape), tf.float32) for shape in shapes)

    def results(run_layer: Kernel) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch([inputs, *weights])
            outputs, last_state = run_layer(cell, inputs, state, *weights)
            cost = tf.reduce_sum(tf.sin(outputs))
        return [outputs, last_state, *tape.gradient(cost, [inputs, *weights])]

    pairs = zip(results(layer), results(plain_layer), strict=True)
    return float(np.max([np.abs(found - expected).max() / np.abs(expected).max() for found, expected in pairs]))
