"""Scores pieces of running texts, such as the words of stories, each given all of its text that came before."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from word_rnn.batching import batched
from word_rnn.predictors.predictor import PredictorState
from word_rnn.predictors.text_predictor import in_stretches
from word_rnn.scoring.lines import LINES_AT_ONCE, LineScore, Scorer
from word_rnn.scoring.written_words import tokens_by_word

# A state can take megabytes. A text that comes back after so many others is read again from its ids.
STATES_KEPT = 32


class Piece(NamedTuple):
    name: str  # of the running text that it belongs to
    text: str


class RunningTexts:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._model = scorer.model
        self._ids_so_far: dict[str, bytearray] = defaultdict(bytearray)
        self._last_words: dict[str, str] = {}
        self._states: dict[str, PredictorState] = {}  # the most lately used comes last

    def score(self, pieces: Iterable[Piece]) -> Iterator[LineScore]:
        """A score for each piece, in order. The pieces of one text need not be adjacent."""
        for batch, following in pairwise(chain(batched(pieces, LINES_AT_ONCE), [[]])):
            texts = _by_name(batch)
            upcoming = _by_name(following)
            tokens = {name: self._tokens(name, texts[name], upcoming.get(name, [])) for name in texts}
            ids = {name: self._model.vocabulary.encode(chain(*tokens[name])) for name in texts}
            figures = self._figures(ids, going_on=upcoming)
            scores = {}
            for name in texts:
                ends = np.cumsum([len(each) for each in tokens[name]])
                scores[name] = map(self._scorer.summarize, texts[name], tokens[name], np.split(figures[name], ends))
            yield from (next(scores[piece.name]) for piece in batch)

    def _tokens(self, name: str, texts: list[str], upcoming: list[str]) -> list[list[str]]:
        """Each piece's tokens. They are read between the words on either side, since signs carry their spacing."""
        before = [self._last_words[name]] if name in self._last_words else []
        after = " ".join(upcoming).split()[:1]
        own = [text.strip() for text in texts if text.strip()]
        if own:
            self._last_words[name] = own[-1].split()[-1]
        whole = " ".join(before + own + after)
        by_word = tokens_by_word(self._model.reader, whole.split(), self._model.reader.tokens(whole))
        remaining = iter(by_word[len(before) :])
        return [list(chain(*islice(remaining, len(text.split())))) for text in texts]

    def _figures(self, ids: dict[str, np.ndarray], going_on: Container[str]) -> dict[str, np.ndarray]:
        # Texts that start and end here need no state of their own, so they are scored side by side.
        whole = [name for name in ids if name not in self._ids_so_far and name not in going_on]
        figures = dict(zip(whole, self._scorer.figures_from_line_start([ids[name] for name in whole]), strict=True))
        for name in ids:
            if name not in figures:
                figures[name] = self._go_on(name, ids[name])
            self._ids_so_far[name] += ids[name].tobytes()
        return figures

    def _go_on(self, name: str, ids: np.ndarray) -> np.ndarray:
        state = self._states.pop(name, None)
        if state is None:
            state = self._model.state_after(np.frombuffer(bytes(self._ids_so_far[name]), ids.dtype))
        figures = [np.zeros((0, 2))]
        for stretch in in_stretches(ids):
            scores, state = self._model.predictor.score(state, stretch, self._scorer.lists_words)
            figures.append(np.stack([scores.logprobs, scores.entropies], 1))
        self._states[name] = state
        if len(self._states) > STATES_KEPT:
            del self._states[next(iter(self._states))]
        return np.concatenate(figures)


def _by_name(pieces: list[Piece]) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    for piece in pieces:
        texts.setdefault(piece.name, []).append(piece.text)
    return texts
