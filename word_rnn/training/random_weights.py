"""The weights that a new run starts from."""

import numpy as np

from word_rnn.model import Arrays
from word_rnn.network import WORD_TABLES, Architecture, layer_names, weight_name

EMBEDDING_SCALE = 0.05
OUTPUT_GAIN = 2.0


def scaled_weights(architecture: Architecture, counts: np.ndarray, seed: int) -> Arrays:
    """The output bias is the log frequency, so the untrained model already knows how common each word is."""
    random = np.random.default_rng(seed)
    weights = {}
    for name, shape in architecture.shapes().items():
        if name == "output_bias":
            weights[name] = np.log((counts + 0.5) / (counts + 0.5).mean())  # near 0, where bfloat16 is finest
        elif name in WORD_TABLES:
            weights[name] = EMBEDDING_SCALE * random.standard_normal(shape, np.float32)
        elif len(shape) == 2:
            weights[name] = random.uniform(-1, 1, shape) / np.sqrt(shape[0])
        else:
            weights[name] = np.full(shape, OUTPUT_GAIN if name == "output_gain" else 0)
    return _with_the_cells_vectors(architecture, weights)


def glorot_weights(architecture: Architecture, seed: int) -> Arrays:
    """The original's distribution. It drew a cell's input and recurrent kernels as one matrix, and a GRU's as two."""
    random = np.random.default_rng(seed)
    shapes = architecture.shapes()
    units = architecture.rnn_size

    def glorot(shape: tuple[int, ...]) -> np.ndarray:
        return random.uniform(-1, 1, shape) * np.sqrt(6 / (shape[0] + shape[-1]))

    weights = {name: np.ones(shape) if name == "output_gain" else glorot(shape) for name, shape in shapes.items()}
    biases = [gate in ("forget", "reset", "update") for gate in architecture.cell.gates]  # these start open, at 1
    gates_by_matrix = [2, 1] if architecture.model == "gru" else [len(architecture.cell.gates)]
    for layer in range(architecture.num_layers):
        input_kernel, recurrent_kernel, bias = layer_names(layer)
        inputs = shapes[input_kernel][0]
        kernel = np.concatenate([glorot((inputs + units, gates * units)) for gates in gates_by_matrix], 1)
        weights[input_kernel], weights[recurrent_kernel] = kernel[:inputs], kernel[inputs:]
        weights[bias] = np.repeat(biases, units)
    return _with_the_cells_vectors(architecture, weights)


def _with_the_cells_vectors(architecture: Architecture, weights: Arrays) -> Arrays:
    for layer in range(architecture.num_layers):
        for name, first_value in architecture.cell.vectors.items():
            weights[weight_name(layer, name)][:] = first_value
    return {name: value.astype(np.float32, copy=False) for name, value in weights.items()}
