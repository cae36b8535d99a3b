"""`from beam import BeamSearch`, as in hunkim/word-rnn-tensorflow."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from word_rnn.sampling.beam import beam_search


@dataclass
class _Sample:
    labels: list[int]
    logprob: float
    state: Any


class BeamSearch:
    def __init__(
        self, predict: Callable[[list[int], Any], tuple[Any, Any]], initial_state: Any, prime_labels: Sequence[int]
    ) -> None:
        """`predict(sample, state)` returns the next label's probabilities [1, labels] and the next state."""
        if prime_labels is None or not len(prime_labels):
            raise ValueError("prime_labels must be a non-empty list.")
        self.predict = predict
        self.initial_state = initial_state
        self.prime_labels = prime_labels

    def search(
        self, oov: int | None, eos: int | None, k: int = 1, maxsample: int = 4000, use_unk: bool = False
    ) -> tuple[list[list[int]], list[float]]:
        """Up to k samples that start with the prime, and their negative log-likelihoods."""

        def predict(samples: list[_Sample]) -> Iterator[np.ndarray]:
            for sample in samples:
                logprobs = self._advance(sample)
                if oov is not None and not use_unk:
                    logprobs[oov] = -np.inf
                yield logprobs

        def is_done(sample: _Sample) -> bool:
            return sample.labels[-1] == eos or len(sample.labels) >= maxsample

        start = _Sample([self.prime_labels[0]], 0.0, self.initial_state)
        for label in self.prime_labels[1:]:
            start = _extend(start, label, self._advance(start)[label])
        found = beam_search(start, predict, _extend, is_done, k)
        return [sample.labels for sample in found], [-sample.logprob for sample in found]

    def _advance(self, sample: _Sample) -> np.ndarray:
        """Reads the sample's last label into its state, and returns the next one's log probabilities."""
        probabilities, sample.state = self.predict(sample.labels, sample.state)
        with np.errstate(divide="ignore"):
            return np.log(np.ravel(probabilities).astype(float))


def _extend(sample: _Sample, label: int, logprob: float) -> _Sample:
    return _Sample([*sample.labels, label], sample.logprob + logprob, sample.state)
