"""Scores a column of a table, a row for a row: on its own, against another column, or as part of a running text."""

import math
from array import array
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise, starmap, tee
from typing import Any, NamedTuple

import numpy as np
from more_itertools import chunked

from word_rnn.messages import WordRnnError, one_line, warn
from word_rnn.predictors.predictor import PredictorState
from word_rnn.scoring.lines import LINES_AT_ONCE, LineScore, Scorer, WordScore, word_edges
from word_rnn.sources.formats.tables import Table

MAX_ORDERED_ROWS = 1_000_000
MAX_ORDERED_CHARACTERS = 200_000_000


@dataclass(frozen=True)
class RowScore:
    """As a `LineScore`. An empty cell has no figures, since any would make it the likeliest sentence of its table."""

    row: dict[str, Any]  # the table's own cells
    text: str
    words: list[WordScore] | None
    logprob: float | None = None
    surprisal: float | None = None
    tokens: int | None = None
    unknown: int | None = None
    perplexity: float | None = None
    logprob_against: float | None = None
    outcome: str | None = None  # of a pair: "win", "tie" or "loss"; None if either cell is empty
    unknown_against: int | None = None


@dataclass(frozen=True)
class TableScores:
    """Go through it once: the rows are read as their scores are asked for."""

    columns: list[str]
    rows: Iterator[RowScore]

    def __iter__(self) -> Iterator[RowScore]:
        return self.rows


class _Row(NamedTuple):
    line: int
    cells: dict[str, Any]
    # The cells in the columns that these flags name, or "" where a flag is not given:
    text: str
    context: str
    order: str
    against: str


def score_table(
    scorer: Scorer, table: Table, column: str, context: str | None, order: str | None, against: str | None
) -> TableScores:
    if order is not None and context is None:
        raise WordRnnError("--order sorts the rows of each running text, so it needs --context.")
    if against is not None and (context is not None or scorer.lists_words):
        raise WordRnnError("--against compares whole cells. Leave out --context, --per_word and --per_written_word.")
    column = table.require(column)
    context, order, against = (None if name is None else table.require(name) for name in (context, order, against))

    def read_rows() -> Iterator[_Row]:
        has_warned = False
        for line, cells in chain.from_iterable(table.groups):
            others = (table.text(line, cells, name).strip() if name else "" for name in (context, order, against))
            row = _Row(line, cells, table.text(line, cells, column), *others)
            if context and not row.context and row.text.strip() and not has_warned:
                warn(f"{table.name}, {table.unit} {line}: '{context}' is empty. All such rows are read as one text.")
                has_warned = True
            yield row

    to_score, to_label = tee(read_rows())
    if against:
        found = scorer.score_lines(text for row in to_score for text in (row.text.strip(), row.against))
    elif context and order:
        found = _in_order(scorer, table, to_score, context, order)
    elif context:
        found = RunningTexts(scorer).score(to_score)
    else:
        found = scorer.score_lines(row.text.strip() for row in to_score)
    line_ends = 0 if context else scorer.line_end_tokens
    cells = (_row_score(score, is_empty=score.tokens <= line_ends) for score in found)
    rows = starmap(_compared, chunked(cells, 2)) if against else cells
    scores = (replace(score, row=row.cells) for score, row in zip(rows, to_label, strict=True))
    return TableScores(table.columns, scorer.unknown_words.warning_after(scores))


def _row_score(score: LineScore, is_empty: bool) -> RowScore:
    if is_empty:
        return RowScore({}, score.text, words=None if score.words is None else [])
    return RowScore({}, **vars(score), surprisal=score.surprisal)


def _compared(score: RowScore, other: RowScore) -> RowScore:
    if score.logprob is None or other.logprob is None:
        outcome = None
    elif math.isclose(score.logprob, other.logprob):
        outcome = "tie"
    else:
        outcome = "win" if score.logprob > other.logprob else "loss"
    return replace(score, logprob_against=other.logprob, outcome=outcome, unknown_against=other.unknown)


def _in_order(scorer: Scorer, table: Table, rows: Iterable[_Row], context: str, order: str) -> Iterator[LineScore]:
    whole = []
    characters = 0
    for row in rows:
        whole.append(row)
        characters += sum(len(str(cell)) for cell in row.cells.values())
        if len(whole) > MAX_ORDERED_ROWS or characters > MAX_ORDERED_CHARACTERS:
            raise WordRnnError(
                f"--order holds the table in memory, up to {MAX_ORDERED_ROWS:,} rows and {MAX_ORDERED_CHARACTERS:,} "
                f"characters, and {table.name} has more. Sort it first, and leave out --order."
            )
    places = [(row.context, _place(table, row, order)) for row in whole]
    ranking = sorted(range(len(whole)), key=places.__getitem__)
    for earlier, later in pairwise(ranking):
        if places[earlier] == places[later] and whole[later].text.strip():
            warn(
                f"{table.name}, {table.unit}s {whole[earlier].line} and {whole[later].line} have the same '{context}' "
                f"and '{order}', so one is read after the other. Keep one row for each place in a text."
            )
            break
    scores = dict(zip(ranking, RunningTexts(scorer).score(whole[index] for index in ranking), strict=True))
    yield from (scores[index] for index in range(len(whole)))


def _place(table: Table, row: _Row, order: str) -> float:
    with suppress(ValueError):
        if not math.isnan(float(row.order)):
            return float(row.order)
    if not row.text.strip():  # it adds nothing to its text, wherever it stands
        return math.inf
    cell = one_line(row.order[:40])
    raise WordRnnError(f"{table.name}, {table.unit} {row.line}: --order needs a number in '{order}', not '{cell}'.")


class RunningTexts:
    """Scores rows as pieces of running texts, such as the words of stories, each given all of its text before it."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._model = scorer.model
        self._ids_so_far: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._last_words: dict[str, str] = {}
        # A state can take megabytes, so it is dropped when its text seems to be over. If that text comes back, it is
        # read again from its ids. From then on its state is kept, so nothing is read a third time.
        self._states: dict[str, PredictorState] = {}
        self._came_back: set[str] = set()

    def score(self, rows: Iterable[_Row]) -> Iterator[LineScore]:
        """A score for each row, in order. The rows of one text need not be adjacent."""
        for batch, following in pairwise(chain(chunked(rows, LINES_AT_ONCE), [[]])):
            texts = _by_name(batch)
            upcoming = _by_name(following)
            tokens = {name: self._tokens(name, texts[name], upcoming.get(name, [])) for name in texts}
            ids = {name: self._model.vocabulary.encode(chain(*tokens[name])) for name in texts}
            figures = self._figures(ids, going_on=upcoming)
            scores = {}
            for name in texts:
                ends = np.cumsum([len(each) for each in tokens[name]])
                scores[name] = map(self._scorer.summarize, texts[name], tokens[name], np.split(figures[name], ends))
            yield from (next(scores[row.context]) for row in batch)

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
        for index, found, state in self._model.go_on(states, sequences, self._scorer.lists_words, read_before):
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
        return self._model.state_after(np.array(self._ids_so_far[name]))


def _by_name(rows: list[_Row]) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    for row in rows:
        texts.setdefault(row.context, []).append(row.text)
    return texts
