"""Beam search in log space, over any hypotheses that can be extended."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import numpy as np

Hypothesis = Any  # anything with a `logprob`
Allows = Callable[[Hypothesis, int], bool]  # whether it may go on with this word


def beam_search(
    start: Hypothesis,
    predict: Callable[[list[Hypothesis]], Iterable[np.ndarray]],
    extend: Callable[[Hypothesis, int, float], Hypothesis],
    is_done: Callable[[Hypothesis], bool],
    width: int,
    allows: Allows = lambda hypothesis, word: True,
) -> list[Hypothesis]:
    """`predict` gives each hypothesis its next words' log probabilities. Each finished one narrows the beam by one."""
    live = [start]
    finished: list[Hypothesis] = []
    while True:
        best = _best_extensions(live, predict(live), width - len(finished), allows)
        grown: list[Hypothesis] = []
        for _, parent, word, logprob in best.tolist():
            hypothesis = extend(live[int(parent)], int(word), logprob)
            (finished if is_done(hypothesis) else grown).append(hypothesis)
        if not grown:
            return finished or live
        live = grown


def _best_extensions(
    live: list[Hypothesis], predictions: Iterable[np.ndarray], room: int, allows: Allows
) -> np.ndarray:
    """Rows of total, parent, word and its log probability, best first. It never holds all parents' words at once."""
    best = np.zeros((0, 4))
    for parent, logprobs in enumerate(predictions):
        totals = live[parent].logprob + logprobs.astype(np.float64)
        words = np.flatnonzero(totals > (best[-1, 0] if len(best) == room else -np.inf))
        likeliest_first = words[np.argsort(-totals[words], kind="stable")]
        words = np.fromiter(islice((word for word in likeliest_first if allows(live[parent], word)), room), int)
        rows = np.vstack([best, np.column_stack([totals[words], np.full(len(words), parent), words, logprobs[words]])])
        best = rows[np.argsort(-rows[:, 0], kind="stable")[:room]]
    return best
