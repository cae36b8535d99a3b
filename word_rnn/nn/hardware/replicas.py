"""Runs one function on each device of each worker, and adds up what they found, on `tf.distribute`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import tensorflow as tf

from word_rnn.messages import WordRnnError
from word_rnn.nn.hardware.workers import Cluster

WORKER_TIMEOUT_SECONDS = 120
COMMUNICATION = tf.distribute.experimental.CommunicationOptions(timeout_seconds=WORKER_TIMEOUT_SECONDS)


class Replicas:
    """Every replica holds its own copy of the weights and applies the same summed gradient, so they stay equal."""

    def __init__(self, devices: list[str], cluster: Cluster, strategy: tf.distribute.Strategy | None) -> None:
        self._cluster = cluster
        self._strategy = strategy or (tf.distribute.MirroredStrategy(devices) if len(devices) > 1 else None)
        self.devices = list(self._strategy.extended.worker_devices) if self._strategy else devices
        self.count = self._strategy.num_replicas_in_sync if self._strategy else 1
        self._total = tf.function(self._sum_over_workers, autograph=False)

    def shards(self, local_index: int, batch_size: int, count: int) -> list[slice]:
        """The rows of the whole batch that one of this worker's replicas trains on, in up to `count` parts."""
        own = _even_slices(0, batch_size, self.count)[self._cluster.index * len(self.devices) + local_index]
        size = own.stop - own.start
        return _even_slices(own.start, size, min(count, size))

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Calls `function(local_index, *arguments)` on each replica, and returns the first one's result."""
        if self._strategy is None:
            with tf.device(self.devices[0]):
                return function(0, *arguments)
        indices = iter(range(len(self.devices)))
        per_replica = self._strategy.experimental_distribute_values_from_function(lambda _: next(indices))
        results = self._strategy.run(tf.autograph.experimental.do_not_convert(function), (per_replica, *arguments))
        return self._strategy.experimental_local_results(results)[0]

    def sum(self, tensors: Any) -> Any:
        """Inside `run`: these float32 tensors, summed over all replicas."""
        if self._strategy is None:
            return tensors
        # As one tensor, because each exchange has a fixed cost.
        parts = tf.nest.flatten(tensors)
        flat = tf.concat([tf.reshape(part, [-1]) for part in parts], 0)
        flat = tf.distribute.get_replica_context().all_reduce("SUM", flat, COMMUNICATION)
        pieces = tf.split(flat, tf.stack([tf.size(part) for part in parts]), num=len(parts))
        shaped = [tf.ensure_shape(tf.reshape(a, tf.shape(b)), b.shape) for a, b in zip(pieces, parts, strict=True)]
        return tf.nest.pack_sequence_as(tensors, shaped)

    def total(self, values: list[float]) -> list[float]:
        if self._cluster.size == 1:
            return values
        with self.watching():
            return list(self._total(tf.constant(values, tf.float64)).numpy().tolist())

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around calls that exchange data with other workers."""
        try:
            yield
        except tf.errors.OpError as error:
            if self._cluster.size == 1 or isinstance(error, tf.errors.ResourceExhaustedError):
                raise
            raise WordRnnError(
                f"Another worker died, or was silent for {WORKER_TIMEOUT_SECONDS} seconds. "
                "Start all workers again with --resume."
            ) from error

    def _sum_over_workers(self, values: tf.Tensor) -> tf.Tensor:
        return self.run(lambda index: self.sum(values if index == 0 else tf.zeros_like(values)))


def _even_slices(start: int, size: int, parts: int) -> list[slice]:
    return [slice(start + size * part // parts, start + size * (part + 1) // parts) for part in range(parts)]
