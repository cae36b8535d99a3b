"""Warns when many words of a text are unknown to the model, and names the likely cause."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import regex

from word_rnn.messages import one_line, warn
from word_rnn.tokens.tokenizers import surface
from word_rnn.tokens.vocabulary import UNKNOWN, Vocabulary

_MANY = 0.1  # of all tokens
_MANY_OF_ONE_CAUSE = 0.02  # a mismatch that can be mended is worth a warning sooner
_FOREIGN = 0.4
_MAX_DIFFERENT_WORDS = 100_000
_SIGNS = regex.compile(r"[\p{P}\p{S}]+")
_OUTER_SIGNS = regex.compile(r"^[\p{P}\p{S}]+|[\p{P}\p{S}]+$")
_CURES = {
    "case": "write the text in the model's case, or train with --lowercase",
    "punctuation": "punctuate the text like the training text, or train with --strip_punctuation",
    "tokenisation": "split words as the training text does",
    "another language": "use a model of the text's language",
    "words that the training text lacks": "train on more text, or on text more like this",
}

Result = TypeVar("Result")


def warn_of_unknown(vocabulary: Vocabulary, tokens: Sequence[str]) -> None:
    tally = UnknownTally(vocabulary)
    tally.add(tokens)
    tally.warn_if_many()


class UnknownTally:
    """Counts a text's unknown words as it goes by. A literal <unk> is meant, and so is not counted."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._tokens = 0
        self._unknown = 0
        self._words: Counter[str] = Counter()

    def add(self, tokens: Sequence[str]) -> None:
        unknown = [token for token in tokens if token not in self._vocabulary.ids and token != UNKNOWN]
        self._tokens += len(tokens)
        self._unknown += len(unknown)
        if len(self._words) < _MAX_DIFFERENT_WORDS:
            self._words.update(map(surface, unknown))

    def warn_if_many(self) -> None:
        causes = self._likely_causes()
        if causes:
            commonest = " ".join(one_line(word[:30]) for word, _ in self._words.most_common(8))
            cures = "; ".join(_CURES[cause] for cause in causes)
            warn(
                f"{self._unknown / self._tokens:.0%} of the tokens are unknown to the model, most often: {commonest}\n"
                f"The likely cause is {' and '.join(causes)}: {cures}."
            )

    def warning_after(self, results: Iterable[Result]) -> Iterator[Result]:
        """Passes on results that are made one by one, and warns when they are through."""
        yield from results
        self.warn_if_many()

    def _likely_causes(self) -> list[str]:
        """None, unless many words are unknown. One or two in a short text are not many."""
        if self._unknown < max(2, _MANY_OF_ONE_CAUSE * self._tokens):
            return []
        known = {surface(token) for token in self._vocabulary.words}
        known_in_any_case = {word.casefold() for word in known}
        by_cause: Counter[str | None] = Counter()
        for word, count in self._words.items():
            by_cause[_mismatch(word, known, known_in_any_case)] += count

        rate = self._unknown / self._tokens
        counted = self._words.total()
        unexplained = by_cause.pop(None, 0)
        if rate * unexplained / counted >= _FOREIGN and len(self._words) >= 3:
            return ["another language"]
        enough = max(2, counted * _MANY_OF_ONE_CAUSE / rate, counted / 10)
        mismatches = [cause for cause, count in by_cause.most_common() if cause and count >= enough]
        if not mismatches and rate >= _MANY and self._unknown >= 3:
            return ["words that the training text lacks"]
        return mismatches


def _mismatch(word: str, known: set[str], known_in_any_case: set[str]) -> str | None:
    """What, if anything, keeps this word from being a known one."""
    if word in known:  # a sign with other spacing
        return "tokenisation"
    word = word.casefold()
    if word in known_in_any_case:
        return "case"
    without_signs = _OUTER_SIGNS.sub("", word)
    if not without_signs or without_signs in known_in_any_case:
        return "punctuation"
    parts = _SIGNS.split(without_signs)
    if len(parts) > 1 and any(part in known_in_any_case for part in parts):
        return "tokenisation"
    return None
