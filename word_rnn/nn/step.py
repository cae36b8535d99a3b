"""The training step and the evaluation step, behind the loop's `Updater` protocol.

A batch goes one way: `update` samples its words, `_train_step` splits its rows among the cores, `_differentiate`
runs the network on each shard, and the summed gradients go to the optimiser.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import tensorflow as tf

from word_rnn.data.batches import Batch, evaluation_batches
from word_rnn.data.corpus import TokenStream
from word_rnn.loop.profile import CompiledTimes
from word_rnn.loop.progress import Progress
from word_rnn.messages import WordRnnError
from word_rnn.model import Architecture, Arrays
from word_rnn.nn.hardware.machine import Hardware
from word_rnn.nn.hardware.replicas import Replicas
from word_rnn.nn.kernels import choose_network
from word_rnn.nn.kernels.fusion import add_in_float32
from word_rnn.nn.kernels.softmax import blockwise_logprobs
from word_rnn.nn.model import Dropout, Tensors, Weights, plain_logprobs, to_float32
from word_rnn.nn.optimizer import Optimizer
from word_rnn.nn.sampled_words import WordSampler
from word_rnn.predictors.fitting import Verdicts
from word_rnn.train_settings import StepSettings

TOKENS_IN_A_PART = 100_000  # of a text that is evaluated, which bounds the memory of its verdicts


class TensorFlowUpdater:
    def __init__(
        self,
        architecture: Architecture,
        weights: Arrays,
        settings: StepSettings,
        counts: np.ndarray,
        hardware: Hardware,
        replicas: Replicas,
        make_optimizer: Callable[[Arrays, StepSettings], Optimizer] = Optimizer,
    ) -> None:
        self._architecture = architecture
        self._settings = settings
        self.replicas = replicas
        self.hardware = hardware
        assert settings.batch_size and settings.seq_length
        self._rows = settings.batch_size
        self._time_steps = settings.seq_length
        self._tokens = self._rows * self._time_steps
        self._parameters_per_token = architecture.parameters / counts.sum()
        self._network = choose_network(architecture, hardware.kernels, hardware.kind, tf.as_dtype(hardware.precision))
        sample_size = settings.sample_size(architecture)
        self._sampler = WordSampler(counts, sample_size, settings.seed) if sample_size else None
        self._optimizers = []  # one for each of this worker's replicas
        self._shards = []  # likewise
        for replica, device in enumerate(replicas.devices):
            with tf.device(device):
                self._optimizers.append(make_optimizer(weights, settings))
            self._shards.append(replicas.shards(replica, self._rows, hardware.shards))
        self._state = tf.zeros(architecture.state_shape(self._rows))  # carried from batch to batch
        self._gradients: Weights = {}
        compiled = partial(tf.function, autograph=False)
        self._compiled_train = compiled(partial(replicas.run, self._train_step))
        self._compiled_evaluate = compiled(self._evaluation_step)
        # As functions of their own, these are traced once for all shards of one size.
        self._compiled_differentiate = compiled(self._differentiate)
        self._compiled_score = compiled(self._score)
        self.times = {"train": CompiledTimes(), "evaluate": CompiledTimes()}

    def update(self, batch: Batch, progress: Progress, learning_rate: float) -> dict[str, float]:
        settings = self._settings
        with self._running("train"):
            words = log_inclusion = dropout = None
            if self._sampler:
                words, log_inclusion = self._sampler.sample(np.append(batch.inputs[0], batch.targets), progress.step)
                # The step sees only these words' rows of the tables, so ids become places among them.
                inputs, targets = np.searchsorted(words, [batch.inputs, batch.targets]).astype(np.int32)
                batch = Batch(inputs, targets, batch.keeps_state)
            if settings.dropout != 0:
                seed = np.array([settings.seed, progress.step], np.int64)
                dropout = Dropout(np.float32(settings.dropout_rate(self._parameters_per_token, progress.epochs)), seed)
            self._gradients = {}  # frees them before the next are made
            figures, self._state, self._gradients = self._compiled_train(
                batch, self._state, (words, log_inclusion), dropout, np.float32(learning_rate)
            )
            cost, accuracy, norm = figures.numpy().tolist()
            if lag := settings.averaging_lag(progress.epochs):
                for optimizer in self._optimizers:
                    optimizer.update_average(lag)
        cost = cost if math.isfinite(norm) else math.nan
        return {"cost": cost, "accuracy": accuracy, "gradient_norm": norm, "words": batch.targets.size}

    def _train_step(
        self, replica: int, batch: Batch, state: tf.Tensor, sample: Tensors, dropout: Dropout | None, rate: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, Weights]:
        words, log_inclusion = sample  # both are None for the full softmax
        optimizer = self._optimizers[replica]
        weights = self._network.prepare(optimizer.read(words))
        own_rows = self._shards[replica]
        other_rows = [own_rows[0].start, self._rows - own_rows[-1].stop]  # other replicas', before and after its own
        _, *shards, _ = _split(batch, state, [other_rows[0], *self._shard_sizes(replica), other_rows[1]])
        results = []
        for rows, shard in zip(own_rows, shards, strict=True):  # none depends on another, so they run side by side
            masks = dropout.for_row(rows.start) if dropout else None
            results.append(self._compiled_differentiate(weights, shard, log_inclusion, masks))
        sums, states, shard_gradients = zip(*results, strict=True)
        gradients, lookup_squared_norm = self._add_up(shard_gradients, weights)
        # Zero in other replicas' rows, so that the sum over replicas is the whole state, for any worker to save.
        own_state = tf.pad(tf.concat(states, 2), [[0, 0], [0, 0], other_rows, [0, 0]])
        local = (tf.add_n(sums), own_state, gradients, lookup_squared_norm)
        sums, next_state, gradients, lookup_squared_norm = self.replicas.sum(local)
        cost, accuracy = tf.unstack(sums / self._tokens)

        squares = {name: 2 * tf.nn.l2_loss(gradient) for name, gradient in gradients.items()}
        if not self._architecture.tie_embeddings:  # as in the original, each use of a word counts on its own
            squares["embedding"] = lookup_squared_norm
        norm = tf.sqrt(tf.add_n(list(squares.values()))) / self._tokens
        limit = self._settings.grad_clip
        clipping = limit / tf.maximum(norm, limit) if limit else tf.constant(1.0)

        def apply() -> tf.Tensor:
            optimizer.apply(gradients, clipping / self._tokens, rate, words)
            return next_state

        # A step that is not finite leaves the weights as they are, and clears the state.
        next_state = tf.cond(tf.math.is_finite(cost + norm), apply, lambda: tf.zeros_like(state))
        return tf.stack([cost, accuracy, norm]), next_state, gradients

    def _differentiate(
        self, weights: Weights, shard: Tensors, log_inclusion: tf.Tensor | None, dropout: Dropout | None
    ) -> tuple[tf.Tensor, tf.Tensor, Weights]:
        inputs, targets, state = shard
        with tf.GradientTape() as tape:
            tape.watch(weights)
            features, state = self._network.features(weights, inputs, state, dropout)
            cost, hits = self._network.cost(weights, features, targets, log_inclusion)
        # Changed equations may leave a weight unused.
        gradients = tape.gradient(cost, weights, unconnected_gradients="zero")
        if not isinstance(d_table := gradients["embedding"], tf.IndexedSlices):
            gradients["embedding"] = tf.IndexedSlices(d_table, tf.range(d_table.shape[0]))
        return tf.stack([cost, hits]), state, gradients

    def _add_up(self, shards: tuple[Weights, ...], weights: Weights) -> tuple[Weights, tf.Tensor]:
        """The shards' gradients as one for each stored weight, and the squared norm of the lookup's."""
        gradients = {name: add_in_float32([shard[name] for shard in shards]) for name in weights if name != "embedding"}
        # The lookup's gradient is a row for each token. It is added to the table's, at that token's word.
        ids = tf.concat([shard["embedding"].indices for shard in shards], 0)
        d_rows = tf.concat([shard["embedding"].values for shard in shards], 0)
        tied = self._architecture.tie_embeddings
        d_table = gradients.pop("output_embedding") if tied else tf.zeros_like(weights["embedding"])
        gradients["embedding"] = tf.tensor_scatter_nd_add(d_table, ids[:, None], d_rows)
        return gradients, 2 * tf.nn.l2_loss(d_rows)

    def judge(self, stream: TokenStream, weights: Arrays | None = None) -> Iterator[Verdicts]:
        """Each token under the exact softmax, with the present weights or these. Each worker reads all of the text."""
        tensors = tf.nest.map_structure(tf.constant, weights) if weights else self._optimizers[0].served()
        prepared = self._network.prepare(tensors)
        rows = sum(self._shard_sizes(0))  # as in training, since those kernels are compiled already
        for start in range(0, len(stream), TOKENS_IN_A_PART):
            part = range(start, min(start + TOKENS_IN_A_PART, len(stream)))
            features = np.empty((len(part), self._architecture.feature_size), np.float16)
            verdicts = Verdicts(stream[np.array(part)], np.empty(len(part)), np.empty(len(part)), features)
            state = tf.zeros(self._architecture.state_shape(rows))
            for batch, places in evaluation_batches(stream, part, rows, self._time_steps):
                with self._running("evaluate"):
                    found, state = self._compiled_evaluate(prepared, batch, state)
                for whole, window in zip(verdicts[1:], found, strict=True):
                    whole[places[places >= 0]] = window.numpy()[places >= 0]
            yield verdicts

    def _evaluation_step(self, weights: Weights, batch: Batch, state: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
        results = [self._compiled_score(weights, *shard) for shard in _split(batch, state, self._shard_sizes(0))]
        *found, states = zip(*results, strict=True)
        return tuple(tf.concat(shards, 1) for shards in found), tf.concat(states, 2)

    def _score(self, weights: Weights, inputs: tf.Tensor, targets: tf.Tensor, state: tf.Tensor) -> Tensors:
        """A shard's verdicts, each [time, rows, ...], and its next state."""
        features, state = self._network.features(weights, inputs, state)
        softmax = plain_logprobs if self.hardware.kernels == "plain" else blockwise_logprobs
        ids = tf.reshape(targets, [-1])
        scored = partial(softmax, features, weights["output_embedding"], weights["output_bias"], tf.maximum(ids, 0))
        # The first batches only warm the state up.
        logprobs, top_logprobs = tf.cond(tf.reduce_any(ids >= 0), scored, lambda: (tf.zeros(ids.shape),) * 2)
        features = tf.reshape(tf.cast(features, tf.float16), [*targets.shape, -1])
        return tf.reshape(logprobs, targets.shape), tf.reshape(top_logprobs, targets.shape), features, state

    def _shard_sizes(self, replica: int) -> list[int]:
        return [rows.stop - rows.start for rows in self._shards[replica]]

    @contextmanager
    def _running(self, function: str) -> Iterator[None]:
        try:
            with self.times[function].timing(), self.replicas.watching():
                yield
        except (tf.errors.ResourceExhaustedError, MemoryError) as error:
            cure = "Lower --batch_size, --seq_length, --rnn_size or --vocab_size."
            raise WordRnnError(f"The device ran out of memory. {cure}") from error

    @property
    def words_per_second(self) -> float | None:
        times = self.times["train"]
        return times.calls * self._tokens / times.call_seconds if times.calls else None

    def weights(self) -> Arrays:
        return {name: weight.numpy() for name, weight in self._optimizers[0].served().items()}

    def gradients(self) -> Arrays:
        return {name: gradient.numpy() / self._tokens for name, gradient in self._gradients.items()}

    def training_state(self) -> Arrays:
        return self._optimizers[0].export_memory() | {"carried_state": self._state.numpy()}

    def restore(self, weights: Arrays, training_state: Arrays) -> None:
        for optimizer in self._optimizers:
            optimizer.restore(weights, training_state)
        state = training_state.get("carried_state")
        fits = state is not None and state.shape == tuple(self._state.shape)  # not if the batch size has changed
        self._state = tf.constant(state) if fits else tf.zeros_like(self._state)


def _split(batch: Batch, state: tf.Tensor, sizes: list[int]) -> list[Tensors]:
    """The inputs, targets and first state of each shard, given its number of rows."""
    state *= to_float32(batch.keeps_state)[:, None]
    parts = tf.split(batch.inputs, sizes, 1), tf.split(batch.targets, sizes, 1), tf.split(state, sizes, 2)
    return list(zip(*parts, strict=True))
