"""Gives punctuation the spacing that a model knows it by: `barked , and` becomes `barked, and` for most models.

Each spacing of a mark is a token of its own. A large text has nearly all of them somewhere, as slips of the pen, so
being in the vocabulary does not show that the model can read one.
"""

import numpy as np
import regex

from word_rnn.tokens.vocabulary import Vocabulary

SLIP = 0.1  # a spacing that has less than this share of a mark's uses
CLOSING_MARK = r"[\p{Terminal_Punctuation}\p{Pe}]"
OPENING_MARK = r"\p{Ps}"
AFTER_A_WORD = r"""(?<=[\w"'%\p{S}\p{Pe}\p{Pf}])"""  # so not the mouth of a smiley
ALONE = r"""(?! \1)(?=["'\p{Pf}]*(?!\S))"""  # after the mark, which is group 1: it does not start `. . .` or `.5`
_CLOSING_ALONE = regex.compile(rf"{AFTER_A_WORD} ?({CLOSING_MARK}){ALONE}")
_OPENING_ALONE = regex.compile(rf"(?<!\S)({OPENING_MARK}) ?(?=\w)")


class Spacing:
    def __init__(self, vocabulary: Vocabulary, counts: np.ndarray) -> None:
        self._ids = vocabulary.ids
        self._counts = counts

    def usual(self, text: str) -> str:
        text = _CLOSING_ALONE.sub(lambda found: self.closing(found[0]), text)
        return _OPENING_ALONE.sub(lambda found: self.opening(found[0]), text)

    def closing(self, typed: str) -> str:
        """A mark, with or without a space before it, as the model knows it."""
        mark = typed.strip()
        attached = [mark, mark + " "]
        spaced = [" " + token for token in attached]
        return self._space(" " in typed, attached, spaced) + mark

    def opening(self, typed: str) -> str:
        """The same for a mark with or without a space after it."""
        mark = typed.strip()
        attached = [mark, " " + mark]
        spaced = [token + " " for token in attached]
        return mark + self._space(" " in typed, attached, spaced)

    def _space(self, has_space: bool, attached: list[str], spaced: list[str]) -> str:
        """The typed space, or lack of one, unless that is a slip."""
        as_typed, other = (spaced, attached) if has_space else (attached, spaced)
        is_slip = self._uses(as_typed) < SLIP * self._uses(as_typed + other)
        return " " if has_space != is_slip else ""

    def _uses(self, tokens: list[str]) -> float:
        """In the training text. Where that lacks the mark, the earlier text decides: a lower id was commoner there."""
        ids = [self._ids[token] for token in tokens if token in self._ids]
        return sum(self._counts[word] + 1 / word for word in ids)
