"""The weights that a run starts from: random ones, or a trained model's, readied for a new text's words."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from word_rnn.data.batches import expected_counts
from word_rnn.data.corpus import TokenStream
from word_rnn.data.preparing import Splits
from word_rnn.model import Arrays, Model
from word_rnn.model_words import with_words
from word_rnn.network import WORD_TABLES, Architecture, layer_names
from word_rnn.predictors.network import NetworkPredictor
from word_rnn.predictors.predictor import Rows, select
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.lookalikes import known_spelling, respelled
from word_rnn.tokens.vocabulary import LINE_END, Vocabulary

EMBEDDING_SCALE = 0.05
OUTPUT_GAIN = 2.0

# For the new words of fine-tuning:
ENDINGS = (4, 3, 2)  # letters
STRETCHES = 16  # of the text, on which the new words' biases are set
STRETCH = 32  # tokens
BIAS_ROUNDS = 5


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
    gates_by_matrix = [2, 1] if architecture.model == "gru" else [len(architecture.cell.gates)]
    for layer in range(architecture.num_layers):
        input_kernel, recurrent_kernel, bias = layer_names(layer)
        inputs = shapes[input_kernel][0]
        kernel = np.concatenate([glorot((inputs + units, gates * units)) for gates in gates_by_matrix], 1)
        weights[input_kernel], weights[recurrent_kernel] = kernel[:inputs], kernel[inputs:]
        weights[bias] = np.repeat(biases, units)
    return {name: value.astype(np.float32) for name, value in weights.items()}


def in_the_spelling_of(splits: Splits, model: Model) -> Model:
    """The model with the text's own case, quotes, apostrophes and dashes."""
    counts = splits.train.count_words()
    text_words = [splits.train.text.words[index] for index in np.argsort(-counts, kind="stable") if counts[index]]
    ids = respelled(model.vocabulary, text_words, splits.rules)
    return replace(with_words(model, np.array(list(ids.values()))), vocabulary=Vocabulary(list(ids)))


def with_new_words(model: Model, train: TokenStream) -> Arrays:
    """A word that the model lacks starts as the average of the known words that look most like it."""
    known = model.vocabulary
    ids_by_look = defaultdict(list)
    for index, word in enumerate(known.words):
        for look in _looks(word):
            ids_by_look[look].append(index)
    new_words = train.vocabulary.words[len(known) :]
    spellings = [LINE_END if word == LINE_BREAK else known_spelling(word, known) for word in new_words]
    looks = [next(look for look in _looks(word) if look in ids_by_look) for word in spellings]

    weights = dict(model.weights)
    for name in set(WORD_TABLES) & set(weights):
        table = weights[name]
        averages = {look: table[ids_by_look[look]].mean(0, keepdims=True) for look in set(looks)}
        weights[name] = np.concatenate([table, *(averages[look] for look in looks)])
    architecture = replace(model.architecture, vocab_size=len(train.vocabulary))
    network = NetworkPredictor(Model(architecture, model.tokenizer, train.vocabulary, weights))
    new = slice(len(known), None)
    weights["output_bias"][new] += _bias_corrections(network, train, new)
    return weights


def _looks(word: str) -> list[object]:
    """What a word can share with others, from the most telling to the least: `Zebra` is like `zebra`, or `Debra`."""
    kind = (word[0].isalpha(), word[0].isupper(), word[0].isdigit())
    return [word.casefold(), *((kind, word[-letters:]) for letters in ENDINGS), kind, None]


def _bias_corrections(network: NetworkPredictor, train: TokenStream, new: slice) -> np.ndarray:
    """[new words]: with these, the network expects each new word about as often as the text has it."""
    counts = expected_counts(train)
    shares = np.maximum(counts[new], 0.5) / counts.sum()
    places = np.linspace(0, len(train), STRETCHES, endpoint=False, dtype=int)[:, None] + np.arange(STRETCH)
    start = select(network.start(), [0] * STRETCHES)
    features, _ = network.read(start, Rows(train[places % len(train)]))
    odds, _ = network.unnormalized(features)  # [places, words]
    factors = np.ones(len(counts), np.float32)
    for _ in range(BIAS_ROUNDS):  # a word that gains takes from the others, so once is not enough
        totals = odds @ factors  # [places]
        expected_shares = factors * ((1 / totals) @ odds) / len(odds)
        factors[new] *= shares / np.maximum(expected_shares[new], 1e-30)
    return np.log(factors[new])
