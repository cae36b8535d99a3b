"""Compares each fast kernel with its plain twin on a tiny input, which takes a moment at the start of a run."""

import numpy as np
import tensorflow as tf

from word_rnn.network import Cell, RunLayer
from word_rnn.nn.kernels.fusion import unfused
from word_rnn.nn.kernels.layers import fast_layer
from word_rnn.nn.kernels.softmax import fast_softmax_cost
from word_rnn.nn.plain import plain_layer, plain_softmax_cost
from word_rnn.trial_inputs import agree, layer_inputs, softmax_inputs


def is_fast_layer_true(cell: Cell) -> bool:
    with tf.device("cpu"), unfused():
        inputs = list(map(tf.constant, layer_inputs(cell)))
        expected = plain_layer(cell, *inputs)
        try:
            return agree(fast_layer(cell, *inputs), expected)
        except (ValueError, tf.errors.InvalidArgumentError):  # the cell has gained or lost a gate or a part
            return False


def is_fast_softmax_true() -> bool:
    with tf.device("cpu"), unfused():
        features, table, bias, targets = map(tf.constant, softmax_inputs())
        inputs = (features, table, bias, targets, -tf.abs(bias))
        return agree(fast_softmax_cost(*inputs), plain_softmax_cost(*inputs))


def difference_from_plain(layer: RunLayer, cell: Cell) -> float:
    """The largest relative difference in outputs, state and gradients."""
    inputs, state, *weights = (tf.constant(np.tanh(array)) for array in layer_inputs(cell))  # of everyday sizes

    def results(run_layer: RunLayer) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch([inputs, *weights])
            outputs, last_state = run_layer(cell, inputs, state, *weights)
            cost = tf.reduce_sum(tf.sin(outputs))
        return [outputs, last_state, *tape.gradient(cost, [inputs, *weights])]

    pairs = zip(results(layer), results(plain_layer), strict=True)
    return float(np.max([np.abs(found - expected).max() / np.abs(expected).max() for found, expected in pairs]))
