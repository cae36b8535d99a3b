"""Makes several attempts at a draft's next sentence or line, and chooses the best."""

from collections.abc import Callable

import numpy as np

from word_rnn.sampling.draft import Draft, Step
from word_rnn.sampling.loop import Job, with_one_more_word
from word_rnn.sampling.novelty import Novelty

ATTEMPTS = 4
STARTS = 2  # with more, a uniform text would get the rare broken line, as the only one that is new
GIVEN_UP_AT = 24  # tokens, if another attempt has finished: a long sentence loses its way
SHORTNESS_HANDICAP = 3  # tokens; without it, a stock exclamation would always win


def with_best_part(draft: Draft, novelty: Novelty, is_over: Callable[[Draft], bool]) -> Job:
    """The draft, one sentence or line longer. If every attempt is a copy, it starts afresh."""
    for _ in range(STARTS):
        best = yield from _best_attempt(draft, novelty, is_over)
        if best.copies == draft.copies:
            break
    return best


def _best_attempt(start: Draft, novelty: Novelty, is_over: Callable[[Draft], bool]) -> Job:
    # A line's first token is drawn only once. So blank lines, speakers and speech come as often as in the text.
    if start.so_far.at_line_start and not start.so_far.tally.in_part:
        start = yield from with_one_more_word(start)
    finished: list[Draft] = []
    attempts = [start] * ATTEMPTS
    while True:
        going_on = []
        for attempt in attempts:
            if attempt.whole_steps or is_over(attempt):
                finished.append(attempt._replace(copies=attempt.copies + novelty.is_copy(_new_steps(attempt))))
            elif attempt.so_far.tally.in_part < GIVEN_UP_AT or all(rival.copies > start.copies for rival in finished):
                going_on.append(attempt)
        if not going_on:
            return max(finished, key=_rank)
        attempts = yield going_on


def _rank(draft: Draft) -> tuple[int, float]:
    """A copy loses. Otherwise it counts how much likelier the words are in their places than anywhere."""
    model = draft.state.predictor.model
    # Quotes and line ends are left out, or a line of dialogue would always win.
    steps = [step for step in _new_steps(draft) if step.word not in draft.so_far.punctuation.layout_marks]
    commonness = draft.so_far.commonness(np.array([step.word for step in steps], int), own_uses=1)
    gain = sum(step.logprob for step in steps) - np.log(commonness).sum()
    handicap = 0 if model.rules.layout == "lines" else SHORTNESS_HANDICAP  # it would make lines of verse too long
    return -draft.copies, gain / max(1, len(steps) + handicap)


def _new_steps(draft: Draft) -> tuple[Step, ...]:
    return draft.steps[: draft.whole_steps] or draft.steps
