"""The whole network, from word ids to a score for each next word. Change an equation here, and it changes everywhere.

Training runs this file on TensorFlow, sampling and scoring run it on NumPy, and an export traces it into a graph.
So it calls no library by name: each of them hands in its own `Ops`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

Array = Any  # of whichever library is running
Parts = tuple[Array, ...]

NORMALIZED_RMS = 0.5
NORMALIZE_EPSILON = 1e-6
# These have a row for each word, so a step that uses few words can update few rows.
WORD_TABLES = ("embedding", "output_embedding", "output_bias")
LABEL_TABLES = ("label_input", "label_output")  # these have a row for each label
LABEL_GAIN = 10.0  # they start at zero, and would grow too slowly for a short run


class Ops(NamedTuple):
    """The array functions that the equations may use, besides + - * / and **."""

    matmul: Callable[..., Array]  # (x, matrix, transposed=False)
    split: Callable[[Array, int], Parts]  # into so many equal parts, along the last axis
    mean: Callable[[Array], Array]  # along the last axis, which stays, with a length of 1
    look_up: Callable[[Array, Array], Array]  # a table's row for each id; zeros for a word that has no id
    sigmoid: Callable[[Array], Array]
    tanh: Callable[[Array], Array]
    relu: Callable[[Array], Array]
    sqrt: Callable[[Array], Array]
    scope: Callable[[str], Any]  # a context that names a part of the network, for pictures of its graph


def project(ops: Ops, x: Array, input_kernel: Array, bias: Array) -> Array:
    """What a layer's input adds to its gates. That needs no state, so all time steps can be done at once."""
    projected = ops.matmul(x, input_kernel)
    projected += bias
    return projected


# A cell is one time step of a layer. It returns its next state, whose first part is its output h.
#   projected [rows, gates x units]   this step's input, after `project`
#   kernel    [units, gates x units]  the recurrent kernel
#   h, c      [rows, units]           the parts of its state, which start at zero


def lstm(ops: Ops, projected: Array, kernel: Array, h: Array, c: Array) -> Parts:
    input_gate, forget_gate, candidate, output_gate = ops.split(projected + ops.matmul(h, kernel), 4)
    c = ops.sigmoid(forget_gate) * c + ops.sigmoid(input_gate) * ops.tanh(candidate)
    h = ops.sigmoid(output_gate) * ops.tanh(c)
    return h, c


def gru(ops: Ops, projected: Array, kernel: Array, h: Array) -> Parts:
    """The reset gate acts before the product, as in Cho et al. 2014. Keras and cuDNN apply it after."""
    to_reset, to_update, to_candidate = ops.split(projected, 3)
    reset_kernel, update_kernel, candidate_kernel = ops.split(kernel, 3)
    reset_gate = ops.sigmoid(to_reset + ops.matmul(h, reset_kernel))
    update_gate = ops.sigmoid(to_update + ops.matmul(h, update_kernel))
    candidate = ops.tanh(to_candidate + ops.matmul(reset_gate * h, candidate_kernel))
    return (update_gate * h + (1 - update_gate) * candidate,)


def rnn(ops: Ops, projected: Array, kernel: Array, h: Array) -> Parts:
    return (ops.tanh(projected + ops.matmul(h, kernel)),)


class Cell(NamedTuple):
    step: Callable[..., Parts]
    gates: tuple[str, ...]  # as they stand side by side in a layer's kernels
    state_parts: int = 1  # how many its step takes and returns
    learning_rate: float = 0.008  # what suits Adam at 256 units
    # Any weights of its own, such as a gain, each with its first value. The step gets each by name, as [units].
    vectors: Mapping[str, float] = {}


# `train --model NAME` takes any of these.
CELLS = {
    "lstm": Cell(lstm, ("input", "forget", "candidate", "output"), state_parts=2),
    "gru": Cell(gru, ("reset", "update", "candidate")),
    "rnn": Cell(rnn, ("candidate",), learning_rate=0.005),
}

# Takes a cell through time. It is given the cell, the inputs, the layer's state and the layer's three weights, and
# returns the outputs and the last state. Each library has its own way to loop.
RunLayer = Callable[..., Parts]
Drop = Callable[[Array, int], Array]  # dropout, before the layer of this number, or after the last


