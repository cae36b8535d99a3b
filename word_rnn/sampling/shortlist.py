"""A fine-tuned model without the rare words of its earlier text, which take most of its time and are seldom said."""

import numpy as np

from word_rnn.model import WORD_COUNTS
from word_rnn.predictors.text_predictor import TextPredictor

COMMON_WORDS = 10_000  # a vocabulary starts with its commonest


def shortlist(model: TextPredictor, prime: str) -> np.ndarray:
    """The ids of the training text's words, the common ones, the prime's, and all marks."""
    is_kept = ~model.is_word | (model.stored.facts.get(WORD_COUNTS, 1) > 0)
    is_kept[:COMMON_WORDS] = True
    for token in model.context_tokens(prime):
        is_kept[model.vocabulary.spellings(token)] = True
    return np.flatnonzero(is_kept)
