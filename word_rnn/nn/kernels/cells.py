"""A fast twin of each cell in `network.py`: one time step, forward and backward.

Gates go by their initials, and d_x is the cost's gradient with respect to x. `kernels` has a transposed piece of the
recurrent kernel for each product. Products run outside XLA, whose own are slower on a CPU. The arithmetic between
them is one fused float32 kernel.

A forward step returns the next state, what each piece was multiplied by, and what to save for the backward step.
That returns the gradients of the previous state and of each product.
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from word_rnn.network import gru, lstm, rnn
from word_rnn.nn.kernels.fusion import fused
from word_rnn.nn.ops import Tensors, to_float32

Results = tuple[Tensors, ...]


def _lstm_forward(projected: tf.Tensor, state: Tensors, kernels: Tensors) -> Results:
    h, c = state
    next_h, next_c, gates = _lstm_gates(projected, tf.matmul(h, kernels[0], transpose_b=True), c)
    return (next_h, next_c), (h,), (gates, c, next_c)


def _lstm_backward(d_output: tf.Tensor, d_state: Tensors, saved: Tensors, kernels: Tensors) -> Results:
    d_gates, d_c = _lstm_gates_backward(d_output, *d_state, saved)
    return (d_gates @ kernels[0], d_c), (d_gates,)


@fused
def _lstm_gates(projected: tf.Tensor, recurrent: tf.Tensor, c: tf.Tensor) -> Tensors:
    # One pass activates all four gates: a tanh(a x) + 1 - a is σ for a = 1/2 and tanh for a = 1.
    a = tf.constant([value for value in (0.5, 0.5, 1.0, 0.5) for _ in range(c.shape[1])])
    gates = a * tf.tanh(a * (to_float32(projected) + to_float32(recurrent))) + (1 - a)
    i, f, g, o = tf.split(gates, 4, axis=1)  # g is the candidate
    c = f * c + i * g
    return tf.cast(o * tf.tanh(c), projected.dtype), c, gates


@fused
def _lstm_gates_backward(d_output: tf.Tensor, d_h: tf.Tensor, d_c: tf.Tensor, saved: Tensors) -> Tensors:
    gates, c, next_c = saved
    i, f, g, o = tf.split(gates, 4, axis=1)
    squashed = tf.tanh(next_c)
    d_h = to_float32(d_h) + to_float32(d_output)
    d_c += d_h * o * (1 - squashed * squashed)
    d_gates = [d_c * g * i * (1 - i), d_c * c * f * (1 - f), d_c * i * (1 - g * g), d_h * squashed * o * (1 - o)]
    return tf.concat([tf.cast(part, d_output.dtype) for part in d_gates], axis=1), d_c * f


def _gru_forward(projected: tf.Tensor, state: Tensors, kernels: Tensors) -> Results:
    (h,) = state
    r, u, reset_h = _gru_gates(projected, tf.matmul(h, kernels[0], transpose_b=True), h)
    next_h, n = _gru_blend(projected, tf.matmul(reset_h, kernels[1], transpose_b=True), u, h)  # n is the candidate
    return (next_h,), (h, reset_h), (r, u, n, h)


def _gru_backward(d_output: tf.Tensor, d_state: Tensors, saved: Tensors, kernels: Tensors) -> Results:
    _, u, n, _ = saved
    d_candidate, d_h = _gru_blend_backward(d_output, d_state[0], u, n)
    d_gates, d_direct = _gru_gates_backward(d_h, d_candidate @ kernels[1], saved)
    return (d_direct + d_gates @ kernels[0],), (d_gates, d_candidate)


@fused
def _gru_gates(projected: tf.Tensor, recurrent: tf.Tensor, h: tf.Tensor) -> Tensors:
    x = to_float32(projected[:, : recurrent.shape[1]]) + to_float32(recurrent)
    r, u = tf.split(0.5 * tf.tanh(0.5 * x) + 0.5, 2, axis=1)  # this is σ(x), and needs no exponential
    return r, u, tf.cast(r * to_float32(h), h.dtype)


@fused
def _gru_blend(projected: tf.Tensor, recurrent: tf.Tensor, u: tf.Tensor, h: tf.Tensor) -> Tensors:
    n = tf.tanh(to_float32(projected[:, -h.shape[1] :]) + to_float32(recurrent))
    return tf.cast(u * to_float32(h) + (1 - u) * n, h.dtype), n


@fused
def _gru_blend_backward(d_output: tf.Tensor, d_h: tf.Tensor, u: tf.Tensor, n: tf.Tensor) -> Tensors:
    d_h = to_float32(d_h) + to_float32(d_output)
    return tf.cast(d_h * (1 - u) * (1 - n * n), d_output.dtype), d_h


@fused
def _gru_gates_backward(d_h: tf.Tensor, d_reset_h: tf.Tensor, saved: Tensors) -> Tensors:
    r, u, n, h = saved
    d_reset = to_float32(d_reset_h) * to_float32(h) * r * (1 - r)
    d_update = d_h * (to_float32(h) - n) * u * (1 - u)
    d_direct = d_h * u + to_float32(d_reset_h) * r
    return tf.concat([tf.cast(d_reset, h.dtype), tf.cast(d_update, h.dtype)], axis=1), tf.cast(d_direct, h.dtype)


def _rnn_forward(projected: tf.Tensor, state: Tensors, kernels: Tensors) -> Results:
    next_h = _rnn_activation(projected, tf.matmul(state[0], kernels[0], transpose_b=True))
    return (next_h,), state, (next_h,)


def _rnn_backward(d_output: tf.Tensor, d_state: Tensors, saved: Tensors, kernels: Tensors) -> Results:
    d_sum = _rnn_activation_backward(d_output, d_state[0], saved[0])
    return (d_sum @ kernels[0],), (d_sum,)


@fused
def _rnn_activation(projected: tf.Tensor, recurrent: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.tanh(to_float32(projected) + to_float32(recurrent)), projected.dtype)


@fused
def _rnn_activation_backward(d_output: tf.Tensor, d_h: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
    return tf.cast((to_float32(d_output) + to_float32(d_h)) * (1 - tf.square(to_float32(h))), h.dtype)


class FastCell(NamedTuple):
    forward: Callable[..., Results]
    backward: Callable[..., Results]
    gates_by_product: tuple[int, ...]  # a GRU needs its reset gate before it can multiply for its candidate


FAST_CELLS: dict[Callable[..., Tensors], FastCell] = {
    lstm: FastCell(_lstm_forward, _lstm_backward, (4,)),
    gru: FastCell(_gru_forward, _gru_backward, (2, 1)),
    rnn: FastCell(_rnn_forward, _rnn_backward, (1,)),
}
