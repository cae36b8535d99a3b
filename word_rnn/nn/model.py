"""The whole network, from word ids to cost. Training, validation, the graph and the SavedModel all run it.

It is written as the equations are, and `train --kernels plain` runs it so: change one, and watch the cost.
By default, faster twins from `kernels/` stand in for the functions named `plain_`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import tensorflow as tf

from word_rnn.model import NORMALIZE_EPSILON, NORMALIZED_RMS, Architecture, layer_names

Weights = dict[str, tf.Tensor]
Tensors = tuple[tf.Tensor, ...]
Kernel = Callable[..., Tensors]


@dataclass(frozen=True)
class Network:
    architecture: Architecture
    run_layer: Kernel  # plain_layer, or a twin of it
    softmax_cost: Kernel  # plain_softmax_cost, or a twin of it
    dtype: tf.DType = tf.float32  # of the matrix products

    def prepare(self, stored: Weights) -> Weights:
        """The weights as the methods below take them. A tied table gets a name for each of its two uses."""
        weights = stored | {"output_embedding": stored[self.architecture.output_table]}
        exact = ("embedding", "output_gain", "output_bias")  # no product reads these
        return {name: weight if name in exact else tf.cast(weight, self.dtype) for name, weight in weights.items()}

    def features(self, weights: Weights, ids: tf.Tensor, state: tf.Tensor, dropout: "Dropout | None" = None) -> Tensors:
        """Reads ids [time, rows] from a state [layer, part, rows, units]. Returns features and the next state."""
        architecture = self.architecture
        drop = dropout.apply if dropout else (lambda x, site, share=1.0: x)
        with tf.name_scope("embedding"):
            x = tf.gather(weights["embedding"], tf.maximum(ids, 0))  # [time, rows, embedding]
            x *= to_float32(ids >= 0)[..., None]  # a word that has no id is read as zeros
            x = tf.cast(normalize(x) if architecture.normalize else x, self.dtype)
        next_state = []
        for layer in range(architecture.num_layers):
            with tf.name_scope(f"layer{layer}"):
                inputs = drop(x, site=layer, share=0.5 if layer else 1.0)
                layer_weights = [weights[name] for name in layer_names(layer)]
                outputs, layer_state = self.run_layer(architecture.model, inputs, state[layer], *layer_weights)
                x = (x + outputs) if architecture.residual and layer > 0 else outputs  # [time, rows, units]
                next_state.append(layer_state)
        with tf.name_scope("features"):
            if "projection" in weights:
                x = tf.tensordot(x, weights["projection"], 1)  # [time, rows, features]
            if architecture.normalize:
                x = tf.cast(normalize(to_float32(x)) * weights["output_gain"], self.dtype)
            features = flatten_time(drop(x, site=architecture.num_layers))  # [tokens, features]
        return features, tf.stack(next_state, name="next_state")

    def cost(
        self, weights: Weights, features: tf.Tensor, targets: tf.Tensor, log_inclusion: tf.Tensor | None
    ) -> Tensors:
        """The summed cost of targets [time, rows], in nats, and how many of them were the likeliest word."""
        with tf.name_scope("softmax"):
            table, bias = weights["output_embedding"], weights["output_bias"]
            return self.softmax_cost(features, table, bias, tf.reshape(targets, [-1]), log_inclusion)


def logits(features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """A word scores high where the features resemble its vector. Returns [tokens, words]."""
    return to_float32(tf.matmul(features, table, transpose_b=True)) + bias


def plain_softmax_cost(
    features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor, log_inclusion: tf.Tensor | None
) -> Tensors:
    """If the table holds only sampled words, `log_inclusion` is the log of each one's chance of being there."""
    scores = logits(features, table, bias)
    if log_inclusion is not None:
        # A word with a chance of 1 in 10 stands in for 10. A token's target is certain to be there.
        scores -= log_inclusion * (1 - tf.one_hot(targets, tf.shape(table)[0]))
    costs = tf.nn.sparse_softmax_cross_entropy_with_logits(targets, scores)  # -log softmax(scores)[target]
    hits = tf.argmax(scores, 1, tf.int32) == targets
    return tf.reduce_sum(costs), tf.reduce_sum(to_float32(hits))


