"""The compiled training step and the compiled evaluation step, behind the loop's `Updater` protocol."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from word_rnn.architecture import Architecture, Arrays
from word_rnn.config import TrainSettings
from word_rnn.errors import WordRnnError
from word_rnn.loop.profile import CompiledTimes
from word_rnn.loop.progress import Progress
from word_rnn.nn.candidates import CandidateSampler
from word_rnn.nn.cudnn import choose_layer
from word_rnn.nn.devices import Hardware
from word_rnn.nn.model import Dropout, Weights
from word_rnn.nn.optimizer import Parameters
from word_rnn.nn.passes import Passes, in_precision
from word_rnn.nn.replicas import Replicas
from word_rnn.presets import averaging_lag, dropout_rate
from word_rnn.tensorflow_setup import collection_paused
from word_rnn.text.batches import Batch, evaluation_batches
from word_rnn.text.corpus import TokenStream

_EVALUATION_LOGITS = 6_000_000  # at once; this bounds the memory that validation takes


class TensorFlowUpdater:
    def __init__(
        self,
        architecture: Architecture,
        weights: Arrays,
        settings: TrainSettings,
        counts: np.ndarray,
        sampled_words: int | None,
        hardware: Hardware,
        replicas: Replicas,
    ) -> None:
        assert settings.batch_size and settings.seq_length
        self._architecture, self._settings, self._replicas = architecture, settings, replicas
        self._rows, self._steps, self._dtype = settings.batch_size, settings.seq_length, hardware.dtype
        self._sampler = CandidateSampler(counts, sampled_words, settings.seed) if sampled_words else None
        self._passes = Passes(
            architecture, choose_layer(architecture.model, hardware.kind), hardware.dtype, hardware.shards
        )
        self._parameters_per_token = architecture.parameters / counts.sum()
        self._copies = []
        for device in replicas.devices:
            with tf.device(device):
                self._copies.append(Parameters(weights, settings))
        self._state = tf.zeros(architecture.state_shape(self._rows))
        self._gradients: Weights = {}
        self._compiled_train = tf.function(partial(self._on_replicas, self._train_step), autograph=False)
        self._compiled_evaluate = tf.function(partial(self._on_replicas, self._evaluation_step), autograph=False)
        self.times = {"train": CompiledTimes(), "evaluate": CompiledTimes()}

    @property
    def words_per_second(self) -> float | None:
        times = self.times["train"]
        return times.calls * self._rows * self._steps / times.call_seconds if times.calls else None

    def update(self, batch: Batch, progress: Progress, learning_rate: float) -> dict[str, float]:
        with self.times["train"].timing(), self._replicas.watching(), collection_paused():
            words = log_inclusion = None
            if self._sampler:
                words, log_inclusion = self._sampler.sample(np.append(batch.inputs[0], batch.targets), progress.step)
                # Ids become rows of the candidates.
                inputs, targets = np.searchsorted(words, batch[:2]).astype(np.int32)
                batch = Batch(inputs, targets, batch.keeps_state)
            rate = dropout_rate(self._settings, self._parameters_per_token, progress.epochs)
            seed = np.array([self._settings.seed, progress.step], np.int64)
            dropout = None if self._settings.dropout == 0 else Dropout(np.float32(rate), seed)
            self._gradients = {}  # frees them before the next are made
            try:
                figures, self._state, self._gradients = self._compiled_train(
                    batch, self._state, words, log_inclusion, dropout, np.float32(learning_rate)
                )
            except tf.errors.ResourceExhaustedError as error:
                raise WordRnnError(
                    "The device ran out of memory. Lower --batch_size, --seq_length or --rnn_size."
                ) from error
            cost, accuracy, norm = figures.numpy().tolist()
            if lag := averaging_lag(self._settings, progress.epochs):
                for copy in self._copies:
                    copy.update_average(lag)
        cost = cost if math.isfinite(norm) else math.nan
        return {"cost": cost, "accuracy": accuracy, "gradient_norm": norm, "words": batch.targets.size}

    def _train_step(
        self,
        replica: int,
        batch: Batch,
        state: tf.Tensor,
        words: tf.Tensor | None,
        log_inclusion: tf.Tensor | None,
        dropout: Dropout | None,
        learning_rate: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor, Weights]:
        parameters, rows = self._copies[replica], self._replicas.rows(replica, self._rows)
        found = self._passes.differentiate(parameters.read(words), batch, state, rows, log_inclusion, dropout)
        cost, hits, next_state, gradients, lookup_square = self._replicas.sum(found)

        squares = {name: 2 * tf.nn.l2_loss(gradient) for name, gradient in gradients.items()}
        if not self._architecture.tie_embeddings:  # as in the original, each use of a word counts on its own
            squares["embedding"] = lookup_square
        tokens, limit = self._rows * self._steps, self._settings.grad_clip
        norm = tf.sqrt(tf.add_n(list(squares.values()))) / tokens
        scale = (limit / tf.maximum(norm, limit) if limit else tf.constant(1.0)) / tokens

        def apply() -> tf.Tensor:
            parameters.apply(gradients, scale, learning_rate, words)
            return next_state

        next_state = tf.cond(tf.math.is_finite(cost + norm), apply, lambda: tf.zeros_like(state))
        return tf.stack([cost / tokens, hits / tokens, norm]), next_state, gradients

    def evaluate_stream(self, stream: TokenStream) -> tuple[float, float]:
        # The training batch's shape where memory allows, since its kernels are compiled already.
        steps = int(np.clip(_EVALUATION_LOGITS // (self._rows * self._architecture.vocab_size), 1, self._steps))
        return self.evaluate(evaluation_batches(stream, self._rows, steps))

    def evaluate(self, batches: Iterable[Batch]) -> tuple[float, float]:
        """The mean cost under the exact softmax, and the accuracy."""
        weights = []
        for device, copy in zip(self._replicas.devices, self._copies, strict=True):
            with tf.device(device):
                weights.append(in_precision(copy.served(), self._dtype))
        state, totals = tf.zeros_like(self._state), np.zeros(3)
        for batch in batches:
            with self.times["evaluate"].timing(), self._replicas.watching(), collection_paused():
                sums, state = self._compiled_evaluate(weights, batch, state)
                totals += sums.numpy()
        cost, hits, tokens = totals.tolist()
        return (cost / tokens, hits / tokens) if tokens else (math.nan, math.nan)

    def _evaluation_step(self, replica: int, weights: list[Weights], batch: Batch, state: tf.Tensor) -> Any:
        rows = self._replicas.rows(replica, self._rows)
        return self._replicas.sum(self._passes.evaluate(weights[replica], batch, state, rows))

    def _on_replicas(self, step: Any, *arguments: Any) -> Any:
        return self._replicas.run(lambda replica: step(replica, *arguments))

    def weights(self) -> Arrays:
        return {name: weight.numpy() for name, weight in self._copies[0].served().items()}

    def gradients(self) -> Arrays:
        return {name: gradient.numpy() / (self._rows * self._steps) for name, gradient in self._gradients.items()}

    def training_state(self) -> Arrays:
        return self._copies[0].export_memory() | {"carried_state": self._state.numpy()}

    def restore(self, weights: Arrays, training_state: Arrays) -> None:
        for copy in self._copies:
            copy.restore(weights, training_state)
        state = training_state.get("carried_state")
        fits = state is not None and state.shape == tuple(self._state.shape)  # not if the batch size has changed
        self._state = tf.constant(state) if fits else tf.zeros_like(self._state)
