"""One time step of each cell: plain for automatic differentiation, and fast in both directions.

`projected` is the layer's input times its input kernel, plus the bias: [rows, gates x units].
Matrix products run in the kernel's precision, outside XLA, whose CPU products are slower.
The arithmetic between them is one fused float32 kernel. States are tuples of [rows, units].
`transposed` holds the pieces from `split_kernel`, each transposed.
"""

from typing import Protocol

import tensorflow as tf

from word_rnn.nn.fusion import fused, to_float32

Tensors = tuple[tf.Tensor, ...]


class Cell(Protocol):
    def plain(self, projected: tf.Tensor, state: Tensors, kernel: tf.Tensor) -> Tensors:
        """The next state, in float32, written as the equations are."""

    def split_kernel(self, kernel: tf.Tensor) -> Tensors:
        """The recurrent kernel as one piece for each product of a step."""

    def forward(self, projected: tf.Tensor, state: Tensors, transposed: Tensors) -> tuple[Tensors, Tensors, Tensors]:
        """The next state, what each kernel was multiplied by, and what `backward` needs."""

    def backward(
        self, d_output: tf.Tensor, d_state: Tensors, saved: Tensors, transposed: Tensors
    ) -> tuple[Tensors, Tensors]:
        """The gradients of the previous state and of each kernel's product."""


def _product(factor: tf.Tensor, transposed_kernel: tf.Tensor) -> tf.Tensor:
    return tf.matmul(factor, transposed_kernel, transpose_b=True)


def _sigmoid(x: tf.Tensor) -> tf.Tensor:
    # XLA's tanh is a short polynomial; its sigmoid needs an exponential.
    return 0.5 * tf.tanh(0.5 * x) + 0.5


class LstmCell:
    """i, f, g, o = projected + h K;  c' = σ(f) c + σ(i) tanh(g);  h' = σ(o) tanh(c')."""

    def plain(self, projected: tf.Tensor, state: Tensors, kernel: tf.Tensor) -> Tensors:
        h, c = state
        i, f, g, o = tf.split(projected + h @ kernel, 4, axis=1)
        c = tf.sigmoid(f) * c + tf.sigmoid(i) * tf.tanh(g)
        return tf.sigmoid(o) * tf.tanh(c), c

    def split_kernel(self, kernel: tf.Tensor) -> Tensors:
        return (kernel,)

    def forward(self, projected: tf.Tensor, state: Tensors, transposed: Tensors) -> tuple[Tensors, Tensors, Tensors]:
        h, c = state
        next_h, next_c, gates = _lstm_gates(projected, _product(h, transposed[0]), c)
        return (next_h, next_c), (h,), (gates, c, next_c)

    def backward(
        self, d_output: tf.Tensor, d_state: Tensors, saved: Tensors, transposed: Tensors
    ) -> tuple[Tensors, Tensors]:
        d_gates, d_c = _lstm_gates_backward(d_output, *d_state, *saved)
        return (d_gates @ transposed[0], d_c), (d_gates,)


@fused
def _lstm_gates(projected: tf.Tensor, recurrent: tf.Tensor, c: tf.Tensor) -> Tensors:
    # One pass activates all four gates: a tanh(a x) + 1 - a is σ for a = 1/2 and tanh for a = 1.
    a = tf.constant([value for value in (0.5, 0.5, 1.0, 0.5) for _ in range(c.shape[1])])
    gates = a * tf.tanh(a * (to_float32(projected) + to_float32(recurrent))) + (1 - a)
    i, f, g, o = tf.split(gates, 4, axis=1)
    c = f * c + i * g
    return tf.cast(o * tf.tanh(c), projected.dtype), c, gates


@fused
def _lstm_gates_backward(
    d_output: tf.Tensor, d_h: tf.Tensor, d_c: tf.Tensor, gates: tf.Tensor, c: tf.Tensor, next_c: tf.Tensor
) -> Tensors:
    i, f, g, o = tf.split(gates, 4, axis=1)
    squashed = tf.tanh(next_c)
    d_h = to_float32(d_h) + to_float32(d_output)
    d_c += d_h * o * (1 - squashed * squashed)
    d_gates = [d_c * g * i * (1 - i), d_c * c * f * (1 - f), d_c * i * (1 - g * g), d_h * squashed * o * (1 - o)]
    return tf.concat([tf.cast(part, d_output.dtype) for part in d_gates], axis=1), d_c * f


