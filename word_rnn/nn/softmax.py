"""The output layer and its cost in one piece, and its plain twin.

Both take features [tokens, width], a table [words, width], a bias [words] and targets [tokens].
They return the summed cost in nats, and the number of targets that were the likeliest word.

The table may hold only some words (see `candidates.py`). `log_inclusion` is then the log of each
one's chance of being there. Lowering its logit by that makes it stand in for those left out.
A token's own target is certain to be there, so it is not lowered.
"""

from typing import Any

import tensorflow as tf

from word_rnn.nn.fusion import fused, to_float32
from word_rnn.nn.recurrence import sum_rows

SMALLEST_PROBABILITY = 1e-37


def plain_softmax_cost(
    features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor, log_inclusion: tf.Tensor | None
) -> tuple[tf.Tensor, tf.Tensor]:
    logits = tf.matmul(features, table, transpose_b=True) + bias
    if log_inclusion is not None:
        logits -= log_inclusion * (1 - tf.one_hot(targets, tf.shape(table)[0]))
    costs = tf.nn.sparse_softmax_cross_entropy_with_logits(targets, logits)
    return tf.reduce_sum(costs), tf.reduce_sum(to_float32(tf.argmax(logits, 1, tf.int32) == targets))


def fused_softmax_cost(
    features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor, log_inclusion: tf.Tensor | None
) -> tuple[tf.Tensor, tf.Tensor]:
    """One [tokens, words] buffer holds in turn the logits, the probabilities and their gradient."""
    at_targets = tf.stack([tf.range(targets.shape[0]), targets], axis=1)

    @tf.custom_gradient
    def run(features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor) -> Any:
        shift = bias if log_inclusion is None else bias - log_inclusion
        logits = _logits(features, table, shift)
        if log_inclusion is not None:
            restored = tf.cast(tf.gather(log_inclusion, targets), logits.dtype)
            logits = tf.tensor_scatter_nd_add(logits, at_targets, restored)
        probabilities = tf.nn.softmax(logits)
        costs, hits = _costs_and_hits(probabilities, targets)

        def gradients(d_cost: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, ...]:
            with tf.control_dependencies([costs]):  # as the last reader, the scatter can work in place
                d_logits = tf.tensor_scatter_nd_sub(probabilities, at_targets, tf.ones_like(targets, logits.dtype))
            scale = tf.cast(d_cost, logits.dtype)
            return (
                scale * (d_logits @ table),
                tf.matmul(d_logits, scale * features, transpose_a=True),
                d_cost * to_float32(sum_rows(d_logits)),
            )

        return (tf.reduce_sum(costs), tf.reduce_sum(hits)), gradients

    return run(features, table, bias)


def token_costs(
    features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Each token's cost under the exact softmax, and whether it was the likeliest word."""
    return _costs_and_hits(tf.nn.softmax(_logits(features, table, bias)), targets)


def _logits(features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """The bias is the weight of one more feature, which is always 1: that beats oneDNN's product with a bias."""
    with_bias = tf.concat([table, tf.cast(bias[:, None], table.dtype)], axis=1)
    return tf.matmul(tf.pad(features, [[0, 0], [0, 1]], constant_values=1), with_bias, transpose_b=True)


@fused
def _costs_and_hits(probabilities: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    chosen = to_float32(tf.gather(probabilities, targets, batch_dims=1))
    hits = chosen >= tf.reduce_max(to_float32(probabilities), axis=1)
    return -tf.math.log(chosen + SMALLEST_PROBABILITY), to_float32(hits)
