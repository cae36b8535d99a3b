"""What a predictor takes and gives. `Mixture` is the one through which generation and scoring get probabilities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# All that a predictor remembers of one or more texts: named arrays, with a row for each text. Only its maker looks
# inside, and nothing changes it, so a state can be continued many times and from many threads.
PredictorState = dict[str, np.ndarray]


def select(state: PredictorState, rows: list[int] | slice) -> PredictorState:
    """These rows, in this order. With `[0] * 8`, one text can go on in eight ways."""
    return {name: values[rows] for name, values in state.items()}


def join(states: Sequence[PredictorState]) -> PredictorState:
    return {name: np.concatenate([state[name] for state in states]) for name in states[0]}


class Rows:
    """A sequence of ids for each row of a state, laid end to end. None is empty, and the longest come first."""

    def __init__(self, sequences: Sequence[np.ndarray] | np.ndarray) -> None:
        self.ids = np.concatenate(sequences)
        self.lengths = np.array([len(sequence) for sequence in sequences])
        self.lasts = np.cumsum(self.lengths) - 1
        self.firsts = self.lasts + 1 - self.lengths

    def slices(self) -> list[slice]:
        return list(map(slice, self.firsts.tolist(), (self.lasts + 1).tolist()))

    def before_each(self, after_each: np.ndarray, at_start: np.ndarray) -> np.ndarray:
        """From a value after each token, and each row's value at its start, the value before each token."""
        before = np.empty_like(after_each)
        before[1:] = after_each[:-1]
        before[self.firsts] = at_start
        return before


class Scores(NamedTuple):
    logprobs: np.ndarray  # [tokens]
    entropies: np.ndarray  # [tokens], in bits; zeros unless they were asked for
    features: np.ndarray  # [tokens, width]: the text before each token, as the network saw it
