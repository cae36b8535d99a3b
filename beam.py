"""`from beam import BeamSearch`, as in hunkim/word-rnn-tensorflow."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from word_rnn.runtime.beam import Hypothesis, beam_search


class BeamSearch:
    def __init__(
        self, predict: Callable[[list[int], Any], tuple[Any, Any]], initial_state: Any, prime_labels: Sequence[int]
    ) -> None:
        """`predict(sample, state)` returns the next label's probabilities [1, labels] and the next state."""
        if prime_labels is None or not len(prime_labels):
            raise ValueError("prime_labels must be a non-empty list.")
        self.predict, self.initial_state, self.prime_labels = predict, initial_state, prime_labels

    def search(
        self, oov: int | None, eos: int | None, k: int = 1, maxsample: int = 4000, use_unk: bool = False
    ) -> tuple[list[list[int]], list[float]]:
        """Up to k samples that start with the prime, and their negative log-likelihoods."""
        prime, states = list(self.prime_labels), [self.initial_state]

        def advance(samples: list[list[int]], parents: Sequence[int] | np.ndarray) -> np.ndarray:
            results = [self.predict(sample, states[parent]) for sample, parent in zip(samples, parents, strict=True)]
            states[:] = [state for _, state in results]
            with np.errstate(divide="ignore"):
                return np.log(np.array([np.ravel(probabilities) for probabilities, _ in results], float))

        def extend(samples: list[list[int]], parents: Sequence[int] | np.ndarray) -> np.ndarray:
            logprobs = advance(samples, parents)
            if oov is not None and not use_unk:
                logprobs[:, oov] = -np.inf
            return logprobs

        start = Hypothesis(prime, sum(advance([prime[:end]], [0])[0, prime[end]] for end in range(1, len(prime))))
        found = beam_search(start, extend([prime], [0]), extend, lambda ids: ids[-1] == eos or len(ids) >= maxsample, k)
        return [hypothesis.ids for hypothesis in found], [-hypothesis.logprob for hypothesis in found]
