"""The plain way to run `network.py` on TensorFlow, and the cost that training lowers.

Faster twins of these three functions are in `kernels/`. They stand in only while they give the same results.
"""

import tensorflow as tf

from word_rnn.network import Cell, logits, project
from word_rnn.nn.ops import TENSORFLOW, Tensors, to_float32


def plain_layer(
    cell: Cell, inputs: tf.Tensor, state: tf.Tensor, input_kernel: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor
) -> Tensors:
    """Inputs [time, rows, width] and a state [part, rows, units] give outputs [time, rows, units] and a state."""
    parts = tf.unstack(state)
    outputs = []
    for projected in tf.unstack(project(TENSORFLOW, inputs, input_kernel, bias)):
        parts = cell.step(TENSORFLOW, projected, kernel, *parts)
        outputs.append(parts[0])
    return tf.stack(outputs), tf.stack(parts)


def plain_softmax_cost(
    features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor, log_inclusion: tf.Tensor | None
) -> Tensors:
    """The summed cost of the targets [tokens], in nats, and how many of them were the likeliest word.

    If the table holds only sampled words, `log_inclusion` is the log of each one's chance of being there.
    """
    scores = logits(TENSORFLOW, features, table, bias)  # [tokens, words]
    if log_inclusion is not None:
        # A word with a chance of 1 in 10 stands in for 10. A token's target is certain to be there.
        scores -= log_inclusion * (1 - tf.one_hot(targets, tf.shape(table)[0]))
    costs = tf.nn.sparse_softmax_cross_entropy_with_logits(targets, scores)  # -log softmax(scores)[target]
    hits = tf.argmax(scores, 1, tf.int32) == targets
    return tf.reduce_sum(costs), tf.reduce_sum(to_float32(hits))


def plain_logprobs(features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor) -> Tensors:
    """For validation: the log probability of each target, and that of the likeliest word in its place."""
    logprobs = tf.nn.log_softmax(logits(TENSORFLOW, features, table, bias))
    return tf.gather(logprobs, targets, batch_dims=1), tf.reduce_max(logprobs, 1)
