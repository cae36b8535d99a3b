"""The forward and backward pass over one replica's rows, in shards that run side by side on the CPU's cores."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import tensorflow as tf

from word_rnn.architecture import Architecture
from word_rnn.nn.fusion import fused, to_float32
from word_rnn.nn.model import Dropout, Weights, features
from word_rnn.nn.recurrence import Layer
from word_rnn.nn.replicas import even_slices
from word_rnn.nn.softmax import fused_softmax_cost, token_costs
from word_rnn.text.batches import Batch


class Sums(NamedTuple):
    """Over a replica's tokens. Adding those of all replicas gives the batch's."""

    cost: tf.Tensor
    hits: tf.Tensor
    state: tf.Tensor  # zero in other replicas' rows; once summed, any one worker can save all of it
    gradients: Weights
    lookup_square: tf.Tensor  # the squared norm of the embedded inputs' gradient


def in_precision(weights: Weights, dtype: tf.DType) -> Weights:
    return {
        name: weight if name.endswith(("output_bias", "gain")) else tf.cast(weight, dtype)
        for name, weight in weights.items()
    }


class Passes:
    def __init__(self, architecture: Architecture, run_layer: Layer, dtype: tf.DType, shards: int) -> None:
        self._architecture, self._run_layer, self._dtype, self._shards = architecture, run_layer, dtype, shards
        # As functions, shards of one size are traced once.
        self._differentiate = tf.function(self._differentiate_shard, autograph=False)
        self._evaluate = tf.function(self._evaluate_shard, autograph=False)

    def differentiate(
        self,
        weights: Weights,
        batch: Batch,
        state: tf.Tensor,
        rows: slice,
        log_inclusion: tf.Tensor | None,
        dropout: Dropout | None,
    ) -> Sums:
        # The lookup stays outside the tape: its gradient is a few rows, which are added to the table's below.
        table, tied = weights["embedding"], self._architecture.tie_embeddings
        inner = in_precision(
            {name: weight for name, weight in weights.items() if tied or name != "embedding"}, self._dtype
        )
        results = [
            self._differentiate(
                inner, tf.gather(table, inputs), targets, shard_state, log_inclusion, dropout and dropout.for_row(row)
            )
            for row, inputs, targets, shard_state in self._split(batch, state, rows)
        ]
        costs, hits, states, shard_gradients, d_embedded = zip(*results, strict=True)
        gradients = {name: _add([shard[name] for shard in shard_gradients]) for name in inner}
        d_inputs = tf.concat(d_embedded, 1)
        d_table = gradients["embedding"] if tied else tf.zeros_like(table)
        gradients["embedding"] = tf.tensor_scatter_nd_add(d_table, batch.inputs[:, rows, None], d_inputs)
        return Sums(
            tf.add_n(costs), tf.add_n(hits), _in_place(states, rows, state), gradients, 2 * tf.nn.l2_loss(d_inputs)
        )

    def _differentiate_shard(
        self,
        weights: Weights,
        embedded: tf.Tensor,
        targets: tf.Tensor,
        state: tf.Tensor,
        log_inclusion: tf.Tensor | None,
        dropout: Dropout | None,
    ) -> Any:
        with tf.GradientTape() as tape:
            tape.watch([weights, embedded])
            outputs, state = features(self._architecture, weights, embedded, state, self._run_layer, dropout)
            table, bias = weights[self._architecture.output_table], weights["output_bias"]
            cost, hits = fused_softmax_cost(outputs, table, bias, tf.reshape(targets, [-1]), log_inclusion)
        return cost, hits, state, *tape.gradient(cost, [weights, embedded])

    def evaluate(self, weights: Weights, batch: Batch, state: tf.Tensor, rows: slice) -> tuple[tf.Tensor, tf.Tensor]:
        """The sums of costs, hits and scored tokens, and the next state."""
        sums, states = zip(
            *(self._evaluate(weights, *shard) for _, *shard in self._split(batch, state, rows)), strict=True
        )
        return tf.add_n(sums), _in_place(states, rows, state)

    def _evaluate_shard(self, weights: Weights, inputs: tf.Tensor, targets: tf.Tensor, state: tf.Tensor) -> Any:
        # A word without an id is read as a zero vector, and not scored.
        embedded = (
            to_float32(tf.gather(weights["embedding"], tf.maximum(inputs, 0))) * to_float32(inputs >= 0)[..., None]
        )
        outputs, state = features(self._architecture, weights, embedded, state, self._run_layer)
        targets = tf.reshape(targets, [-1])
        table, scored = weights[self._architecture.output_table], to_float32(targets >= 0)
        costs, hits = token_costs(outputs, table, weights["output_bias"], tf.maximum(targets, 0))
        return tf.reduce_sum([costs * scored, hits * scored, scored], axis=1), state

    def _split(
        self, batch: Batch, state: tf.Tensor, rows: slice
    ) -> Iterator[tuple[int, tf.Tensor, tf.Tensor, tf.Tensor]]:
        """Each shard's first row, inputs, targets and state."""
        state = tf.where(batch.keeps_state[:, None], state, 0.0)
        size = rows.stop - rows.start
        for part in even_slices(size, min(self._shards, size)):
            shard = slice(rows.start + part.start, rows.start + part.stop)
            yield shard.start, batch.inputs[:, shard], batch.targets[:, shard], state[:, :, shard]


def _in_place(shard_states: tuple[tf.Tensor, ...], rows: slice, whole: tf.Tensor) -> tf.Tensor:
    return tf.pad(tf.concat(shard_states, 2), [[0, 0], [0, 0], [rows.start, whole.shape[2] - rows.stop], [0, 0]])


def _add(parts: list[tf.Tensor]) -> tf.Tensor:
    """In float32. Only matrices are large enough to repay compiling a kernel."""
    return (_fused_sum if parts[0].shape.rank == 2 and parts[0].dtype != tf.float32 else _sum)(parts)


def _sum(parts: list[tf.Tensor]) -> tf.Tensor:
    return tf.add_n([to_float32(part) for part in parts])


_fused_sum = fused(_sum)
