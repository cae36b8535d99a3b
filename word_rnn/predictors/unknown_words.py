"""What a word costs that the model does not know."""

import math
from collections.abc import Sequence

import numpy as np

from word_rnn.model import Model
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.strangers import Strangers, with_strangers
from word_rnn.tokens.tokenizers import surface
from word_rnn.tokens.vocabulary import UNKNOWN
from word_rnn.use_settings import check

SPELLED = "spelled"  # the probability of all unknown words, times that of this one's letters or of its coming again
POOLED = "pooled"  # the probability of all unknown words together
EQUAL_SHARE = "equal share"  # how a model that does not spell ranks texts, or else gibberish would win
_EQUAL_SHARE_LOGPROB = -math.log(10_000_000)
SHARES_OF_NEW_WORDS = 50  # so after this many unknown words, the next is as likely to be one of them as a new one


def unknown_rule(model: Model, given: str | None, if_bare: str) -> str:
    """The rule that was asked for, or else the model's default."""
    check(unknown=given)
    return given or (if_bare if model.is_bare else SPELLED)


def unknown_logprobs(predictor: Mixture, tokens: Sequence[str], rule: str, strangers: Strangers) -> np.ndarray:
    """[tokens]: what each adds to the log probability of its id, which for a known word is nothing.

    `strangers` are those of the text before these tokens.
    """
    added = np.zeros(len(tokens))
    vocabulary = predictor.model.vocabulary
    for position, token in enumerate(tokens if rule != POOLED else []):
        if token not in vocabulary.ids and token != UNKNOWN:
            added[position] = _spelled(predictor, token, strangers) if rule == SPELLED else _EQUAL_SHARE_LOGPROB
            strangers = with_strangers(strangers, [token], vocabulary)
    return added


def _spelled(predictor: Mixture, token: str, strangers: Strangers) -> float:
    """Each time that a stranger has come gives it one share. The other shares go to all spellings."""
    by_its_letters = predictor.lexicon.spelling.logprob(surface(token))
    if not predictor.model.expects_strangers:
        return by_its_letters
    log_shares = math.log(SHARES_OF_NEW_WORDS) + by_its_letters
    if token in strangers:
        log_shares = np.logaddexp(log_shares, math.log(strangers[token]))
    return log_shares - math.log(SHARES_OF_NEW_WORDS + sum(strangers.values()))
