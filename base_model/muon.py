"""Muon (Jordan et al. 2024): a matrix moves equally far in every direction in which its mean gradient points.

Adam's steps are ruled by a few strong directions. Muon's give the faint ones, which rare patterns need, an equal part.
"""

import tensorflow as tf

from word_rnn.nn.kernels.fusion import fused

MOMENTUM = 0.95
ROUNDS = 5
POLYNOMIAL = (3.4445, -4.7750, 2.0315)  # a s + b s³ + c s⁵, repeated, takes every s in (0, 1] to about 1
STEP_RMS = 0.2  # that of Adam's usual step, so that one rate suits both


def muon_step(
    weight: tf.Variable, mean: tf.Variable, gradient: tf.Tensor, rate: tf.Tensor, decay: float, dtype: tf.DType
) -> None:
    """Updates a matrix, and the running mean of its gradient. The products are done in `dtype`."""
    next_mean, ahead = _look_ahead(mean.read_value(), gradient, dtype)
    mean.assign(next_mean)
    weight.assign(_moved(weight.read_value(), equalized(ahead), rate, decay))


def equalized(matrix: tf.Tensor) -> tf.Tensor:
    """A matrix whose singular values are at most 1 gets the same singular vectors, and values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return tf.transpose(equalized(tf.transpose(matrix)))
    a, b, c = POLYNOMIAL
    for _ in range(ROUNDS):
        square = tf.matmul(matrix, matrix, transpose_b=True)  # [short side, short side]
        matrix = (a * tf.eye(matrix.shape[0], dtype=matrix.dtype) + b * square + c * square @ square) @ matrix
    return matrix


@fused
def _look_ahead(mean: tf.Tensor, gradient: tf.Tensor, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor]:
    mean = MOMENTUM * mean + gradient
    ahead = MOMENTUM * mean + gradient  # as in Nesterov's momentum
    return mean, tf.cast(tf.math.l2_normalize(ahead), dtype)


@fused
def _moved(weight: tf.Tensor, direction: tf.Tensor, rate: tf.Tensor, decay: float) -> tf.Tensor:
    size = STEP_RMS * max(weight.shape) ** 0.5
    return (1 - rate * decay) * weight - rate * size * tf.cast(direction, tf.float32)
