"""A model's predictor together with its way from text to ids: all that generation and scoring are given."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from more_itertools import chunked

from word_rnn.model import WORD_COUNTS, Model
from word_rnn.predictors.mixture import MIXES, Mixture, available_mix
from word_rnn.predictors.predictor import PredictorState, Rows, Scores, join, select
from word_rnn.predictors.recent import REMEMBERED
from word_rnn.predictors.spelling import Spelling
from word_rnn.sources.decoding import tidy
from word_rnn.tokens.reader import Reader
from word_rnn.tokens.tokenizers import is_word, surface
from word_rnn.tokens.words import GLUE

# These bound the memory of one call to the predictor.
LOGITS_AT_ONCE = 8_000_000
REMEMBERED_AT_ONCE = 64_000
ROWS_AT_ONCE = 512
TOKENS_AT_ONCE = 4096
VOTES_AT_ONCE = 1_000_000
STREAM_TOKENS_AT_ONCE = 512
# What may stand on either side of a text: nothing, or some word with or without a space.
_BEFORE = ("", "a ")
_AFTER = ("", "a", " a")


class TextPredictor:
    def __init__(self, model: Model, mix: str = "all") -> None:
        self.stored = model
        self.vocabulary = model.vocabulary
        self.tokenizer = model.tokenizer
        self._word_counts = model.facts.get(WORD_COUNTS, np.zeros(len(self.vocabulary)))
        self.reader = Reader(model.rules, model.tokenizer, model.vocabulary, self._word_counts)
        self.layout = "items" if model.rules.has_items else model.rules.layout
        self.sampling = model.sampling
        self.asked_mix = mix
        self.mix = available_mix(model, mix)
        self.predictor = Mixture(model, self.mix)
        self.counts = self.predictor.counts

    @cached_property
    def frequencies(self) -> np.ndarray:
        counts = self._word_counts + 1
        return counts / counts.sum()

    @cached_property
    def is_word(self) -> np.ndarray:
        return np.array([token.isalnum() or is_word(token) for token in self.vocabulary.words])

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling([surface(word) for word in self.vocabulary.words])

    @cached_property
    def white_space(self) -> dict[str, str]:
        """The tokens that cannot be seen, by the names that they are shown with, such as <eos>."""
        return {surface(token): token for token in self.vocabulary.words if token.isspace()}

    def remembered(self, tokens: int) -> int:
        """How many words a row keeps for the recent text's votes, once it has read so many."""
        return min(tokens, REMEMBERED) if "recent" in MIXES[self.mix] else 0

    def rows_at_once(self, tokens: int) -> int:
        return max(
            1, min(LOGITS_AT_ONCE // len(self.vocabulary), REMEMBERED_AT_ONCE // max(1, self.remembered(tokens)))
        )

    def context_tokens(self, text: str) -> list[str]:
        """A space at the end belongs to the next word, except where spaces are tokens like any other."""
        return self.reader.tokens(text if self.tokenizer.name == "chars" else tidy(text).rstrip(" "))

    def unknown_words(self, tokens: list[str]) -> list[str]:
        """Those that are not in the vocabulary, each once."""
        return list(dict.fromkeys(surface(token) for token in tokens if token not in self.vocabulary.ids))

    def state_after(self, ids: np.ndarray, opening: list[Any] | None = None) -> PredictorState:
        """One row that has read a line start and these ids. `opening` is the network's layers before that."""
        state = self.predictor.start(None if opening is None else np.array(opening, np.float32))
        for start in range(0, len(ids), STREAM_TOKENS_AT_ONCE):
            state = self.predictor.advance(state, Rows([ids[start : start + STREAM_TOKENS_AT_ONCE]]))
        return state

    def score_stream(self, tokens: Iterable[str]) -> Iterator[tuple[list[str], np.ndarray, Scores]]:
        """The tokens of one running text, their ids and their scores, stretch by stretch."""
        state = self.predictor.start()
        for stretch in chunked(tokens, STREAM_TOKENS_AT_ONCE):
            ids = self.vocabulary.encode(stretch)
            scores, state = self.predictor.score(state, Rows([ids]))
            yield stretch, ids, scores

    def score_each(
        self, context: PredictorState, sequences: list[np.ndarray], with_entropy: bool = False, read_before: int = 0
    ) -> list[np.ndarray]:
        """For each sequence [tokens, 2]: log probability and entropy. Each continues the one row of `context`."""
        ended = self.go_on([context] * len(sequences), sequences, with_entropy, read_before)
        found = {index: figures for index, figures, _ in ended}
        return [found[index] for index in range(len(sequences))]

    def go_on(
        self, states: list[PredictorState], sequences: list[np.ndarray], with_entropy: bool, read_before: int = 0
    ) -> Iterator[tuple[int, np.ndarray, PredictorState]]:
        """Scores each sequence after its own state, side by side. As one ends: its index, figures and last state."""
        longest_first = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))
        while longest_first:
            longest = read_before + len(sequences[longest_first[0]])
            group = longest_first[: min(ROWS_AT_ONCE, self.rows_at_once(longest))]
            del longest_first[: len(group)]
            tokens_at_once = min(TOKENS_AT_ONCE, VOTES_AT_ONCE // max(1, self.remembered(longest)))
            if with_entropy:
                tokens_at_once = min(tokens_at_once, LOGITS_AT_ONCE // len(self.vocabulary))
            figures = {index: np.zeros((len(sequences[index]), 2)) for index in group}
            state = join([states[index] for index in group])
            done = 0
            while group:
                if len(sequences[group[-1]]) <= done:  # the last row is the shortest, and it has ended
                    index = group.pop()
                    yield index, figures[index], select(state, [len(group)])
                    continue
                window = slice(done, done + max(1, tokens_at_once // len(group)))
                rows = Rows([sequences[index][window] for index in group])
                scores, state = self.predictor.score(select(state, slice(len(group))), rows, with_entropy)
                by_row = np.split(np.stack([scores.logprobs, scores.entropies], 1), rows.firsts[1:])
                for index, found in zip(group, by_row, strict=True):
                    figures[index][window] = found
                done = window.stop


def read_context(
    model: TextPredictor, text: str, opening: list[Any] | None = None, any_case: bool = False
) -> tuple[list[str], PredictorState]:
    """The tokens of a text that will go on, and the state after them.

    A mark has a token for each spacing, and some of the last one's is not yet written: after `"` may come a space, as
    when it closes a quotation, or none. So it gets its likeliest spacing.
    """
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
