"""Gives a predictor texts of any number and length, in calls that are small enough to bound its memory."""

from collections.abc import Iterable, Iterator

import numpy as np
from more_itertools import chunked

from word_rnn.predictors.mixture import MIXES, Mixture
from word_rnn.predictors.predictor import PredictorState, Rows, Scores, join, select
from word_rnn.predictors.recent import REMEMBERED

LOGITS_AT_ONCE = 8_000_000
REMEMBERED_AT_ONCE = 64_000
ROWS_AT_ONCE = 512
TOKENS_AT_ONCE = 4096
VOTES_AT_ONCE = 1_000_000
STREAM_TOKENS_AT_ONCE = 512


def remembered(predictor: Mixture, tokens: int) -> int:
    """How many words a row keeps for the recent text's votes, once it has read so many."""
    return min(tokens, REMEMBERED) if "recent" in MIXES[predictor.mix] else 0


def rows_at_once(predictor: Mixture, tokens: int) -> int:
    by_logits = LOGITS_AT_ONCE // len(predictor.model.vocabulary)
    by_memory = REMEMBERED_AT_ONCE // max(1, remembered(predictor, tokens))
    return max(1, min(by_logits, by_memory))


def state_after(predictor: Mixture, ids: np.ndarray, opening: np.ndarray | None = None) -> PredictorState:
    """One row that has read a line start and these ids. `opening` is the network's layers before that."""
    state = predictor.start(opening)
    for start in range(0, len(ids), STREAM_TOKENS_AT_ONCE):
        state = predictor.advance(state, Rows([ids[start : start + STREAM_TOKENS_AT_ONCE]]))
    return state


def score_stream(predictor: Mixture, tokens: Iterable[str]) -> Iterator[tuple[list[str], np.ndarray, Scores]]:
    """The tokens of one running text, their ids and their scores, stretch by stretch."""
    state = predictor.start()
    for stretch in chunked(tokens, STREAM_TOKENS_AT_ONCE):
        ids = predictor.model.vocabulary.encode(stretch)
        scores, state = predictor.score(state, Rows([ids]))
        yield stretch, ids, scores


def score_each(
    predictor: Mixture,
    context: PredictorState,
    sequences: list[np.ndarray],
    with_entropy: bool = False,
    read_before: int = 0,
) -> list[np.ndarray]:
    """For each sequence [tokens, 2]: log probability and entropy. Each continues the one row of `context`."""
    ended = score_side_by_side(predictor, [context] * len(sequences), sequences, with_entropy, read_before)
    found = {index: figures for index, figures, _ in ended}
    return [found[index] for index in range(len(sequences))]


def score_side_by_side(
    predictor: Mixture, states: list[PredictorState], sequences: list[np.ndarray], with_entropy: bool, read_before: int
) -> Iterator[tuple[int, np.ndarray, PredictorState]]:
    """Scores each sequence after its own state. As one ends: its index, its figures and its last state."""
    longest_first = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))
    while longest_first:
        longest = read_before + len(sequences[longest_first[0]])
        group = longest_first[: min(ROWS_AT_ONCE, rows_at_once(predictor, longest))]
        del longest_first[: len(group)]
        tokens_at_once = min(TOKENS_AT_ONCE, VOTES_AT_ONCE // max(1, remembered(predictor, longest)))
        if with_entropy:
            tokens_at_once = min(tokens_at_once, LOGITS_AT_ONCE // len(predictor.model.vocabulary))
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
            scores, state = predictor.score(select(state, slice(len(group))), rows, with_entropy)
            by_row = np.split(np.stack([scores.logprobs, scores.entropies], 1), rows.firsts[1:])
            for index, found in zip(group, by_row, strict=True):
                figures[index][window] = found
            done = window.stop
