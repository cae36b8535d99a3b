"""Reads a text that is only a part of a longer one, so that the spacing of the marks at its ends is still open."""

from itertools import product

import numpy as np

from word_rnn.model import Model
from word_rnn.predictors.batching import state_after
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.predictor import PredictorState, Rows
from word_rnn.tokens.words import GLUE

# What may stand on either side of a text: nothing, or some word with or without a space.
_BEFORE = ("", "a ")
_AFTER = ("", "a", " a")


def read_context(
    predictor: Mixture, text: str, opening: np.ndarray | None = None, any_case: bool = False
) -> tuple[list[str], PredictorState]:
    """The tokens of a text that will go on, and the state after them.

    A mark has a token for each spacing, and some of the last one's is not yet written: after `"` may come a space, as
    when it closes a quotation, or none. So it gets its likeliest spacing.
    """
    model = predictor.model
    vocabulary = model.vocabulary
    tokens = model.reader.context_tokens(text)
    if any_case:
        tokens = [vocabulary.in_known_case(token) for token in tokens]
    afters = ("a",) if text.endswith(" ") else _AFTER
    choices = [reading[-1] for reading in _read_between(model, ("",), text, afters, len(tokens)) if reading]
    choices = [token for token in choices if token in vocabulary.ids]
    if set(choices) <= set(tokens[-1:]):
        return tokens, state_after(predictor, vocabulary.encode(tokens), opening)

    state = state_after(predictor, vocabulary.encode(tokens[:-1]), opening)
    logprobs = predictor.logprobs(state)[0]
    last = max(choices, key=lambda token: logprobs[vocabulary.ids[token]])
    return [*tokens[:-1], last], predictor.advance(state, Rows([vocabulary.encode([last])]))


def readings_of(model: Model, text: str, tokens: list[str]) -> list[list[str]]:
    """All that a text with these tokens can be inside another: a sign at either end may be spaced in any way."""
    sign = text.strip(" ")
    spaced = [before + sign + after for before, after in product(("", " "), ("", " ", GLUE))]
    if sign and (known := [token for token in spaced if token in model.vocabulary.ids]):
        return [[token] for token in known]
    readings = [tokens, *_read_between(model, _BEFORE, sign, _AFTER, len(tokens))]
    by_ids = {model.vocabulary.encode(reading).tobytes(): reading for reading in reversed(readings)}
    return list(by_ids.values())


def _read_between(
    model: Model, befores: tuple[str, ...], text: str, afters: tuple[str, ...], length: int
) -> list[list[str]]:
    """The text's `length` tokens in each of these surroundings, but for those that it would merge with."""
    readings = []
    for before, after in product(befores, afters):
        tokens = model.reader.tokens(before + text + after)
        start = 1 if before else 0
        stop = len(tokens) - 1 if after else len(tokens)
        if stop - start == length:
            readings.append(tokens[start:stop])
    return readings
