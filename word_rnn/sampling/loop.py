"""How a language model writes: predict the next word, draw one, append it, and do it again."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.predictor import Rows, join, select
from word_rnn.sampling.draft import Draft

Draw = Callable[[list[np.ndarray], list[Draft]], list[int]]  # from each draft's probabilities, a word for each
IsDone = Callable[[Draft], bool]
Job = Iterator[list[Draft]]  # turn after turn, the drafts that need one more word


def write(predictor: Mixture, jobs: list[Job], draw: Draw) -> None:
    """Writes on the drafts of all the jobs side by side, since a batch is much quicker than one after another."""
    while drafts := [draft for job in jobs for draft in next(job, [])]:
        probabilities = predict(predictor, drafts)
        words = draw(probabilities, drafts)
        for row, draft in enumerate(drafts):
            draft.append(words[row], math.log(probabilities[row][words[row]]))


def until(is_done: IsDone, drafts: list[Draft]) -> Job:
    while drafts := [draft for draft in drafts if not is_done(draft)]:
        yield drafts


def predict(predictor: Mixture, drafts: list[Draft]) -> list[np.ndarray]:
    """For each draft, the probability of each next word: [vocabulary]."""
    # Forks that have not yet parted hold the same state and the same word, so the first stands in for the others.
    firsts: dict[tuple[int, int | None], Draft] = {}
    stand_ins = [firsts.setdefault((id(draft.state), draft.unread), draft) for draft in drafts]
    if behind := [draft for draft in firsts.values() if draft.unread is not None]:
        words = Rows(np.array([[draft.unread] for draft in behind]))
        state = predictor.advance(join([draft.state for draft in behind]), words)
        for row, draft in enumerate(behind):
            draft.state = select(state, [row])
    for draft, stand_in in zip(drafts, stand_ins, strict=True):
        draft.state = stand_in.state
    probabilities = predictor.probabilities(join([draft.state for draft in firsts.values()]))
    found = dict(zip(firsts.values(), probabilities, strict=True))
    return [found[stand_in] for stand_in in stand_ins]
