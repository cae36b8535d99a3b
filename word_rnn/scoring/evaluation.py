"""The perplexity of a text read as one stream."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from word_rnn.architecture import perplexity
from word_rnn.errors import WordRnnError
from word_rnn.predictors.neural_cache import CacheSettings, NeuralCache
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.scoring.unknown import SPELLED, UnknownTally, unknown_logprobs
from word_rnn.tokens.vocabulary import LINE_END


@dataclass(frozen=True)
class Evaluation:
    tokens: int
    unknown: int
    perplexity: float
    perplexity_known: float | None  # leaving out the unknown tokens; None if all were unknown
    bits_per_token: float
    bits_per_character: float  # with unknown words spelled, so that it does not favour a small vocabulary
    cache: CacheSettings | None = None


def evaluate_stream(
    model: TextPredictor, token_blocks: Iterable[list[str]], cache: CacheSettings | None, unknown_rule: str
) -> Evaluation:
    text = _Text(model)
    memory = NeuralCache()
    tokens = known_tokens = 0
    cost = known_cost = 0.0
    for ids, scores in model.score_stream(text.read(token_blocks)):
        logprobs = memory.mixed_logprobs(ids, scores, cache) if cache else scores.logprobs
        known = logprobs[ids != model.vocabulary.unknown_id]
        tokens += len(ids)
        known_tokens += len(known)
        cost -= float(logprobs.sum())
        known_cost -= float(known.sum())
    if not tokens:
        raise WordRnnError("The text is empty, so it has no perplexity.")
    text.unknown_words.warn_if_many()

    spelled_cost = cost + text.spelling_cost
    cost_per_token = (spelled_cost if unknown_rule == SPELLED else cost) / tokens
    return Evaluation(
        tokens=tokens,
        unknown=tokens - known_tokens,
        perplexity=perplexity(cost_per_token),
        perplexity_known=perplexity(known_cost / known_tokens) if known_tokens else None,
        bits_per_token=cost_per_token / math.log(2),
        bits_per_character=spelled_cost / text.characters / math.log(2),
        cache=cache,
    )


class _Text:
    """Turns tokens into ids, and keeps count of what the ids no longer show."""

    def __init__(self, model: TextPredictor) -> None:
        self._model = model
        self.characters = 0
        self.spelling_cost = 0.0
        self.unknown_words = UnknownTally(model.vocabulary)

    def read(self, token_blocks: Iterable[list[str]]) -> Iterator[np.ndarray]:
        previous = LINE_END
        for tokens in filter(None, token_blocks):
            self.characters += len(self._model.reader.join(tokens, previous))
            self.spelling_cost -= float(unknown_logprobs(self._model, tokens, SPELLED).sum())
            self.unknown_words.add(tokens)
            previous = tokens[-1]
            yield self._model.vocabulary.encode(tokens)
