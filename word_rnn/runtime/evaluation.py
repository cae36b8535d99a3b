"""The perplexity of a text read as one stream."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from word_rnn.costs import perplexity
from word_rnn.errors import WordRnnError
from word_rnn.runtime.generation import read_context
from word_rnn.runtime.network import Network
from word_rnn.runtime.neural_cache import CacheSettings, NeuralCache, Stretch
from word_rnn.runtime.scoring import target_figures
from word_rnn.store.checkpoint import Model

_STRETCH_TOKENS = 512


@dataclass(frozen=True)
class Evaluation:
    tokens: int
    unknown: int
    perplexity: float
    perplexity_known: float | None  # leaving out the unknown tokens; None if all were unknown
    bits_per_token: float
    cache: CacheSettings | None = None


def read_stream(model: Model, network: Network, id_blocks: Iterable[np.ndarray]) -> Iterator[Stretch]:
    last_features, state = read_context(model, network, [])
    for block in id_blocks:
        for start in range(0, len(block), _STRETCH_TOKENS):
            targets = block[start : start + _STRETCH_TOKENS]
            after, state = network.advance(targets, state)
            before, last_features = np.concatenate([last_features, after[:-1]]), after[-1:]
            yield Stretch(before, targets, target_figures(network, before, targets)[:, 0])


def evaluate_stream(stretches: Iterable[Stretch], unknown_id: int, settings: CacheSettings | None) -> Evaluation:
    cache, tokens, unknown, cost, known_cost = NeuralCache(), 0, 0, 0.0, 0.0
    for stretch in stretches:
        logprobs = cache.mixed_logprobs(stretch, settings) if settings else stretch.logprobs
        known = stretch.targets != unknown_id
        tokens, unknown = tokens + len(known), unknown + int((~known).sum())
        cost, known_cost = cost - float(logprobs.sum()), known_cost - float(logprobs[known].sum())
    if not tokens:
        raise WordRnnError("The text is empty, so it has no perplexity.")
    perplexity_known = perplexity(known_cost / (tokens - unknown)) if tokens > unknown else None
    return Evaluation(
        tokens, unknown, perplexity(cost / tokens), perplexity_known, cost / tokens / math.log(2), settings
    )
