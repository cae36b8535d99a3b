"""Continues a prime: word by word for a batch of rows, or by beam search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from word_rnn.errors import WordRnnError
from word_rnn.runtime.beam import Hypothesis, beam_search
from word_rnn.runtime.drawing import draw
from word_rnn.runtime.network import Network, log_softmax
from word_rnn.runtime.sample_settings import SampleSettings
from word_rnn.store.checkpoint import Model
from word_rnn.text.decoding import tidy
from word_rnn.text.vocabulary import LINE_END

MAX_LINE_TOKENS = 1000  # with --lines, a model that never ends a line is made to
_LOGITS_AT_ONCE = 8_000_000


@dataclass(frozen=True)
class Sample:
    text: str  # the prime, then its continuation
    logprob: float  # of the continuation, at temperature 1
    copied: int | None = None  # the longest run of tokens that is also in the corpus, if one was given


def context_tokens(model: Model, text: str) -> list[str]:
    """A space at the end belongs to the next word, except where spaces are tokens like any other."""
    return model.tokenizer.split(text if model.tokenizer.name == "chars" else tidy(text).rstrip(" "))


def read_context(model: Model, network: Network, tokens: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The features [1, width] and the state after a line start and these tokens."""
    state = network.zero_state(1)
    ids = model.vocabulary.encode([LINE_END, *tokens] if model.vocabulary.is_open else tokens)
    if not len(ids):  # the original's models know no line start, so nothing at all has been read
        return np.zeros((1, model.architecture.feature_size), np.float32), state
    features, state = network.advance(ids, state)
    return features[-1:], state


