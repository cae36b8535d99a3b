"""The network from embedded words to the features that the softmax reads. See `architecture.py`."""

from typing import NamedTuple

import tensorflow as tf

from word_rnn.architecture import NORMALIZE_EPSILON, NORMALIZED_RMS, Architecture, layer_names
from word_rnn.nn.cells import CELLS
from word_rnn.nn.fusion import to_float32
from word_rnn.nn.recurrence import Layer, flatten_time

Weights = dict[str, tf.Tensor]

DROPOUT_BETWEEN_LAYERS = 0.5  # as a share of the rate at the input and the output


class Dropout(NamedTuple):
    """The masks are a function of the seed, so a resumed run draws the same ones."""

    rate: tf.Tensor
    seed: tf.Tensor  # int64 [2]

    def for_row(self, first_row: int) -> "Dropout":
        """Other masks for the shard that starts at this row."""
        return Dropout(self.rate, self.seed + tf.constant([first_row << 40, 0], tf.int64))

    def apply(self, flow: tf.Tensor, site: int, share: float = 1.0) -> tf.Tensor:
        """One mask for all time steps (Gal and Ghahramani 2016): as good as one each, and far cheaper to draw."""
        draws = tf.random.stateless_uniform(
            flow.shape[1:], self.seed + tf.constant([site << 32, 0], tf.int64), alg="philox"
        )
        rate = share * self.rate
        return flow * tf.cast(to_float32(draws >= rate) / (1 - rate), flow.dtype)


def features(
    architecture: Architecture,
    weights: Weights,
    embedded: tf.Tensor,
    state: tf.Tensor,
    run_layer: Layer,
    dropout: Dropout | None = None,
) -> tuple[tf.Tensor, tf.Tensor]:
    """[time, rows, embedding] and a state -> [time x rows, feature_size] and the next state."""
    dtype = weights[architecture.output_table].dtype
    with tf.name_scope("embedding/"):
        flow = tf.cast(_normalize(embedded) if architecture.normalize else embedded, dtype)
    next_state = []
    for layer in range(architecture.num_layers):
        with tf.name_scope(f"layer{layer}"):
            inputs = dropout.apply(flow, layer, DROPOUT_BETWEEN_LAYERS if layer else 1.0) if dropout else flow
            layer_weights = tuple(weights[name] for name in layer_names(layer))
            outputs, layer_state = run_layer(CELLS[architecture.model], inputs, state[layer], layer_weights)
            flow = flow + outputs if architecture.residual and layer else outputs
            next_state.append(layer_state)
    with tf.name_scope("features"):
        if "projection" in weights:
            flow = tf.reshape(
                flatten_time(flow) @ weights["projection"], [flow.shape[0], -1, architecture.feature_size]
            )
        if architecture.normalize:
            flow = tf.cast(_normalize(to_float32(flow)) * weights["output_gain"], dtype)
        flow = flatten_time(dropout.apply(flow, architecture.num_layers) if dropout else flow)
    return flow, tf.stack(next_state, name="next_state")


def _normalize(tensor: tf.Tensor) -> tf.Tensor:
    mean_square = tf.reduce_mean(tf.square(tensor), axis=-1, keepdims=True)
    return tensor * (NORMALIZED_RMS * tf.math.rsqrt(mean_square + NORMALIZE_EPSILON))
