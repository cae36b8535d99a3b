"""Notices when a model's writing is a copy of its training text."""

import math
from dataclasses import dataclass

import numpy as np

from word_rnn.predictors.counts import ORDER
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.draft import Step
from word_rnn.sampling.secrets import Secrets
from word_rnn.tokens.words import UNSPACED_LETTER

COPIED_WORDS = 6
STRETCH = 24  # tokens, about a sentence; a long text has many stock phrases, and is no copy for that
# A network is seldom this sure of so many words together, unless it has them by heart.
RECITED_WORDS = 4
RECITED_PROBABILITY = 0.02


@dataclass(frozen=True)
class Novelty:
    model: TextPredictor
    own_ids: np.ndarray  # the model's id for each of the writer's, who may have a shortlist
    secrets: Secrets

    def is_copy(self, steps: list[Step]) -> bool:
        """A secret is one. Else the counts can tell; a model without them shows it by how sure it is."""
        if self.secrets.are_in("".join(step.text for step in steps)):
            return True
        return self.has_counted_phrases([step.word for step in steps]) if self.model.counts else self._is_recited(steps)

    def has_counted_phrases(self, words: list[int]) -> bool:
        """Whether many words of a stretch, or all, stand in phrases of the text. A speaker's name is too short."""
        model = self.model
        if not model.counts or len(words) < ORDER:
            return False
        ids = self.own_ids[words]
        is_in_a_phrase = np.convolve(model.counts.has_phrases(ids), np.ones(ORDER)) > 0
        is_word = model.is_word[ids]
        most_copied = np.convolve(self._sizes(ids) * (is_word & is_in_a_phrase), np.ones(STRETCH)).max()
        is_all_copied = is_in_a_phrase[is_word].all() and is_word.sum() >= ORDER - 1
        return bool(most_copied >= COPIED_WORDS or is_all_copied)

    def is_ever_doubled(self, word: int) -> bool:
        return bool(self.model.counts and self.model.counts.is_doubled[self.own_ids[word]])

    def _is_recited(self, steps: list[Step]) -> bool:
        words = [step for step in steps if self.model.is_word[self.own_ids[step.word]]]
        sizes = self._sizes(self.own_ids[[step.word for step in words]])
        if sizes.sum() < RECITED_WORDS:
            return False
        tokens = round(RECITED_WORDS / sizes.mean())
        together = np.convolve([step.logprob for step in words], np.ones(tokens), "valid")
        return bool(together.max() > math.log(RECITED_PROBABILITY))

    def _sizes(self, ids: np.ndarray) -> np.ndarray:
        """In words. A Chinese word has about two tokens."""
        return np.array([0.5 if UNSPACED_LETTER.match(self.model.vocabulary.words[word]) else 1 for word in ids])
