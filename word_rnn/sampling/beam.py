"""Beam search in log space, over any hypotheses that can be extended."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

Hypothesis = Any  # anything with a `logprob`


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
    best = np.zeros((0, 4))
    for parent, logprobs in enumerate(predictions):
        totals = live[parent].logprob + logprobs.astype(np.float64)
        words = np.flatnonzero(totals > (best[-1, 0] if len(best) == room else -np.inf))
        if len(words) > room:
            words = words[totals[words] >= np.partition(totals[words], -room)[-room]]
        rows = np.vstack([best, np.column_stack([totals[words], np.full(len(words), parent), words, logprobs[words]])])
        best = rows[np.argsort(-rows[:, 0], kind="stable")[:room]]
    return best
