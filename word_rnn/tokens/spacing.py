"""Gives punctuation the spacing that a model knows it by: `barked , and` becomes `barked, and` for most models.

Each spacing of a mark is a token of its own. A large text has nearly all of them somewhere, as slips of the pen, so
being in the vocabulary does not show that the model can read one.
"""

import numpy as np
import regex

from word_rnn.tokens.vocabulary import Vocabulary

SLIP = 0.1  # a spacing that has less than this share of a mark's uses
_CLOSING_ALONE = regex.compile(
    r"""(?<=[\w"'%\p{S}\p{Pe}\p{Pf}])"""  # after a word, so not the mouth of a smiley
    r"(?P<space> ?)(?P<mark>[\p{Terminal_Punctuation}\p{Pe}])"
    r"""(?! (?P=mark))(?=["'\p{Pf}]*(?:\s|$))"""  # and not the start of `. . .` or `.5`
)
_OPENING_ALONE = regex.compile(r"(?<!\S)(?P<mark>\p{Ps})(?P<space> ?)(?=\w)")


class Spacing:
    def __init__(self, vocabulary: Vocabulary, counts: np.ndarray) -> None:
        self._ids = vocabulary.ids
        self._counts = counts

    def usual(self, text: str) -> str:
        return _OPENING_ALONE.sub(self._opening, _CLOSING_ALONE.sub(self._closing, text))

    def _closing(self, found: regex.Match[str]) -> str:
        mark = found["mark"]
        attached = [mark, mark + " "]
        spaced = [" " + token for token in attached]
        return self._space(found["space"], attached, spaced) + mark

    def _opening(self, found: regex.Match[str]) -> str:
        mark = found["mark"]
        attached = [mark, " " + mark]
        spaced = [token + " " for token in attached]
        return mark + self._space(found["space"], attached, spaced)

    def _space(self, typed: str, attached: list[str], spaced: list[str]) -> str:
        """The typed space, or lack of one, unless that is a slip."""
        as_typed, other = (spaced, attached) if typed else (attached, spaced)
        is_slip = self._uses(as_typed) < SLIP * self._uses(as_typed + other)
        return ("" if typed else " ") if is_slip else typed

    def _uses(self, tokens: list[str]) -> float:
        """In the training text. Where that lacks the mark, the earlier text decides: a lower id was commoner there."""
        ids = [self._ids[token] for token in tokens if token in self._ids]
        return sum(self._counts[word] + 1 / word for word in ids)
