"""Notices, by a model's counts, when its writing is a copy of the training text."""

from dataclasses import dataclass

import numpy as np

from word_rnn.predictors.counts import ORDER
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.tokens.words import UNSPACED_LETTER

COPIED_WORDS = 6
STRETCH = 24  # tokens, about a sentence; a long text has many stock phrases, and is no copy for that


@dataclass(frozen=True)
class Novelty:
    """Without counts, it notices nothing."""

    model: TextPredictor
    own_ids: np.ndarray  # the model's id for each of the writer's, who may have a shortlist

    def is_copy(self, words: list[int]) -> bool:
        """Whether many words of a stretch, or all, stand in phrases of the text. A speaker's name is too short."""
        model = self.model
        if not model.counts or len(words) < ORDER:
            return False
        ids = self.own_ids[words]
        is_in_a_phrase = np.convolve(model.counts.has_phrases(ids), np.ones(ORDER)) > 0
        is_word = model.is_word[ids]
        # A Chinese word has about two tokens.
        sizes = np.array([0.5 if UNSPACED_LETTER.match(model.vocabulary.words[word]) else 1 for word in ids])
        most_copied = np.convolve(sizes * (is_word & is_in_a_phrase), np.ones(STRETCH)).max()
        is_all_copied = is_in_a_phrase[is_word].all() and is_word.sum() >= ORDER - 1
        return bool(most_copied >= COPIED_WORDS or is_all_copied)

    def is_ever_doubled(self, word: int) -> bool:
        return bool(self.model.counts and self.model.counts.is_doubled[self.own_ids[word]])
