"""The text read so far: each recent place votes for the word that came there (Grave et al. 2017).

A vote is stronger the newer it is, and the more alike the network's features were there and are now.
A state is an array with a `Memory` for each row.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from word_rnn.predictors.predictor import Rows
from word_rnn.tokens.vocabulary import NO_ID

REMEMBERED = 2000
# The votes are counted in three ways. In each, a vote is divided by age ** fading.
ALIKE_SHARPNESS = 14  # the first asks what came in places much like this one: exp(sharpness x cosine)
TOPIC_SHARPNESS = 5  # the second asks for the words of the topic, so its votes are multiplied by their rarity
FADINGS = (0.5, 0.6, 0.5)  # the third asks what came after the present last word
TRUST = 0.03  # of each count with a full memory, against the network's 1, until weights are fitted
HALF_TRUSTED_AT = 100  # places remembered

_AGES = np.arange(REMEMBERED, 0, -1, dtype=np.float32)
_FADED = np.array([_AGES**-fading for fading in FADINGS])[:, None]


@dataclass(frozen=True)
class Memory:
    """Oldest first."""

    keys: np.ndarray  # [places, width]: the features before each word, at length 1
    words: np.ndarray  # [places]


class Recent:
    def __init__(self, width: int, word_counts: np.ndarray) -> None:
        self._rarities = np.sqrt((word_counts.max() + 1) / (word_counts + 1)).astype(np.float32)
        self._empty = Memory(np.zeros((0, width), np.float32), np.zeros(0, np.int32))

    def start(self) -> np.ndarray:
        return np.array([self._empty])

    def advance(self, state: np.ndarray, rows: Rows, features: np.ndarray) -> np.ndarray:
        memories = []
        for memory, part in zip(state, rows.slices(), strict=True):
            keys = np.concatenate([memory.keys, _unit_length(features[part])])
            words = np.concatenate([memory.words, rows.ids[part]])
            memories.append(Memory(keys[-REMEMBERED:], words[-REMEMBERED:]))
        return np.array(memories)

    def guess_next(self, state: np.ndarray, features: np.ndarray) -> "Votes":
        window = max(1, *(len(memory.words) for memory in state))
        cosines, words = _nobody(len(state), window)
        for row, (memory, query) in enumerate(zip(state, _unit_length(features), strict=True)):
            filled = slice(window - len(memory.words), window)
            cosines[row, filled] = memory.keys @ query
            words[row, filled] = memory.words
        return Votes(cosines, words, self._rarities)

    def guess_each(self, state: np.ndarray, rows: Rows, features: np.ndarray) -> "Votes":
        return Votes(*self.voters(state, rows, features), self._rarities)

    def voters(self, state: np.ndarray, rows: Rows, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the place before each token [tokens, window]: how like it each remembered place is, and its word."""
        queries = _unit_length(features)
        window = min(REMEMBERED, max(len(memory.words) for memory in state) + rows.lengths[0])
        cosines, words = _nobody(len(queries), window)
        for memory, part in zip(state, rows.slices(), strict=True):
            tokens = part.stop - part.start
            remembered = slice(window - len(memory.words), window)
            all_cosines, all_words = _nobody(tokens, window + tokens)
            all_cosines[:, remembered] = queries[part] @ memory.keys.T
            all_cosines[:, window:] = queries[part] @ queries[part].T
            all_words[0, remembered] = memory.words
            all_words[0, window:] = rows.ids[part]
            # Token t stands in column window + t, and sees only the columns from t up to its own.
            cosines[part] = sliding_window_view(all_cosines, window, axis=1).diagonal().T
            words[part] = sliding_window_view(all_words[0], window)[:tokens]
        return cosines, words


class Votes:
    """A guess for each way of counting. The arrays are [places, window], with the newest voter in the last column."""

    def __init__(self, cosines: np.ndarray, words: np.ndarray, rarities: np.ndarray) -> None:
        is_voter = words != NO_ID
        self._words = np.maximum(words, 0)  # a place that casts no vote can name any word
        cosines[~is_voter] = -np.inf
        self._votes = np.zeros((len(FADINGS), *words.shape), np.float32)
        alike, topic, same_word = self._votes
        np.exp(ALIKE_SHARPNESS * (cosines - 1), out=alike)
        np.multiply(np.exp(TOPIC_SHARPNESS * (cosines - 1)), rarities.take(self._words), out=topic)
        same_word[:, 1:] = (words[:, :-1] == words[:, -1:]) & is_voter[:, :-1] & is_voter[:, 1:]
        self._votes *= _FADED[:, :, -words.shape[1] :]
        totals = self._votes.sum(2).T  # [places, guesses]
        self._totals = np.where(totals > 0, totals, 1)
        voters = is_voter.sum(1, keepdims=True, dtype=np.float32)
        self.trust = TRUST * (totals > 0) * voters / (voters + HALF_TRUSTED_AT)
        self.clues = np.concatenate([np.log(totals + 1e-9) / 5, np.log1p(voters) / 4], 1)

    def of(self, words: np.ndarray) -> np.ndarray:
        agrees = (self._words == words[:, None]).astype(np.float32)
        return np.einsum("bpw,pw->pb", self._votes, agrees) / self._totals

    def add_to(self, probabilities: np.ndarray, weights: np.ndarray) -> None:
        amounts = np.einsum("bpw,pb->pw", self._votes, weights / self._totals)
        places = np.arange(len(probabilities))[:, None] * probabilities.shape[1] + self._words
        np.add.at(probabilities.reshape(-1), places.ravel(), amounts.ravel())


def _nobody(places: int, window: int) -> tuple[np.ndarray, np.ndarray]:
    """Cosines and words that cast no vote."""
    return np.full((places, window), -np.inf, np.float32), np.full((places, window), NO_ID, np.int32)


def _unit_length(features: np.ndarray) -> np.ndarray:
    return features / np.sqrt((features * features).sum(1, keepdims=True) + 1e-12)
