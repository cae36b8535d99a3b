"""Scores a column of a table, a row for a row: on its own, against another column, or as part of a running text."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, pairwise, starmap, tee
from typing import Any, NamedTuple

from more_itertools import chunked

from word_rnn.messages import WordRnnError, one_line, warn
from word_rnn.scoring.lines import LineScore, Scorer, WordScore
from word_rnn.scoring.running_texts import RunningTexts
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
    file: str | None = None  # its name, if a folder was scored


class Columns(NamedTuple):
    """The names that were given to --column, --context, --order and --against."""

    text: str
    context: str | None = None
    order: str | None = None
    against: str | None = None


class _Row(NamedTuple):
    line: int
    cells: dict[str, Any]
    # The cells in the columns that these flags name, or "" where a flag is not given:
    text: str
    context: str
    order: str
    against: str


def score_table(scorer: Scorer, table: Table, columns: Columns) -> Iterator[RowScore]:
    """The rows are read as their scores are asked for."""
    column, context, order, against = columns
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
    return (replace(score, row=row.cells) for score, row in zip(rows, to_label, strict=True))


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
