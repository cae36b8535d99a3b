"""Measures the network on a text: what it makes of each token, under the exact softmax."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from word_rnn.data.batches import Batch, evaluation_batches
from word_rnn.data.corpus import TokenStream
from word_rnn.loop.profile import CompiledTimes
from word_rnn.network import Architecture, Network
from word_rnn.nn.kernels.choosing import Kernels
from word_rnn.nn.ops import TENSORFLOW, Tensors, Weights, flatten_time
from word_rnn.nn.shards import running, split_batch
from word_rnn.predictors.fitting import Verdicts

TOKENS_IN_A_PART = 100_000  # of a text, which bounds the memory of its verdicts


class Evaluator:
    def __init__(self, architecture: Architecture, kernels: Kernels, shard_sizes: list[int], time_steps: int) -> None:
        """The batches have the shape of training's, since those kernels are compiled already."""
        self._architecture = architecture
        self._kernels = kernels
        self._network = Network(architecture, TENSORFLOW, kernels.layer)
        self._shard_sizes = shard_sizes
        self._time_steps = time_steps
        self._compiled_score = tf.function(self._score, autograph=False)  # traced once for all shards of one size
        self.compiled_step = tf.function(self._step, autograph=False)
        self.times = CompiledTimes()

    def judge(self, stream: TokenStream, weights: Weights) -> Iterator[Verdicts]:
        prepared = self._kernels.prepare(self._architecture, weights)
        rows = sum(self._shard_sizes)
        for start in range(0, len(stream), TOKENS_IN_A_PART):
            part = range(start, min(start + TOKENS_IN_A_PART, len(stream)))
            features = np.empty((len(part), self._architecture.feature_size), np.float16)
            verdicts = Verdicts(stream[np.array(part)], np.empty(len(part)), np.empty(len(part)), features)
            state = tf.zeros(self._architecture.state_shape(rows))
            for batch, places in evaluation_batches(stream, part, rows, self._time_steps):
                with running(self.times):
                    found, state = self.compiled_step(prepared, batch, state)
                for whole, window in zip(verdicts[1:], found, strict=True):
                    whole[places[places >= 0]] = window.numpy()[places >= 0]
            yield verdicts

    def _step(self, weights: Weights, batch: Batch, state: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
        results = [self._compiled_score(weights, shard) for shard in split_batch(batch, state, self._shard_sizes)]
        *found, states = zip(*results, strict=True)
        return tuple(tf.concat(shards, 1) for shards in found), tf.concat(states, 2)

    def _score(self, weights: Weights, shard: Tensors) -> Tensors:
        """A shard's verdicts, each [time, rows, ...], and its next state."""
        inputs, targets, labels, state = shard
        features, last_states = self._network.features(weights, inputs, state, labels=labels)
        ids = tf.reshape(targets, [-1])

        def scored() -> Tensors:
            table, bias = weights["output_embedding"], weights["output_bias"]
            return self._kernels.logprobs(flatten_time(features), table, bias, tf.maximum(ids, 0))

        # The first batches only warm the state up.
        found = tf.cond(tf.reduce_any(ids >= 0), scored, lambda: (tf.zeros(ids.shape),) * 2)
        logprobs, top_logprobs = (tf.reshape(values, targets.shape) for values in found)
        return logprobs, top_logprobs, tf.cast(features, tf.float16), tf.stack(last_states)
