"""How likely a spelling is for a word that the model does not know: a small model of the rare words' letters.

It reads UTF-8 bytes, so a word in any script has a probability, and all spellings together have 1.
"""

from collections.abc import Sequence

import numpy as np

from word_rnn.predictors.counts import Counts, count_phrases
from word_rnn.predictors.predictor import Rows
from word_rnn.tokens.lookalikes import with_straight_apostrophes

ORDER = 4
WORD_END = 256
COMMON_SHARE = 0.1  # of the vocabulary; such words are shorter than unknown ones, and spelled otherwise
MAX_WORDS = 50_000


class Spelling:
    def __init__(self, words: Sequence[str]) -> None:
        """`words` come commonest first."""
        rare = words[int(COMMON_SHARE * len(words)) :][-MAX_WORDS:]
        # With so many word ends between them, no context reaches from one word into the next.
        gap = np.full(ORDER - 2, WORD_END)
        letters = np.concatenate([part for word in rare for part in (_letters(word), gap)])
        self._counts = Counts(count_phrases(letters, WORD_END + 1, ORDER), WORD_END + 1, WORD_END, ORDER)
        self._word_start = self._counts.advance(self._counts.start(), Rows([gap]))

    def logprob(self, word: str) -> float:
        letters = _letters(word)
        smoothed = self._counts.guess_each(self._word_start, Rows([letters])).of(letters)[:, 0]
        return float(np.log(smoothed).sum())


def _letters(word: str) -> np.ndarray:
    """The kind of an apostrophe says nothing about the word."""
    return np.array([*with_straight_apostrophes(word).encode("utf-8", "surrogatepass"), WORD_END])
