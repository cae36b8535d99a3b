"""The forms in which a model writes. Each is built when it is first needed, and then serves every request."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from word_rnn.model import WORD_COUNTS
from word_rnn.model_words import with_words
from word_rnn.predictors.mixture import Mixture
from word_rnn.sampling.punctuation import Punctuation
from word_rnn.sampling.secrets import KnownCodes
from word_rnn.sampling.settings import SampleSettings
from word_rnn.sources.lines import tidy

COMMON_WORDS = 10_000  # a vocabulary starts with its commonest


@dataclass(frozen=True)
class WritingModel:
    predictor: Mixture
    whole_ids: np.ndarray  # the whole model's id for each of its own

    @cached_property
    def punctuation(self) -> Punctuation:
        return Punctuation(self.predictor.model)


class WritingModels:
    def __init__(self, whole: Mixture) -> None:
        self.whole = whole
        self._model = whole.model
        self._all_ids = np.arange(len(whole.model.vocabulary))
        self.as_loaded = WritingModel(whole, self._all_ids)

    @cached_property
    def known_codes(self) -> KnownCodes:
        return KnownCodes(self._model)

    def in_its_own_style(self, settings: SampleSettings) -> WritingModel:
        """The network writes alone, unless the counts are asked for, or must help it to spell.

        The recent text would bring each word back until nothing else is said, and the counts would recite the
        training text.
        """
        if self.whole.counts and (self.whole.asked_mix == "counts" or self._model.tokenizer.name == "chars"):
            return self._with_counts
        if settings.is_steered or settings.ban:
            return self._network
        reader = self._model.reader
        prime = reader.context_tokens(reader.without_markup(tidy(settings.prime)))
        of_the_prime = [word for token in prime for word in self._model.vocabulary.spellings(token)]
        if self._is_on_shortlist[of_the_prime].all():
            return self._shortlisted
        return self._network_of(np.union1d(np.flatnonzero(self._is_on_shortlist), of_the_prime))

    @cached_property
    def _with_counts(self) -> WritingModel:
        return WritingModel(Mixture(self._model, "counts"), self._all_ids)

    @cached_property
    def _network(self) -> WritingModel:
        return WritingModel(Mixture(self._model, "network"), self._all_ids)

    @cached_property
    def _is_on_shortlist(self) -> np.ndarray:
        """The rare words of a fine-tuned model's earlier text would take most of its time, and are seldom said."""
        is_kept = ~self._model.is_word | (self._model.facts.get(WORD_COUNTS, 1) > 0)
        is_kept[:COMMON_WORDS] = True
        return is_kept

    @cached_property
    def _shortlisted(self) -> WritingModel:
        return self._network_of(np.flatnonzero(self._is_on_shortlist))

    def _network_of(self, ids: np.ndarray) -> WritingModel:
        if len(ids) == len(self._all_ids):
            return self._network
        return WritingModel(Mixture(with_words(self._model, ids), "network"), ids)