class GruCell:
    """r, u = σ(projected + h Kg);  n = tanh(projected + (r h) Kn);  h' = u h + (1 - u) n.

    The reset gate acts before the product, as in Cho et al. 2014. Keras and cuDNN apply it after.
    """

    def plain(self, projected: tf.Tensor, state: Tensors, kernel: tf.Tensor) -> Tensors:
        (h,) = state
        gate_kernel, candidate_kernel = self.split_kernel(kernel)
        gate_input, candidate_input = self.split_kernel(projected)
        r, u = tf.split(tf.sigmoid(gate_input + h @ gate_kernel), 2, axis=1)
        return (u * h + (1 - u) * tf.tanh(candidate_input + (r * h) @ candidate_kernel),)

    def split_kernel(self, kernel: tf.Tensor) -> Tensors:
        units = kernel.shape[1] // 3
        return tuple(tf.split(kernel, [2 * units, units], axis=1))

    def forward(self, projected: tf.Tensor, state: Tensors, transposed: Tensors) -> tuple[Tensors, Tensors, Tensors]:
        (h,) = state
        r, u, reset_h = _gru_gates(projected, _product(h, transposed[0]), h)
        next_h, n = _gru_blend(projected, _product(reset_h, transposed[1]), u, h)
        return (next_h,), (h, reset_h), (r, u, n, h)

    def backward(
        self, d_output: tf.Tensor, d_state: Tensors, saved: Tensors, transposed: Tensors
    ) -> tuple[Tensors, Tensors]:
        r, u, n, h = saved
        d_candidate, d_h = _gru_blend_backward(d_output, d_state[0], u, n)
        d_reset_h = d_candidate @ transposed[1]
        d_gates, d_direct = _gru_gates_backward(d_h, d_reset_h, r, u, n, h)
        return (d_direct + d_gates @ transposed[0],), (d_gates, d_candidate)


@fused
def _gru_gates(projected: tf.Tensor, recurrent: tf.Tensor, h: tf.Tensor) -> Tensors:
    gates = _sigmoid(to_float32(projected[:, : recurrent.shape[1]]) + to_float32(recurrent))
    r, u = tf.split(gates, 2, axis=1)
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
def _gru_gates_backward(
    d_h: tf.Tensor, d_reset_h: tf.Tensor, r: tf.Tensor, u: tf.Tensor, n: tf.Tensor, h: tf.Tensor
) -> Tensors:
    dtype, h, d_reset_h = h.dtype, to_float32(h), to_float32(d_reset_h)
    d_gates = [d_reset_h * h * r * (1 - r), d_h * (h - n) * u * (1 - u)]
    return tf.concat([tf.cast(part, dtype) for part in d_gates], axis=1), tf.cast(d_h * u + d_reset_h * r, dtype)


class RnnCell:
    """h' = tanh(projected + h K)."""

    def plain(self, projected: tf.Tensor, state: Tensors, kernel: tf.Tensor) -> Tensors:
        return (tf.tanh(projected + state[0] @ kernel),)

    def split_kernel(self, kernel: tf.Tensor) -> Tensors:
        return (kernel,)

    def forward(self, projected: tf.Tensor, state: Tensors, transposed: Tensors) -> tuple[Tensors, Tensors, Tensors]:
        next_h = _rnn_activation(projected, _product(state[0], transposed[0]))
        return (next_h,), state, (next_h,)

    def backward(
        self, d_output: tf.Tensor, d_state: Tensors, saved: Tensors, transposed: Tensors
    ) -> tuple[Tensors, Tensors]:
        d_sum = _rnn_activation_backward(d_output, d_state[0], saved[0])
        return (d_sum @ transposed[0],), (d_sum,)


@fused
def _rnn_activation(projected: tf.Tensor, recurrent: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.tanh(to_float32(projected) + to_float32(recurrent)), projected.dtype)


@fused
def _rnn_activation_backward(d_output: tf.Tensor, d_h: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
    return tf.cast((to_float32(d_output) + to_float32(d_h)) * (1 - tf.square(to_float32(h))), h.dtype)


CELLS: dict[str, Cell] = {"lstm": LstmCell(), "gru": GruCell(), "rnn": RnnCell()}
