"""First weights: for a new model, and for the words that fine-tuning adds."""

from dataclasses import replace

import numpy as np

from word_rnn.architecture import WORD_TABLES, Architecture, Arrays, layer_names
from word_rnn.predictors.network import NetworkPredictor
from word_rnn.predictors.predictor import Rows
from word_rnn.store.model import Model
from word_rnn.text.batches import expected_counts
from word_rnn.text.corpus import TokenStream
from word_rnn.text.vocabulary import NO_ID

EMBEDDING_SCALE = 0.05
OUTPUT_GAIN = 2.0


def first_weights(architecture: Architecture, initializer: str, train: TokenStream, seed: int) -> Arrays:
    if initializer == "glorot":
        return glorot_weights(architecture, seed)
    return scaled_weights(architecture, expected_counts(train), seed)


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


def with_new_words(model: Model, train: TokenStream, seed: int) -> Arrays:
    """The model's weights with rows for the words that it lacks. Each starts about as likely as it is in this text."""
    counts = expected_counts(train)
    known = len(model.vocabulary)
    weights = dict(model.weights)
    new_counts = np.maximum(counts[known:], 0.5)
    if not len(new_counts):
        return weights
    random = np.random.default_rng(seed)
    for name in ("embedding", "output_embedding"):
        if name in weights:
            table = weights[name]
            noise = random.standard_normal((len(new_counts), table.shape[1]), np.float32)
            weights[name] = np.concatenate([table, table.mean(0) + 0.1 * table.std() * noise])
    share = new_counts.sum() / (new_counts.sum() + max(counts[:known].sum(), 0.5))
    biases = _bias_for_share(model, train, share) + np.log(new_counts / new_counts.sum())
    weights["output_bias"] = np.concatenate([weights["output_bias"], biases.astype(np.float32)])
    return weights


def _bias_for_share(model: Model, train: TokenStream, share: float) -> float:
    """The bias with which one more word, of average vector, would get this share of the probability in the text."""
    weights = dict(model.weights)
    for name in set(WORD_TABLES) & set(weights):
        weights[name] = np.concatenate([weights[name], weights[name].mean(0, keepdims=True)])
    weights["output_bias"][-1] = -1000  # for now it takes nothing from the others
    known = len(model.vocabulary)
    predictor = NetworkPredictor(replace(model.architecture, vocab_size=known + 1), weights, NO_ID)

    places = np.linspace(0, len(train), 16, endpoint=False, dtype=int)[:, None] + np.arange(32)
    rows = Rows(train[places % len(train)].clip(0, known))  # that word stands for all new ones
    scores, _ = predictor.score(predictor.select(predictor.start(), np.zeros(len(places), int)), rows)
    table = weights[model.architecture.output_table]
    logits = np.sum(scores.features * table[rows.ids], 1) + weights["output_bias"][rows.ids]
    log_odds = scores.features @ table[-1] - (logits - scores.logprobs)  # against all known words, with no bias

    biases = np.linspace(-20, 20, 401) - np.median(log_odds)
    shares = np.mean(0.5 + 0.5 * np.tanh((biases[:, None] + log_odds) / 2), axis=1)  # the sigmoid: odds to chances
    return float(np.interp(share, shares, biases))
