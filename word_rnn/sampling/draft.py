"""A sample while it is being written. Nothing changes a draft, so it can be continued in many ways."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from word_rnn.predictors.states import State
from word_rnn.sampling.text_so_far import TextSoFar


class Stop(Enum):
    """Why a draft is finished."""

    LENGTH = "it is as long as was asked"
    STOP_TEXT = "the text of --stop came"
    FULL = "--max_chars leaves no room for more"
    TOO_LONG = "--max_chars cut it where it should be whole"
    STEERED = "it ends on its phrase, or had no place for it"


class Step(NamedTuple):
    word: int
    text: str  # what it adds
    logprob: float


class Kept(NamedTuple):
    """What is sure to stay in the sample, as `stopping.py` decides."""

    words: np.ndarray = np.zeros(0, np.int64)
    text: str = ""
    logprob: float = 0.0

    def with_steps(self, steps: Sequence[Step], whole_text: str) -> "Kept":
        words = np.concatenate([self.words, np.array([step.word for step in steps], np.int64)])
        return Kept(words, whole_text, self.logprob + sum(step.logprob for step in steps))


class Draft(NamedTuple):
    state: State  # where the model stands
    so_far: TextSoFar  # where the text stands
    kept: Kept = Kept()
    steps: tuple[Step, ...] = ()  # the words after those that are kept
    whole_steps: int = 0  # how many of them belong to parts that have ended
    logprob: float = 0.0  # of all its words
    copies: int = 0  # parts that take much from the training text
    stop: Stop | None = None

    def followed_by(self, word: int, logprob: float) -> "Draft":
        step = Step(word, self.so_far.spelling_of(word), logprob)
        steps = (*self.steps, step)
        so_far = self.so_far.followed_by(word, step.text)
        has_ended_a_part = so_far.tally.parts > self.so_far.tally.parts
        return self._replace(
            state=self.state.followed_by(word),
            so_far=so_far,
            steps=steps,
            whole_steps=len(steps) - so_far.tally.in_part if has_ended_a_part else self.whole_steps,
            logprob=self.logprob + logprob,
        )


class Finished(NamedTuple):
    """What is left of a draft. Its state is not, since that can take megabytes."""

    kept: Kept
    so_far: TextSoFar
    copies: int
    stop: Stop | None
