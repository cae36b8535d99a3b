"""Recognisers write in capitals or in small letters, by custom alone. A model must not be judged on that."""

import numpy as np

from word_rnn.model import Model


def in_the_models_case(model: Model, texts: list[str]) -> list[str]:
    """As they are, unless only one of the two, the texts or the model's own, is mostly in capitals."""
    words = " ".join(texts).split()
    texts_have_capitals = _is_mostly_capitals(words, np.ones(len(words)))
    model_has_capitals = _is_mostly_capitals(model.vocabulary.words, model.frequencies)
    if texts_have_capitals == model_has_capitals:
        return texts
    return [text.upper() if model_has_capitals else text.lower() for text in texts]


def _is_mostly_capitals(words: list[str], weights: np.ndarray) -> bool:
    votes = [word.isupper() - word.islower() for word in words]
    return bool(weights @ votes > 0)
