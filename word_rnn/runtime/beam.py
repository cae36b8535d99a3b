"""Beam search in log space, over any model that can extend a batch of hypotheses."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Hypothesis(NamedTuple):
    ids: list[int]
    logprob: float


# Given the live hypotheses and the index of the one that each grew from, their next log probabilities [live, words].
Extend = Callable[[list[list[int]], np.ndarray], np.ndarray]


def beam_search(
    start: Hypothesis, logprobs: np.ndarray, extend: Extend, is_done: Callable[[list[int]], bool], width: int
) -> list[Hypothesis]:
    """`logprobs` [1, words] follow `start`. Each finished hypothesis narrows the beam by one."""
    live, finished = [start], list[Hypothesis]()
    while True:
        totals = (np.array([hypothesis.logprob for hypothesis in live])[:, None] + logprobs).ravel()
        room = min(width - len(finished), len(totals))
        best = np.argpartition(-totals, room - 1)[:room]
        grown, parents = [], []
        for index in sorted(best[totals[best] > -np.inf].tolist(), key=lambda index: (-totals[index], index)):
            parent, word = divmod(index, logprobs.shape[1])
            hypothesis = Hypothesis([*live[parent].ids, word], float(totals[index]))
            if is_done(hypothesis.ids):
                finished.append(hypothesis)
            else:
                grown.append(hypothesis)
                parents.append(parent)
        if not grown:
            return finished or live
        live = grown
        logprobs = extend([hypothesis.ids for hypothesis in live], np.array(parents))