class Generator:
    def __init__(self, model: Model, network: Network, settings: SampleSettings) -> None:
        self._model, self._network, self._settings = model, network, settings
        self._vocabulary = model.vocabulary
        self._random = np.random.default_rng(settings.seed)
        if settings.lines and not self._vocabulary.is_open:
            raise WordRnnError("This model has the original's tokens, which have no line ends. Use -n, not --lines.")
        self.prime = tidy(settings.prime)
        self.prime_tokens = context_tokens(model, self.prime)
        if not self.prime_tokens:  # the original's models then start from a random word, as they did there
            self.prime = "" if self._vocabulary.is_open else str(self._random.choice(self._vocabulary.words))
            self.prime_tokens = [self.prime] if self.prime else []
        self._prime_ids: list[int] = self._vocabulary.encode(self.prime_tokens).tolist()
        self._features, self._state = read_context(model, network, self.prime_tokens)

    @property
    def is_random(self) -> bool:
        return self._settings.pick == 1 and self._settings.sample != 0 and self._settings.temperature > 0

    def continuations(self, count: int) -> list[Hypothesis]:
        if self._settings.pick == 2:
            return self._search(count)
        results: list[Hypothesis] = []
        rows_at_once = max(1, _LOGITS_AT_ONCE // len(self._vocabulary))
        while len(results) < count:
            *_, (rows, logprobs) = self._grow(min(rows_at_once, count - len(results)))
            results += map(Hypothesis, rows, logprobs.tolist())
        return results

    def stream(self) -> Iterator[str]:
        """One sample in pieces, as it is made."""
        if self._settings.pick == 2:
            yield self.text(self._search(1)[0].ids)
            return
        for (ids,), _ in self._grow(1):
            yield self.text(ids)[len(self.prime) :] if len(ids) == 1 else self._spell(ids[-2:]) if ids else self.prime

    def text(self, ids: list[int]) -> str:
        previous = self.prime_tokens[-1] if self.prime_tokens else LINE_END
        continuation = self._model.tokenizer.join(self.tokens(ids), previous)
        typed_space = self.prime.endswith(" ") and not previous.endswith(" ")
        return self.prime + (continuation.removeprefix(" ") if typed_space else continuation)

    def tokens(self, ids: list[int]) -> list[str]:
        return [self._vocabulary.words[index] for index in ids]

    def _spell(self, pair: list[int]) -> str:
        return self._model.tokenizer.spell(*self.tokens(pair))

    def _grow(self, count: int) -> Iterator[tuple[list[list[int]], np.ndarray]]:
        """Yields the same growing rows and their log probabilities: before the first word and after each."""
        settings, rows, totals = self._settings, [list[int]() for _ in range(count)], np.zeros(count)
        yield rows, totals
        features, state = self._features.repeat(count, 0), self._state.repeat(count, 2)
        live = np.arange(count if settings.lines or settings.n else 0)
        last = np.full(count, self._prime_ids[-1] if self._prime_ids else self._vocabulary.line_end_id)
        while len(live):
            logprobs = log_softmax(self._network.logits(features))
            self._forbid(logprobs, [rows[row] for row in live])
            if self.is_random:
                chosen = draw(logprobs, settings.temperature, settings.top_k, settings.top_p, self._random)
                if settings.sample == 2:
                    chosen = np.where(last == self._vocabulary.line_end_id, chosen, logprobs.argmax(1))
            else:
                chosen = logprobs.argmax(1)
            totals[live] += logprobs[np.arange(len(live)), chosen]
            for row, word in zip(live, chosen.tolist(), strict=True):
                rows[row].append(word)
            yield rows, totals
            going_on = np.array([not self._is_done(rows[row], settings.n) for row in live])
            live, last = live[going_on], chosen[going_on]
            if len(live):
                features, state = self._network.advance(last, state[:, :, going_on])

    def _search(self, count: int) -> list[Hypothesis]:
        settings, state = self._settings, self._state
        length = settings.n - len(self._prime_ids)
        if length <= 0 and not settings.lines:
            return [Hypothesis([], 0.0)] * count

        def allowed(features: np.ndarray, rows: list[list[int]]) -> np.ndarray:
            logprobs = log_softmax(self._network.logits(features))
            self._forbid(logprobs, rows)
            return logprobs

        def extend(rows: list[list[int]], parents: np.ndarray) -> np.ndarray:
            nonlocal state
            features, state = self._network.advance(np.array([row[-1] for row in rows]), state[:, :, parents])
            return allowed(features, rows)

        first, width = allowed(self._features, [[]]), max(settings.width, count)
        found = beam_search(Hypothesis([], 0.0), first, extend, lambda ids: self._is_done(ids, length), width)
        return sorted(found, key=lambda hypothesis: -hypothesis.logprob)[:count]

    def _is_done(self, ids: list[int], length: int) -> bool:
        line_end, lines = self._vocabulary.line_end_id, self._settings.lines
        return ids[-1] == line_end and ids.count(line_end) == lines if lines else len(ids) >= length

    def _forbid(self, logprobs: np.ndarray, rows: list[list[int]]) -> None:
        """Sets the log probability of each word that may not come next to minus infinity."""
        settings, line_end = self._settings, self._vocabulary.line_end_id
        if self._vocabulary.is_open:
            logprobs[:, self._vocabulary.unknown_id] = -np.inf
        for row, ids in zip(logprobs, rows, strict=True):
            if settings.lines and len(ids) >= MAX_LINE_TOKENS and line_end not in ids[-MAX_LINE_TOKENS:]:
                row[np.arange(len(row)) != line_end] = -np.inf
            elif settings.no_repeat_ngram:
                repeats = _would_repeat(self._prime_ids + ids, settings.no_repeat_ngram)
                if np.isfinite(row).sum() > np.isfinite(row[repeats]).sum():  # else nothing would be left to say
                    row[repeats] = -np.inf


def _would_repeat(ids: list[int], length: int) -> np.ndarray:
    """The words that would end a run of `length` tokens that is already there."""
    if len(ids) < length:
        return np.zeros(0, int)
    runs = np.lib.stride_tricks.sliding_window_view(np.array(ids), length)
    words = np.unique(runs[(runs[:, :-1] == ids[len(ids) - length + 1 :]).all(1), -1])
    return words[words >= 0]
