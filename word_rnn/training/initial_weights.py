"""First weights: for a new model, and for the words that fine-tuning adds."""

import numpy as np

from word_rnn.architecture import GATES, WORD_TABLES, Architecture, Arrays, layer_names
from word_rnn.store.checkpoint import Model

EMBEDDING_SCALE = 0.05
OUTPUT_GAIN = 2.0


def scaled_weights(architecture: Architecture, counts: np.ndarray, seed: int) -> Arrays:
    """The output bias is the log frequency, so the untrained model already knows how common each word is."""
    random, weights = np.random.default_rng(seed), {}
    for name, shape in architecture.shapes().items():
        if name == "output_bias":
            weights[name] = np.log((counts + 0.5) / (counts + 0.5).mean())  # near 0, where bfloat16 is finest
        elif name in WORD_TABLES:
            weights[name] = EMBEDDING_SCALE * random.standard_normal(shape, np.float32)
        elif len(shape) == 2:
            weights[name] = random.uniform(-1, 1, shape) / np.sqrt(shape[0])
        else:
            weights[name] = np.full(shape, OUTPUT_GAIN if name == "output_gain" else 0)
    return {name: value.astype(np.float32, copy=False) for name, value in weights.items()}


def glorot_weights(architecture: Architecture, seed: int) -> Arrays:
    """The original's distribution. It drew a cell's input and recurrent kernels as one matrix, and a GRU's as two."""
    random, shapes, units = np.random.default_rng(seed), architecture.shapes(), architecture.rnn_size

    def glorot(shape: tuple[int, ...]) -> np.ndarray:
        return random.uniform(-1, 1, shape) * np.sqrt(6 / (shape[0] + shape[-1]))

    weights = {name: np.ones(shape) if name == "output_gain" else glorot(shape) for name, shape in shapes.items()}
    widths = [2 * units, units] if architecture.model == "gru" else [GATES[architecture.model] * units]
    biases = {"lstm": [0, 1, 0, 0], "gru": [1, 1, 0], "rnn": [0]}[architecture.model]
    for layer in range(architecture.num_layers):
        input_kernel, recurrent_kernel, bias = layer_names(layer)
        inputs = shapes[input_kernel][0]
        kernel = np.concatenate([glorot((inputs + units, width)) for width in widths], 1)
        weights[input_kernel], weights[recurrent_kernel] = kernel[:inputs], kernel[inputs:]
        weights[bias] = np.repeat(biases, units)
    return {name: value.astype(np.float32) for name, value in weights.items()}


def with_new_words(model: Model, counts: np.ndarray, seed: int) -> Arrays:
    """Until now the model saw these words as unknown, so each starts as that word, with a share of its probability."""
    weights, random = dict(model.weights), np.random.default_rng(seed)
    new_counts = np.maximum(counts[len(model.vocabulary) :], 0.5)
    for name in [name for name in WORD_TABLES if name in weights and len(new_counts)]:
        table = weights[name]
        typical = table[model.vocabulary.unknown_id] if model.vocabulary.is_open else table.mean(0)
        if name == "output_bias":
            added = typical + np.log(new_counts / (new_counts.sum() if model.vocabulary.is_open else new_counts.mean()))
        else:
            added = typical + 0.1 * table.std() * random.standard_normal((len(new_counts), table.shape[1]))
        weights[name] = np.concatenate([table, added.astype(np.float32)])
    return weights
