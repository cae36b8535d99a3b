"""A model's state after one text. Sampling goes word by word with it, and so can a decoder of the user's own."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from numbers import Integral

import numpy as np
from more_itertools import chunked

from word_rnn.messages import WordRnnError
from word_rnn.model import Model
from word_rnn.predictors.batching import score_each
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.next_words import Prediction
from word_rnn.predictors.predictor import PredictorState, Rows, join, select
from word_rnn.predictors.strangers import Strangers, with_strangers
from word_rnn.predictors.unknown_words import POOLED, unknown_logprobs, unknown_rule
from word_rnn.tokens.tokenizers import label
from word_rnn.tokens.vocabulary import LINE_END, NO_ID, UNKNOWN
from word_rnn.use_settings import check, checked_text

STATES_TOGETHER = 64  # each keeps the log probabilities of them all alive

Word = str | int  # an entry of the vocabulary or its id, or any other text


class State:
    """Get one from `LanguageModel.start`. It always stands for the same text, so it can be continued in many ways.

    Its last words are read only when something is asked of it. So many states can read theirs in one batch.
    """

    def __init__(
        self,
        predictor: Mixture,
        arrays: PredictorState,
        unread: tuple[int, ...] = (),
        strangers: Strangers | None = None,
    ) -> None:
        self.predictor = predictor
        self.strangers = strangers or {}
        self._place = (arrays, unread)  # one value, so that another thread never sees half of a change

    @classmethod
    def of_tokens(cls, predictor: Mixture, tokens: list[str], arrays: PredictorState) -> "State":
        """`arrays` have read these tokens."""
        return cls(predictor, arrays, strangers=with_strangers({}, tokens, predictor.model.vocabulary))

    @property
    def arrays(self) -> PredictorState:
        return _read([self])[0]

    @property
    def hidden(self) -> np.ndarray:
        """[layers, units]: each layer's output after the last token."""
        return self.predictor.network.hidden(self.arrays)[0]

    def predict(self, top: int = 10, begun: str = "") -> list[Prediction]:
        """The likeliest next words; or the likeliest that begin with the letters that are `begun`."""
        check(top=top)
        lexicon = self.predictor.lexicon
        if not checked_text(begun, "The word that is begun"):
            return lexicon.next_words.likeliest(self.logprobs(), top)
        require_whole_words(self.predictor.model)
        return lexicon.completions.likeliest(self.logprobs(), begun, self.strangers, top)

    def logprobs(self) -> np.ndarray:
        """The log probability of each entry of `model.vocabulary` as the next one."""
        of_all_rows, row = self._logprobs
        return of_all_rows()[row].copy()

    def logprob(self, word: Word) -> float:
        """As `score` gives it. A word of several tokens gets the probability of them all, in turn."""
        model = self.predictor.model
        tokens = _tokens_of(model, word)
        ids = model.vocabulary.encode(tokens)
        if len(ids) == 1 and ids[0] != NO_ID:
            of_all_rows, row = self._logprobs
            logprob = of_all_rows()[row, ids[0]]
        else:
            logprob = score_each(self.predictor, self.arrays, [ids])[0][:, 0].sum()
        rule = unknown_rule(model, None, POOLED)
        return float(logprob) + float(unknown_logprobs(self.predictor, tokens, rule, self.strangers).sum())

    def after(self, word: Word) -> "State":
        return advance([self], [word])[0]

    def followed_by(self, *ids: int) -> "State":
        arrays, unread = self._place
        return State(self.predictor, arrays, unread + ids, self.strangers)

    @cached_property
    def _logprobs(self) -> tuple[Callable[[], np.ndarray], int]:
        """What works out those of a batch, once; and this state's row in it."""
        return cache(partial(self.predictor.logprobs, self.arrays)), 0


def next_probabilities(states: Sequence[State]) -> list[np.ndarray]:
    """For each state, the probability of each next word: [vocabulary]. States of the same text share one array."""
    arrays = _read(states)
    distinct = {id(each): each for each in arrays}
    found = dict(zip(distinct, states[0].predictor.probabilities(join(list(distinct.values()))), strict=True))
    return [found[id(each)] for each in arrays]


def advance(states: Sequence[State], words: Sequence[Word]) -> list[State]:
    """Each state after its word. Their next words are worked out together, when one is first asked for."""
    following = []
    for state, word in zip(states, words, strict=True):
        model = state.predictor.model
        tokens = _tokens_of(model, word)
        following.append(state.followed_by(*model.vocabulary.encode(tokens).tolist()))
        following[-1].strangers = with_strangers(state.strangers, tokens, model.vocabulary)
    for group in chunked(following, STATES_TOGETHER):
        of_all_rows = cache(partial(group[0].predictor.logprobs, join(_read(group))))
        for row, state in enumerate(group):
            state._logprobs = (of_all_rows, row)
    return following


def require_whole_words(model: Model) -> None:
    if model.tokenizer.name == "chars":
        raise WordRnnError("This model predicts characters, so it finishes a word by itself. Leave out --complete.")


def token_of(model: Model, index: int) -> str:
    words = model.vocabulary.words
    if isinstance(index, Integral) and index == model.vocabulary.unknown_id:
        return UNKNOWN
    if not isinstance(index, Integral) or not 0 <= index < len(words):
        raise WordRnnError(f"{index!r} is not an id of this model. They go from 0 to {len(words) - 1:,}.")
    return words[index]


def _tokens_of(model: Model, word: Word) -> list[str]:
    if not isinstance(word, str):
        return [token_of(model, word)]
    if word in model.tokens_by_label:
        return [model.tokens_by_label[word]]
    if word in model.vocabulary.ids:  # a mark with its spacing
        return [word]
    if word == label(LINE_END):  # the original's models have no line end
        return []
    return model.reader.tokens(word)


def _read(states: Sequence[State]) -> list[PredictorState]:
    """The arrays of each state, once it has read all its words."""
    places = [state._place for state in states]
    # States that go on from the same arrays with the same words are read once.
    behind = {(id(arrays), unread): arrays for arrays, unread in places if unread}
    if not behind:
        return [arrays for arrays, _ in places]
    longest_first = sorted(behind, key=lambda key: -len(key[1]))
    before = join([behind[key] for key in longest_first])
    after = states[0].predictor.advance(before, Rows([np.array(unread) for _, unread in longest_first]))
    caught_up = {key: select(after, [row]) for row, key in enumerate(longest_first)}
    results = [caught_up.get((id(arrays), unread), arrays) for arrays, unread in places]
    for state, arrays in zip(states, results, strict=True):
        state._place = (arrays, ())
    return results
