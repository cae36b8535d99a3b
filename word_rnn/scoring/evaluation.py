"""The perplexity of a text read as one stream, with or without a neural cache."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from word_rnn.costs import perplexity
from word_rnn.messages import WordRnnError
from word_rnn.predictors.predictor import Scores
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.scoring.unknown import SPELLED, UnknownTally, unknown_logprobs
from word_rnn.tokens.vocabulary import LINE_END, NO_ID

CACHE_SIZE = 2000
_SHARPNESSES = (4.0, 6.0, 8.0, 10.0, 12.0, 15.0, 20.0, 30.0)
_WEIGHTS = np.linspace(0, 0.5, 51)


@dataclass(frozen=True)
class CacheSettings:
    sharpness: float = 12.0  # multiplies the cosine of two states
    weight: float = 0.1  # the cache's share of the probability


@dataclass(frozen=True)
class Evaluation:
    tokens: int
    unknown: int
    perplexity: float
    perplexity_known: float | None  # leaving out the unknown tokens; None if all were unknown
    bits_per_token: float
    bits_per_character: float  # with unknown words spelled, so that it does not favour a small vocabulary
    cache: CacheSettings | None = None


def evaluate_stream(model: TextPredictor, text: Iterable[str], cache: CacheSettings | None, rule: str) -> Evaluation:
    memory = NeuralCache()
    unknown_words = UnknownTally(model.vocabulary)
    tokens = known_tokens = characters = 0
    cost = known_cost = spelling_cost = 0.0
    previous = LINE_END
    for stretch, ids, scores in model.score_stream(text):
        logprobs = scores.logprobs
        if cache:
            logprobs = _mix(logprobs, memory.probabilities(ids, scores, [cache.sharpness])[0], cache.weight)
        known = logprobs[ids != model.vocabulary.unknown_id]
        tokens += len(ids)
        known_tokens += len(known)
        cost -= float(logprobs.sum())
        known_cost -= float(known.sum())
        spelling_cost -= float(unknown_logprobs(model, stretch, SPELLED).sum())
        characters += len(model.reader.join(stretch, previous))
        unknown_words.add(stretch)
        previous = stretch[-1]
    if not tokens:
        raise WordRnnError("The text is empty, so it has no perplexity.")
    unknown_words.warn_if_many()

    spelled_cost = cost + spelling_cost
    cost_per_token = (spelled_cost if rule == SPELLED else cost) / tokens
    return Evaluation(
        tokens=tokens,
        unknown=tokens - known_tokens,
        perplexity=perplexity(cost_per_token),
        perplexity_known=perplexity(known_cost / known_tokens) if known_tokens else None,
        bits_per_token=cost_per_token / math.log(2),
        bits_per_character=spelled_cost / characters / math.log(2),
        cache=cache,
    )


class NeuralCache:
    """The continuous cache of Grave et al. 2017: words that followed a similar recent state become likelier."""

    def __init__(self) -> None:
        self._earlier: tuple[np.ndarray, np.ndarray] | None = None

    def probabilities(self, ids: np.ndarray, scores: Scores, sharpnesses: Sequence[float]) -> np.ndarray:
        """[sharpness, token]: what the cache gives each target. Then it remembers the stretch."""
        queries = scores.features / (np.linalg.norm(scores.features, axis=1, keepdims=True) + 1e-12)
        keys, words = self._earlier or (queries[:0], ids[:0])
        keys = np.concatenate([keys, queries])
        words = np.concatenate([words, ids])
        age = np.arange(len(keys) - len(queries), len(keys))[:, None] - np.arange(len(keys))
        has_a_vote = (age > 0) & (age <= CACHE_SIZE) & (words != NO_ID)
        cosines = np.where(has_a_vote, queries @ keys.T, np.float32(-np.inf))
        same_word = (ids[:, None] == words).astype(np.float32)
        result = np.tile(np.exp(scores.logprobs), (len(sharpnesses), 1))  # stands where the cache is empty
        for row, sharpness in zip(result, sharpnesses, strict=True):
            weights = np.exp(sharpness * cosines)
            total = weights.sum(1)
            np.divide(np.einsum("ij,ij->i", weights, same_word), total, out=row, where=total > 0)
        self._earlier = keys[-CACHE_SIZE:], words[-CACHE_SIZE:]
        return result


def fit_cache(model: TextPredictor, validation: Iterable[str]) -> CacheSettings:
    cache = NeuralCache()
    totals = np.zeros((len(_WEIGHTS), len(_SHARPNESSES)))
    for _, ids, scores in model.score_stream(validation):
        totals += _mix(scores.logprobs, cache.probabilities(ids, scores, _SHARPNESSES), _WEIGHTS[:, None, None]).sum(-1)
    weight, sharpness = np.unravel_index(totals.argmax(), totals.shape)
    return CacheSettings(_SHARPNESSES[sharpness], round(float(_WEIGHTS[weight]), 2))


def _mix(logprobs: np.ndarray, cached: np.ndarray, weight: float | np.ndarray) -> np.ndarray:
    return np.log((1 - weight) * np.exp(logprobs) + weight * cached)
