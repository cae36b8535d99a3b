"""Finishes a word that has been begun, as a keyboard does.

People leave out capitals, apostrophes and accents, so `dont` finds `don't`. But those that they do type are meant.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from functools import lru_cache

import numpy as np

from word_rnn.predictors.next_words import Prediction, highest
from word_rnn.predictors.strangers import MAX_STRANGERS, Strangers
from word_rnn.tokens.lookalikes import APOSTROPHES, with_straight_apostrophes
from word_rnn.tokens.tokenizers import is_word, surface
from word_rnn.tokens.vocabulary import Vocabulary

NEEDLESS_CAPITAL = 0.02  # how likely it is that a capital was typed for a word that has none there

_APOSTROPHE = re.compile(f"[{APOSTROPHES}]")
_OFTEN_LEFT_OUT = re.compile("['\u0300-\u036f]")


class Completions:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        shown = [surface(word) for word in vocabulary.words]
        ids = [index for index, word in enumerate(vocabulary.words) if index != vocabulary.unknown_id and is_word(word)]
        # In this order, the words that begin alike stand together, and so do the cases of one word.
        entries = sorted((_loosely(shown[index]), _strictly(shown[index]), index) for index in ids)
        self._loose = [loose for loose, _, _ in entries]
        self._strict = np.array([strict for _, strict, _ in entries], object)
        self._ids = np.array([index for _, _, index in entries], np.int64)
        self._group = np.cumsum(self._strict != np.roll(self._strict, 1))
        self._has_capital = np.array([shown[index][0].isupper() for index in self._ids], bool)

    def likeliest(self, logprobs: np.ndarray, begun: str, strangers: Strangers, top: int) -> list[Prediction]:
        """The words that begin so share all the probability. Each is listed once, in its likeliest case."""
        places = self._places_of(begun)
        chances = np.exp(logprobs[self._ids[places]], dtype=np.float64)
        chances *= _chance_of_its_case(begun, self._has_capital[places])
        groups = self._group[places] - self._group[places[:1]]
        of_groups = np.bincount(groups, chances)
        words = {}  # by their strict form
        totals: dict[str, float] = defaultdict(float)
        for group in filter(of_groups.__getitem__, highest(of_groups, top)):
            place = places[np.where(groups == group, chances, 0).argmax()]
            words[self._strict[place]] = surface(self._vocabulary.words[self._ids[place]])
            totals[self._strict[place]] = of_groups[group]

        total = chances.sum()
        for word, chance in self._of_strangers(logprobs, begun, strangers).items():
            words.setdefault(_strictly(word), word)
            totals[_strictly(word)] += chance
            total += chance
        best = sorted(totals, key=lambda strict: -totals[strict])[:top]
        return [
            Prediction(_as_typed(words[strict], begun), float(totals[strict] / total), words[strict] in strangers)
            for strict in best
        ]

    def _places_of(self, begun: str) -> np.ndarray:
        loose = _loosely(begun)
        places = np.arange(bisect_left(self._loose, loose), bisect_left(self._loose, loose + "\U0010ffff"))
        if loose == _strictly(begun):
            return places
        return places[np.array([_begins(strict, begun) for strict in self._strict[places]], bool)]

    def _of_strangers(self, logprobs: np.ndarray, begun: str, strangers: Strangers) -> dict[str, float]:
        """They share the probability of the unknown word, with one share left for a word that has not yet come."""
        unknown = logprobs[self._vocabulary.unknown_id] if self._vocabulary.is_open else logprobs.min()
        share = np.exp(unknown, dtype=np.float64) / (sum(strangers.values()) + 1)
        loose = _loosely(begun)
        words = [word for word in strangers if _loosely(word).startswith(loose) and _begins(_strictly(word), begun)]
        return {word: share * strangers[word] * _chance_of_its_case(begun, word[0].isupper()) for word in words}


def _begins(strict: str, begun: str) -> bool:
    """Whether the word has each apostrophe and accent that was typed. It may have others."""
    return bool(re.match(f"{_OFTEN_LEFT_OUT.pattern}*".join(map(re.escape, _strictly(begun))), strict))


def _chance_of_its_case(begun: str, has_capital: np.ndarray | bool) -> np.ndarray:
    return np.where(has_capital | (not begun[0].isupper()), 1, NEEDLESS_CAPITAL)


def _as_typed(word: str, begun: str) -> str:
    """With the capitals and the kind of apostrophe that were typed."""
    if apostrophe := _APOSTROPHE.search(begun):
        word = _APOSTROPHE.sub(apostrophe[0], word)
    if begun.isupper() and sum(map(str.isalpha, begun)) > 1:
        return word.upper()
    return word[0].upper() + word[1:] if begun[0].isupper() else word


def _strictly(word: str) -> str:
    """Without case, with one kind of apostrophe, and with each accent apart from its letter."""
    return unicodedata.normalize("NFD", with_straight_apostrophes(word).casefold())


@lru_cache(maxsize=2 * MAX_STRANGERS)
def _loosely(word: str) -> str:
    return _OFTEN_LEFT_OUT.sub("", _strictly(word))
