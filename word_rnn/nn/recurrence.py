"""A recurrent layer over a window of time steps, with its own backward pass, and its plain twin.

Both take inputs [time, rows, width] and a float32 state [part, rows, units], and return outputs
[time, rows, units] and the last state. No gradient flows into the state: that is the truncation
of backpropagation through time.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from word_rnn.nn.cells import Cell, Tensors
from word_rnn.nn.fusion import to_float32

Layer = Callable[[Cell, tf.Tensor, tf.Tensor, Tensors], tuple[tf.Tensor, tf.Tensor]]


def plain_layer(cell: Cell, inputs: tf.Tensor, state: tf.Tensor, weights: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
    input_kernel, recurrent_kernel, bias = weights
    parts, outputs = tuple(tf.unstack(state)), []
    for step_input in tf.unstack(inputs):
        parts = cell.plain(step_input @ input_kernel + bias, parts, recurrent_kernel)
        outputs.append(parts[0])
    return tf.stack(outputs), tf.stack(parts)


def fast_layer(cell: Cell, inputs: tf.Tensor, state: tf.Tensor, weights: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
    """Only the recurrent product stays in the loops; the others are one product over all steps."""
    steps, rows, _ = inputs.shape
    h, *memory = tf.unstack(state)
    first_state = (tf.cast(h, inputs.dtype), *memory)  # an LSTM's memory is a long sum, so it stays float32

    @tf.custom_gradient
    def run(inputs: tf.Tensor, input_kernel: tf.Tensor, recurrent_kernel: tf.Tensor, bias: tf.Tensor) -> Any:
        # A kernel's long rows, a power of two apart, evict each other from the cache. Transposed, they are short.
        transposed = tuple(map(tf.transpose, cell.split_kernel(recurrent_kernel)))
        projected = tf.nn.bias_add(flatten_time(inputs) @ input_kernel, bias)
        projected = tf.reshape(projected, [steps, rows, -1])

        def forward(step: tf.Tensor, state: Tensors) -> tuple[Tensors, Any]:
            state, factors, saved = cell.forward(projected[step], state, transposed)
            return state, (state[0], factors, saved)

        last_state, (outputs, factors, saved) = _scan(forward, first_state, steps)

        def gradients(d_outputs: tf.Tensor, _: tf.Tensor) -> Tensors:
            def backward(step: tf.Tensor, d_state: Tensors) -> tuple[Tensors, Any]:
                return cell.backward(d_outputs[step], d_state, tuple(part.read(step) for part in saved), transposed)

            _, d_steps = _scan(backward, tuple(map(tf.zeros_like, first_state)), steps, reverse=True)
            d_products = [flatten_time(part.stack()) for part in d_steps]
            d_kernels = [
                tf.matmul(flatten_time(factor.stack()), d_product, transpose_a=True)
                for factor, d_product in zip(factors, d_products, strict=True)
            ]
            d_projected = tf.concat(d_products, axis=1)
            return (
                tf.reshape(tf.matmul(d_projected, input_kernel, transpose_b=True), inputs.shape),
                tf.matmul(flatten_time(inputs), d_projected, transpose_a=True),
                tf.concat(d_kernels, axis=1),
                sum_rows(d_projected),
            )

        return (outputs.stack(), tf.stack([to_float32(part) for part in last_state])), gradients

    return run(inputs, *weights)


def flatten_time(tensor: tf.Tensor) -> tf.Tensor:
    """[time, rows, width] -> [time x rows, width]"""
    return tf.reshape(tensor, [-1, tensor.shape[-1]])


def sum_rows(matrix: tf.Tensor) -> tf.Tensor:
    # As a product, because that adds bfloat16 numbers in float32, and fast.
    return (tf.ones([1, matrix.shape[0]], matrix.dtype) @ matrix)[0]


def _scan(
    body: Callable[[tf.Tensor, Tensors], tuple[Tensors, Any]], carried: Tensors, steps: int, reverse: bool = False
) -> tuple[Tensors, Any]:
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
        return (
            count + 1,
            carried,
            [a.write(step, part) for a, part in zip(arrays, tf.nest.flatten(record), strict=True)],
        )

    _, carried, arrays = tf.while_loop(
        lambda count, *_: count < steps, iterate, (0, carried, arrays), parallel_iterations=1
    )
    return carried, tf.nest.pack_sequence_as(example, arrays)
