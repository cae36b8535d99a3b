"""What a word costs that the model does not know."""

import math
from collections.abc import Sequence

import numpy as np

from word_rnn.model import Model
from word_rnn.predictors.mixture import Mixture
from word_rnn.tokens.tokenizers import surface
from word_rnn.tokens.vocabulary import UNKNOWN
from word_rnn.use_settings import check

SPELLED = "spelled"  # the probability of all unknown words, times that of this one's letters
POOLED = "pooled"  # the probability of all unknown words together
EQUAL_SHARE = "equal share"  # how a model that does not spell ranks texts, or else gibberish would win
_EQUAL_SHARE_LOGPROB = -math.log(10_000_000)


def unknown_rule(model: Model, given: str | None, if_bare: str) -> str:
    """The rule that was asked for, or else the model's default."""
    check(unknown=given)
    return given or (if_bare if model.is_bare else SPELLED)


def unknown_logprobs(predictor: Mixture, tokens: Sequence[str], rule: str) -> np.ndarray:
    """[tokens]: what each adds to the log probability of its id, which for a known word is nothing."""
    added = np.zeros(len(tokens))
    lexicon = predictor.lexicon
    for position, token in enumerate(tokens if rule != POOLED else []):
        if token not in predictor.model.vocabulary.ids and token != UNKNOWN:
            added[position] = lexicon.spelling.logprob(surface(token)) if rule == SPELLED else _EQUAL_SHARE_LOGPROB
    return added
