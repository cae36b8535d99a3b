"""A sign has a token for each spacing, and where a text is cut, some of that spacing is not yet written.

After `He said:` the candidate `"` may have a space before it or not. In the context `"`, the quote may be the one
that closes, with a space after it, or the one that opens, with none.
"""

from itertools import product
from typing import Any

from word_rnn.predictors.predictor import PredictorState, Rows
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.tokens.words import GLUE

# What may stand on either side of a text: nothing, or some word with or without a space.
_BEFORE = ("", "a ")
_AFTER = ("", "a", " a")


def read_context(
    model: TextPredictor, text: str, opening: list[Any] | None = None, any_case: bool = False
) -> tuple[list[str], PredictorState]:
    """The tokens of a text that will go on, and the state after them. A last sign gets its likeliest spacing."""
    tokens = model.context_tokens(text)
    if any_case:
        tokens = [model.vocabulary.in_known_case(token) for token in tokens]
    afters = ("a",) if text.endswith(" ") else _AFTER
    choices = [reading[-1] for reading in _read_between(model, ("",), text, afters, len(tokens)) if reading]
    choices = [token for token in choices if token in model.vocabulary.ids]
    if set(choices) <= set(tokens[-1:]):
        return tokens, model.state_after(model.vocabulary.encode(tokens), opening)

    state = model.state_after(model.vocabulary.encode(tokens[:-1]), opening)
    logprobs = model.predictor.logprobs(state)[0]
    last = max(choices, key=lambda token: logprobs[model.vocabulary.ids[token]])
    return [*tokens[:-1], last], model.predictor.advance(state, Rows([model.vocabulary.encode([last])]))


def readings_of(model: TextPredictor, text: str, tokens: list[str]) -> list[list[str]]:
    """All that a text with these tokens can be inside another: a sign at either end may be spaced in any way."""
    sign = text.strip(" ")
    spaced = [before + sign + after for before, after in product(("", " "), ("", " ", GLUE))]
    if sign and (known := [token for token in spaced if token in model.vocabulary.ids]):
        return [[token] for token in known]
    readings = [tokens, *_read_between(model, _BEFORE, sign, _AFTER, len(tokens))]
    by_ids = {model.vocabulary.encode(reading).tobytes(): reading for reading in reversed(readings)}
    return list(by_ids.values())


def _read_between(
    model: TextPredictor, befores: tuple[str, ...], text: str, afters: tuple[str, ...], length: int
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
