"""Beam search in log space, over any hypotheses that can be extended."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

import numpy as np


class Scored(Protocol):
    @property
    def logprob(self) -> float: ...


Hypothesis = TypeVar("Hypothesis", bound=Scored)


def beam_search(
    start: Hypothesis,
    predict: Callable[[list[Hypothesis]], Iterable[np.ndarray]],
    extend: Callable[[Hypothesis, int, float], Hypothesis],
    is_done: Callable[[Hypothesis], bool],
    width: int,
) -> list[Hypothesis]:
    """`predict` gives each hypothesis its next words' log probabilities. Each finished one narrows the beam by one."""
    live = [start]
    finished: list[Hypothesis] = []
    while True:
        best = _best_extensions(live, predict(live), width - len(finished))
        grown: list[Hypothesis] = []
        for _, parent, word, logprob in best.tolist():
            hypothesis = extend(live[int(parent)], int(word), logprob)
            (finished if is_done(hypothesis) else grown).append(hypothesis)
        if not grown:
            return finished or live
        live = grown


def _best_extensions(live: list[Hypothesis], predictions: Iterable[np.ndarray], room: int) -> np.ndarray:
    """Rows of total, parent, word and its log probability, best first. It never holds all parents' words at once."""
    parts = []
    collected = 0
    least = -np.inf  # to be among the best so far
    for parent, logprobs in enumerate(predictions):
        totals = live[parent].logprob + logprobs.astype(np.float64)
        words = np.flatnonzero(totals > least)
        parts.append(np.column_stack([totals[words], np.full(len(words), parent), words, logprobs[words]]))
        collected += len(words)
        if collected >= 2 * room:
            parts = [_top(parts, room)]
            collected = room
            least = parts[0][-1, 0]
    return _top(parts, room)


def _top(parts: list[np.ndarray], room: int) -> np.ndarray:
    rows = np.concatenate(parts)
    if len(rows) > room:
        rows = rows[rows[:, 0] >= np.partition(rows[:, 0], -room)[-room]]
    return rows[np.argsort(-rows[:, 0], kind="stable")[:room]]
