"""Two twins of `plain_layer`: ours, with its own backward pass, and cuDNN's.

No gradient flows into the state: that is the truncation of backpropagation through time.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from word_rnn.network import Cell, lstm, rnn
from word_rnn.nn.kernels.cells import FAST_CELLS
from word_rnn.nn.kernels.fusion import sum_rows
from word_rnn.nn.ops import Tensors, flatten_time, to_float32

CUDNN_MODES = {lstm: "lstm", rnn: "rnn_tanh"}  # its GRU is another function than ours


def fast_layer(cell: Cell, inputs: tf.Tensor, state: tf.Tensor, *weights: tf.Tensor) -> Tensors:
    """Only the recurrent product stays in the loops; the others are one product over all steps."""
    cell_forward, cell_backward, gates_by_product = FAST_CELLS[cell.step]
    inputs = tf.cast(inputs, weights[0].dtype)
    steps, rows, _ = inputs.shape
    h, *memory = tf.unstack(state)
    first_state = (tf.cast(h, inputs.dtype), *memory)  # an LSTM's memory is a long sum, so it stays float32

    @tf.custom_gradient
    def run(inputs: tf.Tensor, input_kernel: tf.Tensor, recurrent_kernel: tf.Tensor, bias: tf.Tensor) -> Any:
        # A kernel's long rows, a power of two apart, evict each other from the cache. Transposed, they are short.
        kernels = tf.split(tf.transpose(recurrent_kernel), [gates * h.shape[1] for gates in gates_by_product])
        projected = tf.nn.bias_add(flatten_time(inputs) @ input_kernel, bias)
        projected = tf.reshape(projected, [steps, rows, -1])

        def forward(step: tf.Tensor, state: Tensors) -> tuple[Tensors, Any]:
            state, factors, saved = cell_forward(projected[step], state, kernels)
            return state, (state[0], factors, saved)

        last_state, (outputs, factors, saved) = _scan(forward, first_state, steps)

        def gradients(d_outputs: tf.Tensor, _: tf.Tensor) -> Tensors:
            def backward(step: tf.Tensor, d_state: Tensors) -> Any:
                return cell_backward(d_outputs[step], d_state, [part.read(step) for part in saved], kernels)

            _, d_steps = _scan(backward, tuple(map(tf.zeros_like, first_state)), steps, reverse=True)
            d_products = [flatten_time(part.stack()) for part in d_steps]
            d_kernels = []
            for factor, d_product in zip(factors, d_products, strict=True):
                # One product serves both kernels. oneDNN does one of half the size hardly any sooner.
                both_factors = flatten_time(tf.concat([inputs, factor.stack()], axis=2))
                d_kernels.append(tf.matmul(both_factors, d_product, transpose_a=True))
            d_input_kernel, d_recurrent_kernel = tf.split(tf.concat(d_kernels, axis=1), [inputs.shape[2], h.shape[1]])
            d_projected = tf.concat(d_products, axis=1)
            d_inputs = tf.reshape(tf.matmul(d_projected, input_kernel, transpose_b=True), inputs.shape)
            return d_inputs, d_input_kernel, d_recurrent_kernel, sum_rows(d_projected)

        return (outputs.stack(), tf.stack([to_float32(part) for part in last_state])), gradients

    outputs, last_state = run(inputs, *weights)
    return to_float32(outputs), last_state


def _scan(body: Callable[..., tuple[Tensors, Any]], carried: Tensors, steps: int, reverse: bool = False) -> Any:
    """Runs `carried, record = body(step, carried)`, and keeps the records in TensorArrays.

    Unlike `tf.scan`, it leaves them unstacked, which saves copying what is only read step by step.
    """
    _, example = body(tf.constant(0), carried)  # gives shapes and types; nothing uses it, so it never runs
    arrays = [
        tf.TensorArray(part.dtype, steps, element_shape=part.shape, clear_after_read=False)
        for part in tf.nest.flatten(example)
    ]

    def iterate(count: tf.Tensor, carried: Tensors, arrays: list[tf.TensorArray]) -> Any:
        step = steps - 1 - count if reverse else count
        carried, record = body(step, carried)
        arrays = [array.write(step, part) for array, part in zip(arrays, tf.nest.flatten(record), strict=True)]
        return count + 1, carried, arrays

    start = (0, carried, arrays)
    _, carried, arrays = tf.while_loop(lambda count, *_: count < steps, iterate, start, parallel_iterations=1)
    return carried, tf.nest.pack_sequence_as(example, arrays)


def cudnn_layer(cell: Cell, inputs: tf.Tensor, state: tf.Tensor, *weights: tf.Tensor) -> Tensors:
    """On a GPU, cuDNN runs a whole layer in one kernel. This is untried on one, so each run checks it first."""
    input_kernel, recurrent_kernel, bias = map(to_float32, weights)
    # It wants each gate's matrix as [units, inputs], all input matrices first, and then two sets of biases.
    parts = [tf.transpose(input_kernel), tf.transpose(recurrent_kernel), bias, tf.zeros_like(bias)]
    params = tf.concat([tf.reshape(part, [-1]) for part in parts], 0)
    # cuDNN 9 needs each row's length. Rows come first, as Keras's layers have them, since that is the form in wide use.
    steps, rows, _ = inputs.shape
    by_row = tf.transpose(state, [1, 0, 2])  # [rows, part, units]
    outputs, h, c, _, _ = tf.raw_ops.CudnnRNNV3(
        input=tf.transpose(inputs, [1, 0, 2]),
        input_h=by_row[:, :1],
        input_c=by_row[:, -1:],  # only an LSTM reads it
        params=params,
        sequence_lengths=tf.fill([rows], steps),
        rnn_mode=CUDNN_MODES[cell.step],
        time_major=False,
        is_training=True,
    )
    last_state = tf.transpose(tf.concat([h, c], 1) if cell.step is lstm else h, [1, 0, 2])
    return tf.transpose(outputs, [1, 0, 2]), tf.stop_gradient(last_state)
