"""A model's state after some text, for decoders that go one word at a time."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from numbers import Integral

import numpy as np
from more_itertools import chunked

from word_rnn.messages import WordRnnError
from word_rnn.predictors.predictor import PredictorState, Rows, join, select
from word_rnn.predictors.text_predictor import TextPredictor, read_context
from word_rnn.scoring.unknown import POOLED, unknown_logprobs, unknown_rule
from word_rnn.tokens.tokenizers import label
from word_rnn.tokens.vocabulary import LINE_END, NO_ID, UNKNOWN
from word_rnn.use_settings import checked_text

STATES_TOGETHER = 64  # a state keeps its whole batch alive

Word = str | int  # an entry of the vocabulary or its id, or any other text


class State:
    """Get one from `LanguageModel.start`. Nothing changes it, so it can be continued in many ways."""

    def __init__(self, owner: "WordByWord", batch: PredictorState, logprobs: Callable[[], np.ndarray], row: int):
        self._owner = owner
        self._batch = batch
        self._logprobs = logprobs
        self._row = row

    def logprobs(self) -> np.ndarray:
        """The log probability of each entry of `model.vocabulary` as the next one."""
        return self._logprobs()[self._row].copy()

    def logprob(self, word: Word) -> float:
        """As `score` gives it. A word of several tokens gets the probability of them all, in turn."""
        model = self._owner._model
        tokens = self._owner._tokens_of(word)
        ids = model.vocabulary.encode(tokens)
        if len(ids) == 1 and ids[0] != NO_ID:
            logprob = self._logprobs()[self._row, ids[0]]
        else:
            logprob = model.score_each(self._alone(), [ids])[0][:, 0].sum()
        return float(logprob) + float(unknown_logprobs(model, tokens, unknown_rule(model, None, POOLED)).sum())

    def after(self, word: Word) -> "State":
        return self._owner.advance([self], [word])[0]

    def _alone(self) -> PredictorState:
        return select(self._batch, [self._row])


class WordByWord:
    """The methods of a `LanguageModel` that go one word at a time."""

    _model: TextPredictor

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        """The tokens, by id. The line end is <eos>; a mark shows a space beside it as ▁, and the lack of one as ⁀."""
        return tuple(map(label, self._model.vocabulary.words))

    def encode(self, text: str) -> list[int]:
        """The ids of a text, with no line end added."""
        return self._model.vocabulary.encode(self._model.reader.tokens(checked_text(text, "The text"))).tolist()

    def decode(self, ids: Iterable[int]) -> str:
        return self._model.reader.join([self._token_of(index) for index in ids])

    def start(self, context: str = "") -> State:
        """The state after a line start and the context."""
        _, state = read_context(self._model, checked_text(context, "The context"))
        return self._states_in(state, rows=1)[0]

    def advance(self, states: Iterable[State], words: Iterable[Word]) -> list[State]:
        """Each state after its word, as `state.after(word)` gives it, but in one batch."""
        states = list(states)
        ids = [self._model.vocabulary.encode(self._tokens_of(word)) for word in words]
        if len(states) != len(ids):
            raise WordRnnError(f"advance() needs a word for each state, but has {len(ids)} for {len(states)}.")
        if not all(isinstance(state, State) and state._owner is self for state in states):
            raise WordRnnError("advance() takes only states that come from this model's start().")
        # Where a word has no tokens, as a mark has none without punctuation, the state stays as it is.
        moving = [index for index in range(len(ids)) if len(ids[index])]
        moving.sort(key=lambda index: -len(ids[index]))
        for group in chunked(moving, STATES_TOGETHER):
            before = join([states[index]._alone() for index in group])
            after = self._model.predictor.advance(before, Rows([ids[index] for index in group]))
            for index, state in zip(group, self._states_in(after, len(group)), strict=True):
                states[index] = state
        return states

    @cached_property
    def _by_label(self) -> dict[str, str]:
        """Backwards, so that <eos> is the line end even if the training text has such a word."""
        return dict(zip(reversed(self.vocabulary), reversed(self._model.vocabulary.words), strict=True))

    def _tokens_of(self, word: Word) -> list[str]:
        if not isinstance(word, str):
            return [self._token_of(word)]
        if word in self._by_label:
            return [self._by_label[word]]
        if word == label(LINE_END):  # the original's models have no line end
            return []
        return self._model.reader.tokens(word)

    def _token_of(self, index: int) -> str:
        words = self._model.vocabulary.words
        if isinstance(index, Integral) and index == self._model.vocabulary.unknown_id:
            return UNKNOWN
        if not isinstance(index, Integral) or not 0 <= index < len(words):
            raise WordRnnError(f"{index!r} is not an id of this model. They go from 0 to {len(words) - 1:,}.")
        return words[index]

    def _states_in(self, batch: PredictorState, rows: int) -> list[State]:
        """Their next words are worked out together, when one is first asked for."""
        logprobs = cache(partial(self._model.predictor.logprobs, batch))
        return [State(self, batch, logprobs, row) for row in range(rows)]
