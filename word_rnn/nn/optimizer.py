"""The weights and the rules that change them: AdamW or SGD, on all of a table's rows or on a few."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from word_rnn.model import Arrays
from word_rnn.network import LABEL_TABLES, WORD_TABLES
from word_rnn.nn.kernels.fusion import fused
from word_rnn.nn.ops import Weights, to_float32
from word_rnn.train_settings import StepSettings

EPSILON = 1e-8
SQUARE, MEAN = 0, 1  # the places of Adam's two moments
AVERAGING_INTERVAL = 0.005  # as a share of the steps so far, so that its cost fades as a run goes on


class Update(NamedTuple):
    gradient_scale: tf.Tensor
    size: tf.Tensor
    decay: tf.Tensor  # of the weights, in one step
    beta1: tf.Tensor
    beta2: tf.Tensor


def updated(values: list[tf.Tensor], gradient: tf.Tensor, update: Update, waited: tf.Tensor) -> list[tf.Tensor]:
    """A weight and its moments after one step. SGD has none; Adam has the square, and with momentum the mean.

    A row that has `waited` several steps since its last update now gets the decay of them all. As in the
    original's Adam, epsilon is added to the root before its bias is corrected, which `update.size` does.
    """
    weight, *moments = values
    gradient = gradient * update.gradient_scale
    direction = gradient
    if len(moments) == 2:
        kept = update.beta1**waited
        moments[MEAN] = kept * moments[MEAN] + (1 - kept) * gradient
        direction = moments[MEAN]
    if moments:
        square = tf.square(gradient)
        if moments[SQUARE].shape[1:] == [1]:  # the numbers of a row share one
            square = tf.reduce_mean(square, 1, keepdims=True)
        moments[SQUARE] = update.beta2**waited * moments[SQUARE] + (1 - update.beta2) * square
        direction = direction / (tf.sqrt(moments[SQUARE]) + EPSILON)
    return [tf.exp(-update.decay * waited) * weight - update.size * direction, *moments]


_fused_updated = fused(updated)


class Optimizer:
    """One device's copy of the weights, of their moments and of their running average."""

    def __init__(self, weights: Arrays, settings: StepSettings, one_square_a_word: bool = False) -> None:
        self._settings = settings
        # Sorted, because the order of a sum changes its last bits, and a resumed run must repeat them.
        self._weights = {name: tf.Variable(weights[name], name=name) for name in sorted(weights)}
        adam_moments = ["square", "mean"] if settings.beta1 else ["square"]
        self._moments = adam_moments if settings.optimizer == "adam" else []
        words = len(weights["embedding"])
        shapes = {f"{moment}/{name}": value.shape for moment in self._moments for name, value in weights.items()}
        if one_square_a_word and self._moments:
            shapes["square/embedding"] = (words, 1)
        self._memory = {name: tf.Variable(tf.zeros(shape)) for name, shape in shapes.items()}
        for name, shape in {"updates": (), "moments_began_at": (), "row_updated_at": (words,)}.items():
            self._memory[name] = tf.Variable(tf.zeros(shape, tf.int64))
        self._average: Weights = {}
        self._averaged_at = 0

    def read(self, words: tf.Tensor | None = None) -> Weights:
        """The weights, with the word tables cut down to `words` if those are given."""
        return {name: _read(weight, words if name in WORD_TABLES else None) for name, weight in self._weights.items()}

    def apply(self, gradients: Weights, scale: tf.Tensor, rate: tf.Tensor, words: tf.Tensor | None) -> None:
        """One update by `scale` times the gradients, which have the shapes that `read(words)` gave."""
        updates = self._memory["updates"].assign_add(1)
        count = to_float32(updates - self._memory["moments_began_at"])
        beta1, beta2 = tf.constant(self._settings.beta1), tf.constant(self._settings.beta2)
        size = rate * tf.sqrt(1 - beta2**count) / (1 - beta1**count) if self._moments else rate
        if words is not None:
            rows_waited = to_float32(updates - _read(self._memory["row_updated_at"], words))
            _write(self._memory["row_updated_at"], words, tf.fill(tf.shape(words), updates))
        for name, gradient in gradients.items():
            is_matrix = gradient.shape.rank == 2  # only these decay, and only these repay compiling a kernel
            decay = self._settings.weight_decay if is_matrix else None
            share = self._rate_share(name, is_matrix)
            update = Update(scale, share * size, share * rate * (decay or 0.0), beta1, beta2)
            rows = words if name in WORD_TABLES else None
            waited = tf.ones([]) if rows is None else tf.reshape(rows_waited, [-1, 1] if is_matrix else [-1])
            variables = [self._weights[name], *(self._memory[f"{moment}/{name}"] for moment in self._moments)]
            rule = _fused_updated if is_matrix else updated
            values = rule([_read(variable, rows) for variable in variables], gradient, update, waited)
            for variable, value in zip(variables, values, strict=True):
                _write(variable, rows, value)

    def _rate_share(self, name: str, is_matrix: bool) -> float:
        is_a_layers = is_matrix and name not in WORD_TABLES + LABEL_TABLES
        share = self._settings.layer_rate_share
        return share if is_a_layers and share is not None else 1.0

    def update_average(self, lag: float) -> None:
        """Keeps a running mean of the weights whose centre lies `lag` of the run behind them."""
        updates = int(self._memory["updates"].numpy())
        share_of_run = 1 - self._averaged_at / max(updates, 1)  # that has passed since the last time
        if share_of_run > AVERAGING_INTERVAL:
            share = tf.constant(min(1.0, share_of_run * (1 / lag - 1)))
            with tf.device(self._weights["embedding"].device):
                self._average = _moved_towards(self.served(), self._weights, share)
            self._averaged_at = updates

    def served(self) -> Weights:
        """The weights that are validated, saved and sampled from."""
        return self._average or self.read()

    def export_memory(self) -> Arrays:
        memory = {name: np.asarray(variable.numpy()) for name, variable in self._memory.items()}
        if self._average:
            memory |= {f"latest/{name}": weight.numpy() for name, weight in self._weights.items()}
            memory["averaged_at"] = np.array(self._averaged_at, np.int64)
        return memory

    def restore(self, weights: Arrays, memory: Arrays) -> None:
        self._averaged_at = int(memory.get("averaged_at", 0)) if self._settings.average_weights else 0
        self._average = {name: tf.constant(value) for name, value in weights.items()} if self._averaged_at else {}
        for name, variable in self._weights.items():
            variable.assign(memory.get(f"latest/{name}", weights[name]))
        memory = dict(memory)
        updates = memory.get("updates", np.array(0, np.int64))
        if "square/embedding" not in memory:  # SGD kept none, so Adam's bias correction starts again
            memory["moments_began_at"] = updates
        # Steps with the exact softmax mark no rows. They update them all, so after them no row has decay to catch up.
        if "row_updated_at" not in memory or memory["row_updated_at"].max() < updates:
            memory["row_updated_at"] = np.full(len(weights["embedding"]), updates)
        for name, variable in self._memory.items():
            values = memory.get(name, tf.zeros_like(variable))
            if values.shape != variable.shape:  # only one of the two has one square a word
                values = np.broadcast_to(values.mean(1, keepdims=True), variable.shape)
            variable.assign(values)


def _read(variable: tf.Variable, rows: tf.Tensor | None) -> tf.Tensor:
    return variable.read_value() if rows is None else tf.gather(variable, rows)


def _write(variable: tf.Variable, rows: tf.Tensor | None, values: tf.Tensor) -> None:
    if rows is None:
        variable.assign(values)
    else:
        variable.scatter_update(tf.IndexedSlices(values, rows))


@fused
def _moved_towards(average: Weights, weights: Weights, share: tf.Tensor) -> Weights:
    return {name: average[name] + share * (weights[name] - average[name]) for name in weights}
