"""The training step, behind the loop's `Updater` protocol.

A batch goes one way: `update` samples its words, `_train_step` splits its rows among the cores, `_differentiate`
runs the network on each shard, and the summed gradients go to the optimiser.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import tensorflow as tf

from word_rnn.data.batches import Batch
from word_rnn.data.corpus import TokenStream
from word_rnn.loop.profile import CompiledTimes
from word_rnn.loop.progress import Progress
from word_rnn.model import Arrays
from word_rnn.network import LABEL_TABLES, Architecture, Network
from word_rnn.nn.dropout import Dropout
from word_rnn.nn.evaluating import Evaluator
from word_rnn.nn.hardware.description import Hardware
from word_rnn.nn.hardware.replicas import Replicas
from word_rnn.nn.kernels.choosing import PLAIN, fast_kernels
from word_rnn.nn.kernels.fusion import add_in_float32
from word_rnn.nn.ops import TENSORFLOW, Tensors, Weights, flatten_time
from word_rnn.nn.optimizer import Optimizer
from word_rnn.nn.sampled_words import WordSampler
from word_rnn.nn.shards import running, split_batch
from word_rnn.predictors.fitting import Verdicts
from word_rnn.train_settings import StepSettings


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
        self._kernels = PLAIN
        if hardware.kernels == "fast":
            self._kernels = fast_kernels(architecture.cell, hardware.kind, tf.as_dtype(hardware.precision))
        self._network = Network(architecture, TENSORFLOW, self._kernels.layer)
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
        self.compiled_step = tf.function(partial(replicas.run, self._train_step), autograph=False)
        # As a function of its own, this is traced once for all shards of one size.
        self._compiled_differentiate = tf.function(self._differentiate, autograph=False)
        self.evaluator = Evaluator(architecture, self._kernels, self._shard_sizes(0), self._time_steps)
        self.times = {"train": CompiledTimes(), "evaluate": self.evaluator.times}

    def update(self, batch: Batch, progress: Progress, learning_rate: float) -> dict[str, float]:
        settings = self._settings
        with running(self.times["train"]), self.replicas.watching():
            words = log_inclusion = dropout = None
            if self._sampler:
                words, log_inclusion = self._sampler.sample(np.append(batch.inputs[0], batch.targets), progress.step)
                # The step sees only these words' rows of the tables, so ids become places among them.
                inputs, targets = np.searchsorted(words, [batch.inputs, batch.targets]).astype(np.int32)
                batch = batch._replace(inputs=inputs, targets=targets)
            if settings.dropout != 0:
                seed = np.array([settings.seed, progress.step], np.int64)
                dropout = Dropout(np.float32(settings.dropout_rate(self._parameters_per_token, progress.epochs)), seed)
            self._gradients = {}  # frees them before the next are made
            figures, self._state, self._gradients = self.compiled_step(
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
        weights = self._kernels.prepare(self._architecture, optimizer.read(words))
        own_rows = self._shards[replica]
        other_rows = [own_rows[0].start, self._rows - own_rows[-1].stop]  # other replicas', before and after its own
        _, *shards, _ = split_batch(batch, state, [other_rows[0], *self._shard_sizes(replica), other_rows[1]])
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
        inputs, targets, labels, state = shard
        drop = partial(dropout.apply, layers=self._architecture.num_layers) if dropout else None
        with tf.GradientTape() as tape:
            tape.watch(weights)
            features, last_states = self._network.features(weights, inputs, state, drop, labels)
            table, bias = weights["output_embedding"], weights["output_bias"]
            by_token = flatten_time(features)
            cost, hits = self._kernels.softmax_cost(by_token, table, bias, tf.reshape(targets, [-1]), log_inclusion)
        # Changed equations may leave a weight unused.
        gradients = tape.gradient(cost, weights, unconnected_gradients="zero")
        if not isinstance(d_table := gradients["embedding"], tf.IndexedSlices):
            gradients["embedding"] = tf.IndexedSlices(d_table, tf.range(d_table.shape[0]))
        gradients |= {name: tf.convert_to_tensor(gradients[name]) for name in LABEL_TABLES if name in gradients}
        return tf.stack([cost, hits]), tf.stack(last_states), gradients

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
        return self.evaluator.judge(stream, tensors)

    def _shard_sizes(self, replica: int) -> list[int]:
        return [rows.stop - rows.start for rows in self._shards[replica]]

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
