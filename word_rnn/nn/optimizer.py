"""The weights and the rules that change them: AdamW or SGD, on all of a table's rows or on a few."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from word_rnn.architecture import WORD_TABLES, Arrays
from word_rnn.config import TrainSettings
from word_rnn.nn.fusion import fused, to_float32
from word_rnn.nn.model import Weights

EPSILON = 1e-8
AVERAGING_INTERVAL = 0.005  # as a share of the steps so far, so that its cost fades as a run goes on


class Step(NamedTuple):
    gradient_scale: tf.Tensor
    size: tf.Tensor
    decay: tf.Tensor  # of the weights, in one step
    beta1: tf.Tensor
    beta2: tf.Tensor


class Parameters:
    """One device's copy of the weights and of the optimiser's memory."""

    def __init__(self, weights: Arrays, settings: TrainSettings) -> None:
        self._settings = settings
        # Sorted, because the order of a sum changes its last bits, and a resumed run must repeat them.
        self._weights = {name: tf.Variable(weights[name], name=name) for name in sorted(weights)}
        # Without momentum, which is the default, Adam needs no mean.
        self._moments = [] if settings.optimizer == "sgd" else ["square", "mean"] if settings.beta1 else ["square"]
        self._memory = {
            f"{moment}/{name}": tf.Variable(tf.zeros(value.shape))
            for moment in self._moments
            for name, value in weights.items()
        }
        self._memory["updates"] = tf.Variable(tf.zeros([], tf.int64))
        self._memory["row_updated_at"] = tf.Variable(tf.zeros([len(weights["embedding"])], tf.int64))
        self._average: Weights = {}
        self._averaged_at = 0

    def read(self, words: tf.Tensor | None) -> Weights:
        """The weights, with the word tables cut down to `words` if those are given."""
        return {
            name: tf.gather(weight, words) if words is not None and name in WORD_TABLES else weight.read_value()
            for name, weight in self._weights.items()
        }

    def apply(self, gradients: Weights, scale: tf.Tensor, rate: tf.Tensor, words: tf.Tensor | None) -> None:
        """One update by `scale` times the gradients, which have the shapes that `read(words)` gave."""
        settings, updates = self._settings, self._memory["updates"].assign_add(1)
        beta1, beta2, count = tf.constant(settings.beta1), tf.constant(settings.beta2), to_float32(updates)
        size = rate * tf.sqrt(1 - beta2**count) / (1 - beta1**count) if self._moments else rate
        if words is not None:
            waited = to_float32(updates - tf.gather(self._memory["row_updated_at"], words))
            self._memory["row_updated_at"].scatter_update(tf.IndexedSlices(tf.fill(tf.shape(words), updates), words))
        for name, gradient in gradients.items():
            is_matrix = gradient.shape.rank == 2  # only these decay, and only these repay compiling a kernel
            step = Step(scale, size, rate * ((settings.weight_decay or 0.0) * is_matrix), beta1, beta2)
            variables = [self._weights[name], *(self._memory[f"{moment}/{name}"] for moment in self._moments)]
            if words is None or name not in WORD_TABLES:
                (_fused_assign if is_matrix else _assign)(variables, gradient, step)
                continue
            rows = [tf.gather(variable, words) for variable in variables]
            rows = (
                _fused_updated(rows, gradient, step, waited[:, None])
                if is_matrix
                else updated(rows, gradient, step, waited)
            )
            for variable, values in zip(variables, rows, strict=True):
                variable.scatter_update(tf.IndexedSlices(values, words))

    def update_average(self, lag: float) -> None:
        """Keeps a running mean of the weights whose centre lies `lag` of the run behind them."""
        updates = int(self._memory["updates"].numpy())
        if (new_share := 1 - self._averaged_at / max(updates, 1)) > AVERAGING_INTERVAL:
            share = tf.constant(min(1.0, new_share * (1 / lag - 1)))
            for name, weight in self._weights.items():
                with tf.device(weight.device):
                    mix = _fused_mix if weight.shape.rank == 2 else _mix
                    self._average[name] = (
                        mix(self._average[name], weight, share) if self._averaged_at else weight.read_value()
                    )
            self._averaged_at = updates

    def served(self) -> Weights:
        """The weights that are validated, saved and sampled from."""
        return self._average or self.read(None)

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
        # Not if the optimiser has changed.
        has_moments = all(f"{moment}/embedding" in memory for moment in self._moments)
        for name, variable in self._memory.items():
            variable.assign(memory[name] if has_moments and name in memory else tf.zeros_like(variable))


def updated(
    values: list[tf.Tensor], gradient: tf.Tensor, step: Step, waited: tf.Tensor | float = 1.0
) -> list[tf.Tensor]:
    """A weight and its moments after one step.

    A row that has `waited` several steps since its last update now gets the decay of them all. As in the
    original's Adam, epsilon is added to the root before its bias is corrected, which `step.size` does.
    """
    weight, *moments = values
    direction = gradient = gradient * step.gradient_scale
    if len(moments) == 2:
        kept = step.beta1**waited
        direction = moments[1] = kept * moments[1] + (1 - kept) * gradient
    if moments:
        moments[0] = step.beta2**waited * moments[0] + (1 - step.beta2) * tf.square(gradient)
        direction /= tf.sqrt(moments[0]) + EPSILON
    return [tf.exp(-step.decay * waited) * weight - step.size * direction, *moments]


def _assign(variables: list[tf.Variable], gradient: tf.Tensor, step: Step) -> None:
    for variable, value in zip(variables, updated(variables, gradient, step), strict=True):
        variable.assign(value)


def _mix(average: tf.Tensor, weight: tf.Variable, share: tf.Tensor) -> tf.Tensor:
    return average + share * (weight - average)


_fused_updated, _fused_assign, _fused_mix = fused(updated), fused(_assign), fused(_mix)
