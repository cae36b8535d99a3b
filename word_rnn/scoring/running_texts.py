"""`score --context`: scores the rows of a table as pieces of longer texts."""

from array import array
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import accumulate, chain, pairwise
from typing import Protocol

import numpy as np
from more_itertools import chunked

from word_rnn.predictors.batching import score_side_by_side, state_after
from word_rnn.predictors.predictor import PredictorState
from word_rnn.predictors.strangers import Strangers, with_strangers
from word_rnn.scoring.lines import LINES_AT_ONCE, LineScore, Scorer, word_edges


class Piece(Protocol):
    @property
    def context(self) -> str:
        """The name of the running text that it belongs to."""

    @property
    def text(self) -> str: ...


class RunningTexts:
    """Scores rows as pieces of running texts, such as the words of stories, each given all of its text before it."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._model = scorer.model
        self._ids_so_far: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._last_words: dict[str, str] = {}
        self._strangers: dict[str, Strangers] = {}
        # A state can take megabytes, so it is dropped when its text seems to be over. If that text comes back, it is
        # read again from its ids. From then on its state is kept, so nothing is read a third time.
        self._states: dict[str, PredictorState] = {}
        self._came_back: set[str] = set()

    def score(self, rows: Iterable[Piece]) -> Iterator[LineScore]:
        """A score for each row, in order. The rows of one text need not be adjacent."""
        for batch, following in pairwise(chain(chunked(rows, LINES_AT_ONCE), [[]])):
            texts = _by_name(batch)
            upcoming = _by_name(following)
            tokens = {name: self._tokens(name, texts[name], upcoming.get(name, [])) for name in texts}
            ids = {name: self._model.vocabulary.encode(chain(*tokens[name])) for name in texts}
            figures = self._figures(ids, going_on=upcoming)
            scores = {name: self._scores(name, texts[name], tokens[name], figures[name]) for name in texts}
            yield from (next(scores[row.context]) for row in batch)

    def _scores(self, name: str, texts: list[str], tokens: list[list[str]], figures: np.ndarray) -> Iterator[LineScore]:
        starts = np.cumsum([len(each) for each in tokens[:-1]], dtype=int)
        for text, its_tokens, its_figures in zip(texts, tokens, np.split(figures, starts), strict=True):
            before = self._strangers.get(name, {})
            self._strangers[name] = with_strangers(before, its_tokens, self._model.vocabulary)
            yield self._scorer.summarize(text, its_tokens, its_figures, before)

    def _tokens(self, name: str, texts: list[str], upcoming: list[str]) -> list[list[str]]:
        """Each row's tokens. They are read between the words on either side, since marks carry their spacing."""
        before = [self._last_words[name]] if name in self._last_words else []
        after = " ".join(upcoming).split()[:1]
        own = [text.strip() for text in texts if text.strip()]
        if own:
            self._last_words[name] = own[-1].split()[-1]
        whole = " ".join(before + own + after)
        tokens = self._model.reader.tokens(whole)
        edges = word_edges(self._model.reader, whole.split(), tokens)
        first_words = accumulate((len(text.split()) for text in texts), initial=len(before))
        return [tokens[edges[start] : edges[stop]] for start, stop in pairwise(first_words)]

    def _figures(self, ids: dict[str, np.ndarray], going_on: Container[str]) -> dict[str, np.ndarray]:
        # Texts that start and end here need no state of their own, so they are scored side by side.
        whole = [name for name in ids if name not in self._ids_so_far and name not in going_on]
        figures = dict(zip(whole, self._scorer.figures_from_line_start([ids[name] for name in whole]), strict=True))
        others = [name for name in ids if name not in figures]
        read_before = max((len(self._ids_so_far.get(name, ())) for name in others), default=0)
        states = [self._take_state(name) for name in others]
        sequences = [ids[name] for name in others]
        ended = score_side_by_side(self._scorer.predictor, states, sequences, self._scorer.lists_words, read_before)
        for index, found, state in ended:
            name = others[index]
            figures[name] = found
            if name in going_on or name in self._came_back:
                self._states[name] = state
        for name in ids:
            self._ids_so_far[name].extend(ids[name].tolist())
        return figures

    def _take_state(self, name: str) -> PredictorState:
        if name in self._states:
            return self._states.pop(name)
        if name in self._ids_so_far:
            self._came_back.add(name)
        return state_after(self._scorer.predictor, np.array(self._ids_so_far[name]))


def _by_name(rows: list[Piece]) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    for row in rows:
        texts.setdefault(row.context, []).append(row.text)
    return texts
