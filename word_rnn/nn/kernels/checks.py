"""Compares each fast kernel's values and gradients with those of its plain twin, on a tiny input."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from word_rnn.network import Cell, RunLayer
from word_rnn.nn.kernels.fusion import unfused
from word_rnn.nn.kernels.layers import fast_layer
from word_rnn.nn.kernels.softmax import fast_softmax_cost
from word_rnn.nn.ops import Tensors
from word_rnn.nn.plain import plain_layer, plain_softmax_cost
from word_rnn.trial_inputs import ROUNDING, difference, layer_inputs, softmax_inputs


def is_fast_layer_true(cell: Cell) -> bool:
    with tf.device("cpu"), unfused():
        inputs = layer_inputs(cell)
        expected = _layer_results(plain_layer, cell, inputs)
        try:
            return difference(_layer_results(fast_layer, cell, inputs), expected) < ROUNDING
        except (ValueError, tf.errors.InvalidArgumentError):  # the cell has gained or lost a gate or a part
            return False


def is_fast_softmax_true() -> bool:
    with tf.device("cpu"), unfused():
        return difference(_softmax_results(fast_softmax_cost), _softmax_results(plain_softmax_cost)) < ROUNDING


def difference_from_plain(layer: RunLayer, cell: Cell) -> float:
    """On numbers of everyday sizes, for a layer that rounds more than float32 does."""
    inputs = list(map(np.tanh, layer_inputs(cell)))
    return difference(_layer_results(layer, cell, inputs), _layer_results(plain_layer, cell, inputs))


def _layer_results(run_layer: RunLayer, cell: Cell, arrays: list[np.ndarray]) -> list[tf.Tensor]:
    inputs, state, *weights = map(tf.constant, arrays)
    with tf.GradientTape() as tape:
        tape.watch([inputs, *weights])
        outputs, last_state = run_layer(cell, inputs, state, *weights)
    return [outputs, *tf.unstack(last_state), *tape.gradient(outputs, [inputs, *weights], unconnected_gradients="zero")]


def _softmax_results(softmax_cost: Callable[..., Tensors]) -> list[tf.Tensor]:
    features, table, bias, targets = map(tf.constant, softmax_inputs())
    log_inclusion = -tf.abs(bias)
    with tf.GradientTape() as tape:
        tape.watch([features, table, bias])
        cost, _ = softmax_cost(features, table, bias, targets, log_inclusion)
    return [cost, *tape.gradient(cost, [features, table, bias], unconnected_gradients="zero")]
