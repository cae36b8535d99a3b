"""What the training step and the evaluation step share: a batch cut into shards of rows, one for each core."""

from collections.abc import Iterator
from contextlib import contextmanager

import tensorflow as tf

from word_rnn.data.batches import Batch
from word_rnn.loop.profile import CompiledTimes
from word_rnn.messages import WordRnnError
from word_rnn.nn.ops import Tensors, to_float32


def split_batch(batch: Batch, state: tf.Tensor, sizes: list[int]) -> list[Tensors]:
    """The inputs, targets, labels and first state of each shard, given its number of rows."""
    state *= to_float32(batch.keeps_state)[:, None]
    labels = [None] * len(sizes) if batch.labels is None else tf.split(batch.labels, sizes, 1)
    parts = tf.split(batch.inputs, sizes, 1), tf.split(batch.targets, sizes, 1), labels, tf.split(state, sizes, 2)
    return list(zip(*parts, strict=True))


@contextmanager
def running(times: CompiledTimes) -> Iterator[None]:
    """Times a step, and explains if it does not fit in memory."""
    try:
        with times.timing():
            yield
    except (tf.errors.ResourceExhaustedError, MemoryError) as error:
        cure = "Lower --batch_size, --seq_length, --rnn_size or --vocab_size."
        raise WordRnnError(f"The device ran out of memory. {cure}") from error
