"""How the base's weights learn. Its word vectors start from GPT-2's, and its layers move by Muon.

    word table = MAP_PACE x GPT-2's vectors @ map + OWN_PACE x own vectors

A corpus of this size has most words too seldom to learn them. But what the map learns from the common words holds for
the rare ones too. Adam moves every weight about equally far, so each factor is that part's share of the rate.
Only the sum is served, and so the saved model is an ordinary one.
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from base_model.gpt2 import gpt2_vectors
from base_model.muon import muon_step
from word_rnn.model import Arrays
from word_rnn.nn.hardware.processor import cpu_has_bfloat16
from word_rnn.nn.ops import Weights
from word_rnn.nn.optimizer import Optimizer
from word_rnn.train_settings import StepSettings

MAP_PACE = 0.02
OWN_PACE = 0.4
TABLE_DEVIATION = 0.15  # at the start
GAIN_SHARE = 2 / 3  # of its usual start, since these vectors are longer than the usual ones


class BaseOptimizer(Optimizer):
    def __init__(self, words: Sequence[str], weights: Arrays, settings: StepSettings) -> None:
        vectors = gpt2_vectors(words)
        self._gpt2 = tf.Variable(vectors)
        self._dtype = tf.bfloat16 if cpu_has_bfloat16() else tf.float32
        self._by_muon = [name for name, weight in weights.items() if weight.ndim == 2 and name != "embedding"]
        start = {
            "map": _first_map(vectors, weights["embedding"].shape[1]) / MAP_PACE,
            "embedding": np.zeros_like(weights["embedding"]),
            "output_gain": GAIN_SHARE * weights["output_gain"],
        }
        super().__init__(weights | start, settings)
        self._memory |= {f"muon/{name}": tf.Variable(tf.zeros_like(weights[name])) for name in self._by_muon}

    def read(self, words: tf.Tensor | None = None) -> Weights:
        weights = super().read(words)
        mapped = self._vectors_of(words) @ weights.pop("map")
        return weights | {"embedding": MAP_PACE * mapped + OWN_PACE * weights["embedding"]}

    def apply(self, gradients: Weights, scale: tf.Tensor, rate: tf.Tensor, words: tf.Tensor | None) -> None:
        by_adam = {name: gradient for name, gradient in gradients.items() if name not in self._by_muon}
        by_adam["map"] = tf.matmul(self._vectors_of(words), gradients["embedding"], transpose_a=True)
        super().apply(by_adam, scale, rate, words)
        for name in self._by_muon:
            weight, mean = self._weights[name], self._memory[f"muon/{name}"]
            muon_step(weight, mean, scale * gradients[name], rate, self._settings.weight_decay or 0.0, self._dtype)

    def export_memory(self) -> Arrays:
        return super().export_memory() | {name: self._weights[name].numpy() for name in ("map", "embedding")}

    def restore(self, weights: Arrays, memory: Arrays) -> None:
        super().restore(weights | {name: memory[name] for name in ("map", "embedding")}, memory)

    def _vectors_of(self, words: tf.Tensor | None) -> tf.Tensor:
        return self._gpt2.read_value() if words is None else tf.gather(self._gpt2, words)


def _first_map(vectors: np.ndarray, width: int) -> np.ndarray:
    """[768, width]: the directions in which the vectors differ most, turned at random so that all are equally wide."""
    _, directions = np.linalg.eigh(vectors.T @ vectors)  # the strongest come last
    rotation, _ = np.linalg.qr(np.random.default_rng(0).standard_normal((width, width), np.float32))
    first_map = directions[:, -width:] @ rotation
    return first_map * TABLE_DEVIATION / (vectors @ first_map).std()
