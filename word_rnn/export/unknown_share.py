"""Makes a network treat some of its words as the unknown word, which takes over their share of the probability."""

from dataclasses import replace

import numpy as np

from word_rnn.model import WORD_COUNTS, Model
from word_rnn.network import WORD_TABLES
from word_rnn.predictors.network_predictor import NetworkPredictor
from word_rnn.predictors.predictor import Rows, select
from word_rnn.sampling.drawing import draw

NEVER = -10_000.0  # as an output bias
# Of a text that the network writes, to show how often it expects each word. Its own text may be gone.
ROWS = 64
STEPS = 32


def with_rare_words_as_unknown(model: Model, is_rare: np.ndarray) -> Model:
    """Such a word is read as an unknown one, and is never predicted. Nothing of its own vectors is left."""
    if not is_rare.any():
        return model
    weights = {name: values.copy() for name, values in model.weights.items()}
    facts = dict(model.facts)
    unknown = model.vocabulary.unknown_id
    for name in weights.keys() & WORD_TABLES:
        weights[name][is_rare] = weights[name][unknown] if model.vocabulary.is_open else 0
    weights["output_bias"][is_rare] = NEVER
    if model.vocabulary.is_open:
        weights["output_bias"][unknown] += _gain_of_unknown(model, is_rare)
        if WORD_COUNTS in facts:
            facts[WORD_COUNTS] = facts[WORD_COUNTS].copy()
            facts[WORD_COUNTS][unknown] += facts[WORD_COUNTS][is_rare].sum()
    return replace(model, weights=weights, facts=facts)


def _gain_of_unknown(model: Model, is_rare: np.ndarray) -> float:
    """The logarithm of how much likelier the unknown word and the rare ones are together than the first alone."""
    network = NetworkPredictor(model)
    random = np.random.default_rng(0)
    state = select(network.start(), [0] * ROWS)
    unknown = rare = 1e-30
    for _ in range(STEPS):
        probabilities = np.exp(network.logprobs(state))  # [rows, words]
        unknown += float(probabilities[:, model.vocabulary.unknown_id].sum())
        rare += float(probabilities[:, is_rare].sum())
        words = draw(probabilities, temperature=1, top_k=0, top_p=1, random=random)
        state = network.advance(state, Rows(words[:, None]))
    return float(np.log1p(rare / unknown))
