"""`eval --cache`: the continuous cache of Grave et al. 2017. A word that followed a similar place becomes likelier.

It is the first vote of `predictors/recent.py` with no fading, and works with any model, a bare network too.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from word_rnn.data.holding_out import MAX_DEFAULT_HELD_OUT
from word_rnn.data.rereading import reread
from word_rnn.messages import note
from word_rnn.model import Model
from word_rnn.predictors.batching import score_stream
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.predictor import Rows, Scores
from word_rnn.predictors.recent import Recent
from word_rnn.store.record import Record
from word_rnn.tokens.vocabulary import NO_ID

_SHARPNESSES = (4.0, 6.0, 8.0, 10.0, 12.0, 15.0, 20.0, 30.0)
_WEIGHTS = np.linspace(0, 0.5, 51)


@dataclass(frozen=True)
class CacheSettings:
    sharpness: float = 12.0  # multiplies the cosine of two states
    weight: float = 0.1  # the cache's share of the probability


class NeuralCache:
    """Give it the stretches of one text, in order."""

    def __init__(self, model: Model) -> None:
        self._recent = Recent(model.architecture.feature_size, model.word_counts)
        self._state = self._recent.start()

    def logprobs(self, ids: np.ndarray, scores: Scores, settings: CacheSettings) -> np.ndarray:
        return _mix(scores.logprobs, self.probabilities(ids, scores, [settings.sharpness])[0], settings.weight)

    def probabilities(self, ids: np.ndarray, scores: Scores, sharpnesses: Sequence[float]) -> np.ndarray:
        """[sharpness, token]: what the cache alone gives each token."""
        rows = Rows([ids])
        cosines, words = self._recent.voters(self._state, rows, scores.features)  # [tokens, window]
        self._state = self._recent.advance(self._state, rows, scores.features)
        cosines[words == NO_ID] = -np.inf
        same_word = (words == ids[:, None]).astype(np.float32)
        result = np.tile(np.exp(scores.logprobs), (len(sharpnesses), 1))  # stands where the cache is empty
        for row, sharpness in zip(result, sharpnesses, strict=True):
            votes = np.exp(sharpness * cosines)
            total = votes.sum(1)
            np.divide(np.einsum("ij,ij->i", votes, same_word), total, out=row, where=total > 0)
        return result


def fit_cache(predictor: Mixture, validation: Iterable[str]) -> CacheSettings:
    cache = NeuralCache(predictor.model)
    totals = np.zeros((len(_WEIGHTS), len(_SHARPNESSES)))
    for _, ids, scores in score_stream(predictor, validation):
        totals += _mix(scores.logprobs, cache.probabilities(ids, scores, _SHARPNESSES), _WEIGHTS[:, None, None]).sum(-1)
    weight, sharpness = np.unravel_index(totals.argmax(), totals.shape)
    return CacheSettings(_SHARPNESSES[sharpness], round(float(_WEIGHTS[weight]), 2))


def fit_cache_on_its_own_text(predictor: Mixture, record: Record) -> CacheSettings:
    """On the validation text of the run that made the model."""
    model = predictor.model
    splits = reread(record.settings, model.rules, model.tokenizer, record.corpus)
    if splits is None or splits.valid is None:
        note("The run's validation text is not at hand, so the cache has default settings. --valid FILE fits them.")
        return CacheSettings()
    words = splits.valid.words_as_read_by(model.vocabulary)
    tokens = (words[index] for block in splits.valid.blocks() for index in block)
    return fit_cache(predictor, islice(tokens, MAX_DEFAULT_HELD_OUT))


def _mix(logprobs: np.ndarray, cached: np.ndarray, weight: float | np.ndarray) -> np.ndarray:
    return np.log((1 - weight) * np.exp(logprobs) + weight * cached)
