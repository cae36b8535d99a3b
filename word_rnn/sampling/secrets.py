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


class Secrets:
    def __init__(self, model: Model, settings: SampleSettings) -> None:
        self.were_withheld = False
        self._are_kept = model.sampling.keeps_secrets and not settings.keep_private
        words = model.vocabulary.words
        with_codes = [index for index, word in enumerate(words) if holds_code(word)] if self._are_kept else []
        common = [words[index] for index in with_codes if model.facts[TIMES_SEEN][index] >= COMMON_CODE]
        typed = [settings.prime, settings.contains or "", settings.ends_with or ""]
        self._allowed = "\n".join([*typed, *model.sampling.common_codes, *common]).casefold()
        self.words = {words[index] for index in with_codes if self.are_in(words[index])}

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
