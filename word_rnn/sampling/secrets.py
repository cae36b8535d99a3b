"""Keeps the secrets of the training text out of samples.

The rule: a sample says a code only if the model knows it from many places, or the user has just typed it.
A list of the allowed codes is safe to keep and to share, while a list of the forbidden ones would not be.
"""

from functools import cached_property

import numpy as np

from word_rnn.model import TIMES_SEEN, Model
from word_rnn.sampling.draft import Draft
from word_rnn.sampling.settings import SampleSettings
from word_rnn.tokens.codes import codes_in

COMMON_CODE = 5  # times in a text; a password may well be repeated, but seldom so often


class Secrets:
    def __init__(self, model: Model, settings: SampleSettings) -> None:
        self.are_kept = model.sampling.keeps_secrets and not settings.keep_private
        self.were_withheld = False
        self._model = model
        self._typed = [settings.prime, settings.contains or "", settings.ends_with or ""]

    def allows(self, draft: Draft, word: int) -> bool:
        """Whether the draft may go on with this word. A code can have many tokens, so any part of one is judged too."""
        if not self.are_kept:
            return True
        new_codes = (code[0] for code in codes_in(draft.tail + draft.text_of(word)) if code.end() > len(draft.tail))
        is_allowed = all(code.casefold() in self._no_secret for code in new_codes)
        self.were_withheld |= not is_allowed
        return is_allowed

    @cached_property
    def _no_secret(self) -> str:
        model = self._model
        common_words = [model.vocabulary.words[word] for word in np.flatnonzero(model.facts[TIMES_SEEN] >= COMMON_CODE)]
        return "\n".join([*self._typed, *model.sampling.common_codes, *common_words]).casefold()