@dataclass(frozen=True)
class Network:
    architecture: "Architecture"
    ops: Ops
    run_layer: RunLayer

    def features(
        self, weights: Mapping[str, Array], ids: Array, state: Array, drop: Drop | None = None, labels: Array = None
    ) -> Parts:
        """Reads the ids from a state. Returns the features after each id, and a list of each layer's last state.

        `ids` is [time, rows], and `state` is [layer, part, rows, units]. Only `run_layer` looks at time and rows:
        NumPy joins those two axes into one, since its rows differ in length.
        `labels` is like `ids`, and says whose voice comes next. Each adds its two vectors at every step.
        """
        ops = self.ops
        architecture = self.architecture
        with ops.scope("embedding"):
            x = ops.look_up(weights["embedding"], ids)  # [time, rows, embedding]
            if architecture.normalize:
                x = normalize(ops, x)
            if labels is not None:
                x = x + LABEL_GAIN * ops.look_up(weights["label_input"], labels)
        last_states = []
        for layer in range(architecture.num_layers):
            with ops.scope(f"layer{layer}"):
                inputs = drop(x, layer) if drop else x
                cell = _with_its_vectors(architecture.cell, weights, layer)
                layer_weights = [weights[name] for name in layer_names(layer)]
                outputs, last_state = self.run_layer(cell, inputs, state[layer], *layer_weights)
                x = (x + outputs) if architecture.residual and layer > 0 else outputs  # [time, rows, units]
                last_states.append(last_state)
        with ops.scope("features"):
            if "projection" in weights:
                x = ops.matmul(x, weights["projection"])  # [time, rows, features]
            if architecture.normalize:
                x = normalize(ops, x) * weights["output_gain"]
            features = drop(x, architecture.num_layers) if drop else x
            if labels is not None:
                features = features + LABEL_GAIN * ops.look_up(weights["label_output"], labels)
        return features, last_states


def _with_its_vectors(cell: Cell, weights: Mapping[str, Array], layer: int) -> Cell:
    vectors = {name: weights[weight_name(layer, name)] for name in cell.vectors}
    return cell._replace(step=partial(cell.step, **vectors)) if vectors else cell


def normalize(ops: Ops, x: Array) -> Array:
    return x * (NORMALIZED_RMS / ops.sqrt(ops.mean(x * x) + NORMALIZE_EPSILON))


def logits(ops: Ops, features: Array, table: Array, bias: Array) -> Array:
    """A word scores high where the features resemble its vector. The softmax of the scores is the prediction."""
    scores = ops.matmul(features, table, transposed=True)  # [time, rows, words]
    scores += bias  # on NumPy, += saves a copy of this large array
    return scores


@dataclass(frozen=True)
class Architecture:
    """The sizes of a network, and the weights that they call for."""

    model: str  # the name of its cell
    vocab_size: int
    rnn_size: int
    num_layers: int
    embedding_size: int
    tie_embeddings: bool
    normalize: bool
    residual: bool
    labels: tuple[str, ...] = ()

    @property
    def cell(self) -> Cell:
        return CELLS[self.model]

    @property
    def output_table(self) -> str:
        return "embedding" if self.tie_embeddings else "output_embedding"

    @property
    def feature_size(self) -> int:
        return self.embedding_size if self.tie_embeddings else self.rnn_size

    @property
    def parameters(self) -> int:
        return sum(math.prod(shape) for shape in self.shapes().values())

    def state_shape(self, rows: Any) -> tuple[int, int, Any, int]:
        return (self.num_layers, self.cell.state_parts, rows, self.rnn_size)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {"embedding": (self.vocab_size, self.embedding_size)}
        gate_units = len(self.cell.gates) * self.rnn_size
        for layer in range(self.num_layers):
            input_kernel, recurrent_kernel, bias = layer_names(layer)
            shapes[input_kernel] = (self.rnn_size if layer else self.embedding_size, gate_units)
            shapes[recurrent_kernel] = (self.rnn_size, gate_units)
            shapes[bias] = (gate_units,)
            shapes |= {weight_name(layer, name): (self.rnn_size,) for name in self.cell.vectors}
        if self.feature_size != self.rnn_size:
            shapes["projection"] = (self.rnn_size, self.feature_size)
        if self.normalize:
            shapes["output_gain"] = (self.feature_size,)
        if not self.tie_embeddings:
            shapes["output_embedding"] = (self.vocab_size, self.feature_size)
        shapes["output_bias"] = (self.vocab_size,)
        if self.labels:
            shapes["label_input"] = (len(self.labels), self.embedding_size)
            shapes["label_output"] = (len(self.labels), self.feature_size)
        return shapes


def weight_name(layer: int, name: str) -> str:
    return f"layer{layer}/{name}"


def layer_names(layer: int) -> tuple[str, str, str]:
    return weight_name(layer, "input_kernel"), weight_name(layer, "recurrent_kernel"), weight_name(layer, "bias")
