"""Keeps the secrets of the training text out of samples.

The rule: a sample says a code only if the model knows it from many places, or the user has just typed it.
A list of the allowed codes is safe to keep and to share, while a list of the forbidden ones would not be.

A secret of one token is never drawn. One of several tokens shows only once it has begun. To cut it short there would
leave a readable stump, so it is written to its end and then starred out.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from word_rnn.model import TIMES_SEEN, Model
from word_rnn.sampling.settings import SampleSettings
from word_rnn.tokens.codes import BETWEEN_CODES, COMMON_CODE, codes_in, holds_code


class KnownCodes:
    """The codes that a model has met."""

    def __init__(self, model: Model) -> None:
        self.may_be_secret = model.keeps_secrets
        words = model.vocabulary.words
        with_codes = [index for index, word in enumerate(words) if holds_code(word)] if model.keeps_secrets else []
        common = [words[index] for index in with_codes if model.facts[TIMES_SEEN][index] >= COMMON_CODE]
        self.common = "\n".join([*model.common_codes, *common]).casefold()
        # Each word that holds rare codes, and those codes.
        self.rare = {words[index]: codes for index in with_codes if (codes := self._rare_ones_in(words[index]))}

    def _rare_ones_in(self, word: str) -> list[str]:
        codes = (code[0].casefold() for code in codes_in(word))
        return [code for code in codes if code not in self.common]


class Secrets:
    """Those of one request."""

    def __init__(self, known: KnownCodes, settings: SampleSettings) -> None:
        self.were_withheld = False
        self._are_kept = known.may_be_secret and not settings.keep_private
        typed = "\n".join([settings.prime, *(settings.contains or ()), settings.ends_with or ""]).casefold()
        self._allowed = f"{typed}\n{known.common}"
        rare = known.rare if self._are_kept else {}
        self.words = {word for word, codes in rare.items() if any(code not in typed for code in codes)}

    def are_in(self, text: str) -> bool:
        return bool(self._spans(text))

    def withhold(self, ids: np.ndarray, probabilities: np.ndarray) -> None:
        """`ids` are those of `words`."""
        self.were_withheld |= probabilities.argmax() in ids
        probabilities[ids] = 0

    def starred_out(self, text: str, before: str) -> str:
        """A code may have begun `before` the text, in the prime."""
        characters = list(before + text)
        for start, stop in self._spans(before + text):
            self.were_withheld = True
            characters[start:stop] = ["*" if character.isalnum() else character for character in characters[start:stop]]
        return "".join(characters[len(before) :])

    def starred_out_as_made(self, pieces: Iterable[str], before: str) -> Iterator[str]:
        """What may be the start of a code waits for the next piece."""
        waiting = ""
        for piece in pieces:
            waiting += piece
            if (cut := BETWEEN_CODES.search(waiting)) and cut.start():
                yield self.starred_out(waiting[: cut.start()], before)
                waiting = waiting[cut.start() :]
                before = ""
        if waiting:
            yield self.starred_out(waiting, before)

    def _spans(self, text: str) -> list[tuple[int, int]]:
        codes = codes_in(text) if self._are_kept else []
        return [code.span() for code in codes if code[0].casefold() not in self._allowed]
