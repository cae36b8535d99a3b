"""The perplexity of a text read as one stream, with or without a neural cache."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from word_rnn.costs import perplexity
from word_rnn.messages import WordRnnError
from word_rnn.predictors.batching import score_stream
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.strangers import Strangers, with_strangers
from word_rnn.predictors.unknown_words import SPELLED, unknown_logprobs
from word_rnn.scoring.neural_cache import CacheSettings, NeuralCache
from word_rnn.scoring.unknown_warning import UnknownTally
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


def evaluate_stream(predictor: Mixture, text: Iterable[str], cache: CacheSettings | None, rule: str) -> Evaluation:
    model = predictor.model
    memory = NeuralCache(model)
    unknown_words = UnknownTally(model.vocabulary)
    tokens = known_tokens = characters = 0
    cost = known_cost = spelling_cost = 0.0
    previous = LINE_END
    strangers: Strangers = {}
    for stretch, ids, scores in score_stream(predictor, text):
        logprobs = memory.logprobs(ids, scores, cache) if cache else scores.logprobs
        known = logprobs[ids != model.vocabulary.unknown_id]
        tokens += len(ids)
        known_tokens += len(known)
        cost -= float(logprobs.sum())
        known_cost -= float(known.sum())
        spelling_cost -= float(unknown_logprobs(predictor, stretch, SPELLED, strangers).sum())
        strangers = with_strangers(strangers, stretch, model.vocabulary)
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
