"""A sample while it is being written."""

from copy import copy
from typing import NamedTuple

import numpy as np

from word_rnn.predictors.predictor import PredictorState
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.punctuation import Punctuation, is_abbreviation
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.vocabulary import LINE_END

MAX_SENTENCE_TOKENS = 1000  # a model that never ends a sentence or a line is made to
RECENT_TOKENS = 200


class Step(NamedTuple):
    word: int
    text: str  # what it adds
    logprob: float


class Draft:
    """A "part" is a sentence or a line. It is known to have ended only when the next one starts."""

    def __init__(
        self, model: TextPredictor, punctuation: Punctuation, prime: str, tokens: list[str], state: PredictorState
    ) -> None:
        self._model = model
        self.punctuation = punctuation
        self.state = state  # before the unread word
        self.unread: int | None = None  # the word that was appended last
        self.steps: list[Step] = []  # its last words, which are not yet certain to stay
        self.whole_steps = 0  # how many of them belong to parts that have ended
        self.logprob = 0.0
        self.length = self.characters = self.parts = self.sentences = self.lines = 0
        self.part_length = self.line_length = 0
        self.at_full_stop = False
        self.at_sentence_end = False  # at a full stop that is not that of an abbreviation
        self.after_sentence = False  # whether the last whole part ended one
        self._last_token = tokens[-1] if tokens else LINE_END
        self.tail = prime[-10:]  # the end of the text
        self.open_pairs: tuple[int, ...] = ()
        self.ids = model.vocabulary.encode(tokens)  # of the text, prime included; forks share it
        self.forgets = True  # all but the recent ids, as it grows
        for word in self.ids.tolist():
            self.open_pairs = () if word in punctuation.line_ends else punctuation.pairs_after(word, self.open_pairs)
        self.copies = 0  # parts that take much from the training text
        # What stays, as `stopping.py` decides.
        self.kept_words: list[int] = []
        self.kept_text = ""
        self.kept_logprob = 0.0
        self.is_finished = self.is_too_long = self.has_met_stop = False

    @property
    def recent(self) -> np.ndarray:
        return self.ids[-RECENT_TOKENS:]

    @property
    def at_line_start(self) -> bool:
        return self._last_token in (LINE_END, LINE_BREAK)

    def fork(self) -> "Draft":
        twin = copy(self)
        twin.steps = self.steps.copy()
        twin.kept_words = self.kept_words.copy()
        return twin

    def append(self, word: int, logprob: float) -> None:
        punctuation = self.punctuation
        if self.at_sentence_end and punctuation.starts_sentence(word, self.open_pairs):
            self._end_part(is_sentence=True)
        self._write(word, logprob)
        if word == self._model.vocabulary.line_end_id:
            is_bare_sentence = not punctuation.has_full_stops and self.line_length > 1
            self._end_part(self.at_full_stop or is_bare_sentence)
            self.lines += 1
            self.line_length = 0
            self.open_pairs = ()
        elif self.part_length >= MAX_SENTENCE_TOKENS:
            self._end_part(is_sentence=True)
        elif word not in punctuation.line_ends:
            self.open_pairs = punctuation.pairs_after(word, self.open_pairs)
            self.at_full_stop = punctuation.ends_sentence(word, self.at_full_stop)
            self.at_sentence_end = self.at_full_stop and not is_abbreviation(self.tail, logprob)

    def keep(self, steps: list[Step], text: str) -> None:
        """`text` is all that stays, with these steps."""
        self.kept_words += [step.word for step in steps]
        self.kept_logprob += sum(step.logprob for step in steps)
        self.kept_text = text

    def _write(self, word: int, logprob: float) -> None:
        token = self._model.vocabulary.words[word]
        text = self._model.reader.join([token], self._last_token)
        if not self.length and self.tail.endswith(" ") and not self._last_token.endswith(" "):
            text = text.removeprefix(" ")  # the prime was typed with it
        self.steps.append(Step(word, text, logprob))
        self.unread = word
        self.logprob += logprob
        self.length += 1
        self.part_length += 1
        self.line_length += 1
        self.characters += len(text)
        self._last_token = token
        self.tail = self.tail[-10:] + text
        self.ids = np.concatenate([self.recent if self.forgets else self.ids, [word]])

    def _end_part(self, is_sentence: bool) -> None:
        self.whole_steps = len(self.steps)
        self.parts += 1
        self.sentences += is_sentence
        self.after_sentence = is_sentence
        self.part_length = 0
        self.at_full_stop = self.at_sentence_end = False
