"""Notices when a model's writing is a copy of its training text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from word_rnn.predictors.counts import ORDER
from word_rnn.predictors.mixture import Mixture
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
    whole: Mixture
    whole_ids: np.ndarray  # the whole model's id for each of the writer's, who may have a shortlist
    secrets: Secrets

    def is_copy(self, steps: Sequence[Step]) -> bool:
        """A secret is one. Else the counts can tell; a model without them shows it by how sure it is."""
        if self.secrets.are_in("".join(step.text for step in steps)):
            return True
        if self.whole.counts:
            return self.has_counted_phrases(np.array([step.word for step in steps]))
        return self._is_recited(steps)

    def has_counted_phrases(self, words: np.ndarray) -> bool:
        """Whether many words of a stretch, or all, stand in phrases of the text. A speaker's name is too short."""
        counts = self.whole.counts
        if not counts or len(words) < ORDER:
            return False
        ids = self.whole_ids[words]
        is_in_a_phrase = np.convolve(counts.has_phrases(ids), np.ones(ORDER)) > 0
        is_word = self.whole.model.is_word[ids]
        most_copied = np.convolve(self._sizes(ids) * (is_word & is_in_a_phrase), np.ones(STRETCH)).max()
        is_all_copied = is_in_a_phrase[is_word].all() and is_word.sum() >= ORDER - 1
        return bool(most_copied >= COPIED_WORDS or is_all_copied)

    def is_ever_doubled(self, word: int) -> bool:
        return bool(self.whole.counts and self.whole.counts.is_doubled[self.whole_ids[word]])

    def _is_recited(self, steps: Sequence[Step]) -> bool:
        words = [step for step in steps if self.whole.model.is_word[self.whole_ids[step.word]]]
        sizes = self._sizes(self.whole_ids[[step.word for step in words]])
        if sizes.sum() < RECITED_WORDS:
            return False
        tokens = round(RECITED_WORDS / sizes.mean())
        together = np.convolve([step.logprob for step in words], np.ones(tokens), "valid")
        return bool(together.max() > math.log(RECITED_PROBABILITY))

    def _sizes(self, ids: np.ndarray) -> np.ndarray:
        """In words. A Chinese word has about two tokens."""
        return np.array([0.5 if UNSPACED_LETTER.match(self.whole.model.vocabulary.words[word]) else 1 for word in ids])
