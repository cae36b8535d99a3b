"""TensorFlow's array functions, for the equations of `network.py`."""

import tensorflow as tf

from word_rnn.network import Ops

Weights = dict[str, tf.Tensor]
Tensors = tuple[tf.Tensor, ...]


def to_float32(x: tf.Tensor) -> tf.Tensor:
    return tf.cast(x, tf.float32)


def flatten_time(x: tf.Tensor) -> tf.Tensor:
    return tf.reshape(x, [-1, x.shape[-1]])  # [time, rows, width] -> [tokens, width]


def _matmul(x: tf.Tensor, matrix: tf.Tensor, transposed: bool = False) -> tf.Tensor:
    """In the matrix's precision, which may be bfloat16. All that is not a product stays float32."""
    x = tf.cast(x, matrix.dtype)
    if x.shape.rank == 2:
        return to_float32(tf.matmul(x, matrix, transpose_b=transposed))
    return to_float32(tf.tensordot(x, tf.transpose(matrix) if transposed else matrix, 1))


def _look_up(table: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    return tf.gather(table, tf.maximum(ids, 0)) * to_float32(ids >= 0)[..., None]


TENSORFLOW = Ops(
    matmul=_matmul,
    split=lambda x, parts: tf.split(x, parts, axis=-1),
    mean=lambda x: tf.reduce_mean(x, axis=-1, keepdims=True),
    look_up=_look_up,
    sigmoid=tf.sigmoid,
    tanh=tf.tanh,
    relu=tf.nn.relu,
    sqrt=tf.sqrt,
    scope=tf.name_scope,
)
