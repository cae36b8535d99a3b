"""Dropout: training hides some of the numbers between layers, so that the network cannot lean on any one of them."""

from typing import NamedTuple

import tensorflow as tf

from word_rnn.nn.ops import to_float32

SHARE_BETWEEN_LAYERS = 0.5  # of the rate, which holds in full before the first layer and after the last


class Dropout(NamedTuple):
    rate: tf.Tensor
    seed: tf.Tensor  # int64 [2]. The masks follow from it, so a resumed run draws the same ones.

    def for_row(self, first_row: int) -> "Dropout":
        """Other masks for the shard that starts at this row."""
        return Dropout(self.rate, self.seed + tf.constant([first_row << 40, 0], tf.int64))

    def apply(self, x: tf.Tensor, site: int, layers: int) -> tf.Tensor:
        """One mask for all time steps (Gal and Ghahramani 2016): as good as one each, and far cheaper to draw."""
        seed = self.seed + tf.constant([site << 32, 0], tf.int64)
        rate = self.rate * (SHARE_BETWEEN_LAYERS if 0 < site < layers else 1.0)
        kept = tf.random.stateless_uniform(x.shape[1:], seed, alg="philox") >= rate
        return x * (to_float32(kept) / (1 - rate))
