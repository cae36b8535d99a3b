"""Lists the likeliest next words, as a reader sees them."""

from dataclasses import dataclass

import numpy as np

from word_rnn.tokens.tokenizers import surface
from word_rnn.tokens.vocabulary import Vocabulary


@dataclass(frozen=True)
class Prediction:
    word: str
    probability: float
    unknown: bool = False


class NextWords:
    """A mark has a token for each spacing, and their probabilities are added up."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._first = int(vocabulary.is_open)  # after the unknown word
        places: dict[str, int] = {}
        words = vocabulary.words[self._first :]
        self._place_of_id = np.array([places.setdefault(surface(word), len(places)) for word in words])
        self._shown = list(places)

    def likeliest(self, logprobs: np.ndarray, top: int) -> list[Prediction]:
        probabilities = np.bincount(self._place_of_id, np.exp(logprobs[self._first :]))
        return [Prediction(self._shown[place], float(probabilities[place])) for place in highest(probabilities, top)]


def highest(values: np.ndarray, top: int) -> list[int]:
    """The places of the `top` highest values, from the highest down. Only those are sorted."""
    lowest_kept = np.partition(values, -top)[-top] if top < len(values) else -np.inf
    places = np.flatnonzero(values >= lowest_kept)
    return list(places[np.argsort(-values[places], kind="stable")[:top]])