def plain_logprobs(features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor) -> Tensors:
    """For validation: the log probability of each target, and that of the likeliest word in its place."""
    logprobs = tf.nn.log_softmax(logits(features, table, bias))
    return tf.gather(logprobs, targets, batch_dims=1), tf.reduce_max(logprobs, 1)


def plain_layer(
    cell: str, inputs: tf.Tensor, state: tf.Tensor, input_kernel: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor
) -> Tensors:
    """Inputs [time, rows, width] and a state [part, rows, units] give outputs [time, rows, units] and a state."""
    steps: dict[str, Kernel] = {"lstm": lstm, "gru": gru, "rnn": rnn}
    parts = tf.unstack(state)
    outputs = []
    for x in tf.unstack(inputs):
        parts = steps[cell](x @ input_kernel + bias, kernel, *parts)  # the first argument is [rows, gates x units]
        outputs.append(parts[0])
    return tf.stack(outputs), tf.stack(parts)


def lstm(projected: tf.Tensor, kernel: tf.Tensor, h: tf.Tensor, c: tf.Tensor) -> Tensors:
    input_gate, forget_gate, candidate, output_gate = tf.split(projected + h @ kernel, 4, axis=1)
    c = tf.sigmoid(forget_gate) * c + tf.sigmoid(input_gate) * tf.tanh(candidate)
    return tf.sigmoid(output_gate) * tf.tanh(c), c


def gru(projected: tf.Tensor, kernel: tf.Tensor, h: tf.Tensor) -> Tensors:
    """The reset gate acts before the product, as in Cho et al. 2014. Keras and cuDNN apply it after."""
    to_reset, to_update, to_candidate = tf.split(projected, 3, axis=1)
    reset_kernel, update_kernel, candidate_kernel = tf.split(kernel, 3, axis=1)
    reset_gate = tf.sigmoid(to_reset + h @ reset_kernel)
    update_gate = tf.sigmoid(to_update + h @ update_kernel)
    candidate = tf.tanh(to_candidate + (reset_gate * h) @ candidate_kernel)
    return (update_gate * h + (1 - update_gate) * candidate,)


def rnn(projected: tf.Tensor, kernel: tf.Tensor, h: tf.Tensor) -> Tensors:
    return (tf.tanh(projected + h @ kernel),)


def normalize(x: tf.Tensor) -> tf.Tensor:
    mean_square = tf.reduce_mean(tf.square(x), axis=-1, keepdims=True)
    return x * (NORMALIZED_RMS * tf.math.rsqrt(mean_square + NORMALIZE_EPSILON))


class Dropout(NamedTuple):
    rate: tf.Tensor
    seed: tf.Tensor  # int64 [2]. The masks follow from it, so a resumed run draws the same ones.

    def for_row(self, first_row: int) -> "Dropout":
        """Other masks for the shard that starts at this row."""
        return Dropout(self.rate, self.seed + tf.constant([first_row << 40, 0], tf.int64))

    def apply(self, x: tf.Tensor, site: int, share: float = 1.0) -> tf.Tensor:
        """One mask for all time steps (Gal and Ghahramani 2016): as good as one each, and far cheaper to draw."""
        seed = self.seed + tf.constant([site << 32, 0], tf.int64)
        rate = share * self.rate
        kept = tf.random.stateless_uniform(x.shape[1:], seed, alg="philox") >= rate
        return x * tf.cast(to_float32(kept) / (1 - rate), x.dtype)


def flatten_time(x: tf.Tensor) -> tf.Tensor:
    return tf.reshape(x, [-1, x.shape[-1]])  # [time, rows, width] -> [tokens, width]


def to_float32(x: tf.Tensor) -> tf.Tensor:
    return tf.cast(x, tf.float32)
