"""The output layer and its cost in one piece: twins of `plain_softmax_cost` and `plain_logprobs`."""

import math
from typing import Any

import tensorflow as tf

from word_rnn.nn.kernels.fusion import fused, sum_rows
from word_rnn.nn.ops import Tensors, to_float32

SMALLEST_PROBABILITY = 1e-37
BLOCK_WORDS = 1024


def fast_softmax_cost(
    features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor, log_inclusion: tf.Tensor | None
) -> Tensors:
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

        def gradients(d_cost: tf.Tensor, _: tf.Tensor) -> Tensors:
            with tf.control_dependencies([costs]):  # as the last reader, the scatter can work in place
                d_logits = tf.tensor_scatter_nd_sub(probabilities, at_targets, tf.ones_like(targets, logits.dtype))
            scale = tf.cast(d_cost, logits.dtype)
            d_table = tf.matmul(d_logits, scale * features, transpose_a=True)
            return scale * (d_logits @ table), d_table, d_cost * to_float32(sum_rows(d_logits))

        return (tf.reduce_sum(costs), tf.reduce_sum(hits)), gradients

    return run(tf.cast(features, table.dtype), table, bias)


def _logits(features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """The bias is the weight of one more feature, which is always 1: that beats oneDNN's product with a bias."""
    with_bias = tf.concat([table, tf.cast(bias[:, None], table.dtype)], axis=1)
    return tf.matmul(tf.pad(features, [[0, 0], [0, 1]], constant_values=1), with_bias, transpose_b=True)


@fused
def _costs_and_hits(probabilities: tf.Tensor, targets: tf.Tensor) -> Tensors:
    chosen = to_float32(tf.gather(probabilities, targets, batch_dims=1))
    hits = chosen >= tf.reduce_max(to_float32(probabilities), axis=1)
    return -tf.math.log(chosen + SMALLEST_PROBABILITY), to_float32(hits)


def blockwise_logprobs(features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor) -> Tensors:
    """The log probability of each target under the exact softmax, and that of the likeliest word in its place.

    The words come in blocks, so memory does not grow with the vocabulary.
    """
    features = tf.cast(features, table.dtype)
    words = table.shape[0]
    size = math.ceil(words / math.ceil(words / BLOCK_WORDS))

    def summarize(first: tf.Tensor) -> Tensors:
        # Blocks of one size need one kernel. So the last one reaches back, and leaves out what it has seen.
        start = tf.minimum(first, words - size)
        block_bias = tf.where(start + tf.range(size) >= first, tf.slice(bias, [start], [size]), -math.inf)
        products = tf.matmul(features, tf.slice(table, [start, 0], [size, table.shape[1]]), transpose_b=True)
        return _summarize_block(products, block_bias, targets - start)

    firsts = tf.range(0, words, size)
    peaks, totals, chosen = tf.map_fn(summarize, firsts, parallel_iterations=1, fn_output_signature=(tf.float32,) * 3)
    peak = tf.reduce_max(peaks, axis=0)  # over the blocks
    chosen = tf.reduce_max(chosen, axis=0)
    log_total = peak + tf.math.log(tf.reduce_sum(totals * tf.exp(peaks - peak), axis=0))
    return chosen - log_total, peak - log_total


@fused
def _summarize_block(products: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor) -> Tensors:
    """For each token: the highest logit, the sum of exp(logit - highest), and its target's logit if that is here."""
    logits = to_float32(products) + bias
    peak = tf.reduce_max(logits, axis=1)
    total = tf.reduce_sum(tf.exp(logits - peak[:, None]), axis=1)
    nearest = tf.clip_by_value(targets, 0, bias.shape[0] - 1)
    return peak, total, tf.where(nearest == targets, tf.gather(logits, nearest, batch_dims=1), -math.inf)
