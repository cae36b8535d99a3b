"""The weights that a run starts from."""

import numpy as np

from word_rnn.architecture import WORD_TABLES, Architecture, Arrays, layer_names
from word_rnn.data.batches import expected_counts
from word_rnn.training.fine_tuning import with_new_words
from word_rnn.training.plan import Plan

EMBEDDING_SCALE = 0.05
OUTPUT_GAIN = 2.0


def starting_weights(plan: Plan) -> Arrays:
    if plan.continued:
        return plan.continued.checkpoint.model.weights
    if plan.earlier:
        return with_new_words(plan.earlier.checkpoint.model, plan.corpus.train)
    if plan.settings.initializer == "glorot":
        return glorot_weights(plan.architecture, plan.settings.seed)
    return scaled_weights(plan.architecture, expected_counts(plan.corpus.train), plan.settings.seed)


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
    return {name: value.astype(np.float32, copy=False) for name, value in weights.items()}


def glorot_weights(architecture: Architecture, seed: int) -> Arrays:
    """The original's distribution. It drew a cell's input and recurrent kernels as one matrix, and a GRU's as two."""
    random = np.random.default_rng(seed)
    shapes = architecture.shapes()
    units = architecture.rnn_size

    def glorot(shape: tuple[int, ...]) -> np.ndarray:
        return random.uniform(-1, 1, shape) * np.sqrt(6 / (shape[0] + shape[-1]))

    weights = {name: np.ones(shape) if name == "output_gain" else glorot(shape) for name, shape in shapes.items()}
    biases = [gate in ("forget", "reset", "update") for gate in architecture.cell.gates]  # these start open, at 1
    for layer in range(architecture.num_layers):
        input_kernel, recurrent_kernel, bias = layer_names(layer)
        inputs = shapes[input_kernel][0]
        kernel = np.concatenate(
            [glorot((inputs + units, width)) for width in architecture.cell.product_widths(units)], 1
        )
        weights[input_kernel], weights[recurrent_kernel] = kernel[:inputs], kernel[inputs:]
        weights[bias] = np.repeat(biases, units)
    return {name: value.astype(np.float32) for name, value in weights.items()}
