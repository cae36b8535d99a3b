"""On a GPU, cuDNN runs a whole layer in one kernel. It has our LSTM and plain RNN, but another GRU."""

import numpy as np
import tensorflow as tf

from word_rnn.architecture import GATES
from word_rnn.messages import warn
from word_rnn.nn.cells import CELLS, Cell, Tensors
from word_rnn.nn.fusion import to_float32
from word_rnn.nn.recurrence import Layer, fast_layer, plain_layer

_MODES = {CELLS["lstm"]: "lstm", CELLS["rnn"]: "rnn_tanh"}
_TOLERANCE = 0.02  # recent GPUs round the factors of float32 products to 10 bits


def choose_layer(model: str, kind: str) -> Layer:
    """cuDNN where it agrees with the plain twin on this very machine; else our own layer."""
    if kind != "gpu" or CELLS[model] not in _MODES:
        return fast_layer
    try:
        difference = difference_from_plain(cudnn_layer, model)
        if difference < _TOLERANCE:
            return cudnn_layer
        problem = f"differs from the plain one by {difference:.1%}"
    except tf.errors.OpError as error:
        problem = f"failed ({type(error).__name__})"
    warn(f"cuDNN's {model} kernel {problem}. Using the portable kernel, which is slower on a GPU.")
    return fast_layer


def cudnn_layer(cell: Cell, inputs: tf.Tensor, state: tf.Tensor, weights: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
    input_kernel, recurrent_kernel, bias = map(to_float32, weights)
    # cuDNN wants each gate's matrix as [units, inputs], all input matrices first, and then two sets of biases.
    parts = [tf.transpose(input_kernel), tf.transpose(recurrent_kernel), bias, tf.zeros_like(bias)]
    outputs, h, c, _ = tf.raw_ops.CudnnRNN(
        input=to_float32(inputs),
        input_h=state[:1],
        input_c=state[-1:],
        params=tf.concat([tf.reshape(part, [-1]) for part in parts], 0),
        rnn_mode=_MODES[cell],
    )
    return tf.cast(outputs, inputs.dtype), tf.stop_gradient(tf.concat([h, c], 0) if state.shape[0] == 2 else h)


def difference_from_plain(layer: Layer, model: str) -> float:
    """The largest relative difference in outputs, state and gradients, on a small random case."""
    steps, rows, width, units, random = 4, 3, 8, 16, np.random.default_rng(0)
    gate_units = GATES[model] * units
    shapes = [
        (steps, rows, width),
        (2 if model == "lstm" else 1, rows, units),
        (width, gate_units),
        (units, gate_units),
        (gate_units,),
    ]
    inputs, state, *weights = (tf.constant(random.normal(0, 0.3, shape), tf.float32) for shape in shapes)

    def results(run: Layer) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch([inputs, *weights])
            outputs, last_state = run(CELLS[model], inputs, state, tuple(weights))
            cost = tf.reduce_sum(tf.sin(outputs))
        return [outputs, last_state, *tape.gradient(cost, [inputs, *weights])]

    pairs = zip(results(layer), results(plain_layer), strict=True)
    return float(np.max([np.abs(found - expected).max() / np.abs(expected).max() for found, expected in pairs]))
