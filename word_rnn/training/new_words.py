"""The first weights of the words that a text has, and the model that is fine-tuned on it lacks."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from word_rnn.data.batches import expected_counts
from word_rnn.data.corpus import TokenStream
from word_rnn.model import Arrays, Model
from word_rnn.network import WORD_TABLES
from word_rnn.predictors.network_predictor import NetworkPredictor
from word_rnn.predictors.predictor import Rows, select
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.lookalikes import known_spelling
from word_rnn.tokens.vocabulary import LINE_END

ENDINGS = (4, 3, 2)  # letters
STRETCHES = 16  # of the text, on which the new words' biases are set
STRETCH = 32  # tokens
BIAS_ROUNDS = 5
KNOWN_WORDS_SHARE = 1 / 3  # of its count, since a few stretches show only roughly how much a word is expected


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
    weights["output_bias"] += _bias_corrections(network, train, len(known))
    return weights


def _looks(word: str) -> list[object]:
    """What a word can share with others, from the most telling to the least: `Zebra` is like `zebra`, or `Debra`."""
    kind = (word[0].isalpha(), word[0].isupper(), word[0].isdigit())
    # A whole word is no ending, or `NDAs` would be like `As`.
    endings = [(kind, word[-letters:]) for letters in ENDINGS if len(word) > letters]
    return [word.casefold(), *endings, kind, None]


def _bias_corrections(network: NetworkPredictor, train: TokenStream, known_words: int) -> np.ndarray:
    """[words]: with these, the network expects each new word about as often as the text has it.

    A known word that the text has far more often than expected, such as its hero, is raised too. Otherwise training
    would turn the features towards that word's vector, and so also raise every new word that began as its like.
    """
    counts = expected_counts(train)
    places = np.linspace(0, len(train), STRETCHES, endpoint=False, dtype=int)[:, None] + np.arange(STRETCH)
    start = select(network.start(), [0] * STRETCHES)
    features, _ = network.read(start, Rows(train[places % len(train)]))
    odds, _ = network.unnormalized(features)  # [places, words]
    factors = np.ones(len(counts), np.float32)

    def expected() -> np.ndarray:
        """Each word's count, if the network wrote the text."""
        return np.maximum(counts.sum() * factors * ((1 / (odds @ factors)) @ odds) / len(odds), 1e-30)

    is_new = np.arange(len(counts)) >= known_words
    wanted = np.where(is_new, np.maximum(counts, 0.5), KNOWN_WORDS_SHARE * (counts - 1))
    is_set = is_new | (wanted > expected())
    for _ in range(BIAS_ROUNDS):  # a word that gains takes from the others, so once is not enough
        factors[is_set] *= (wanted / expected())[is_set]
    return np.log(factors)
