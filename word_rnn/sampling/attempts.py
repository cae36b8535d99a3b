"""Makes several attempts at a draft's next sentence or line, and chooses the best."""

import math
from collections.abc import Generator
from functools import partial

from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.draft import Draft, Step
from word_rnn.sampling.loop import IsDone, Job, until
from word_rnn.sampling.novelty import Novelty

ATTEMPTS = 4
STARTS = 2  # with more, a uniform text would get the rare broken line, as the only one that is new
GIVEN_UP_AT = 24  # tokens, if another attempt has finished: a long sentence loses its way
SHORTNESS_HANDICAP = 3  # tokens; without it, a stock exclamation would always win


def add_best_part(model: TextPredictor, novelty: Novelty, draft: Draft, is_over: IsDone) -> Job:
    """Makes the draft one sentence or line longer. If every attempt is a copy, it starts afresh."""
    for _ in range(STARTS):
        best = yield from _best_attempt(model, novelty, draft.fork(), is_over)
        if best.copies == draft.copies:
            break
    vars(draft).update(vars(best))


def _best_attempt(
    model: TextPredictor, novelty: Novelty, start: Draft, is_over: IsDone
) -> Generator[list[Draft], None, Draft]:
    # A line's first token is drawn only once. So blank lines, speakers and speech come as often as in the text.
    if start.at_line_start and not start.part_length:
        yield [start]
    finished = []

    def is_done(attempt: Draft) -> bool:
        if attempt.whole_steps or is_over(attempt):
            attempt.copies += novelty.is_copy(_new_steps(attempt))
            finished.append(attempt)
            return True
        return attempt.part_length >= GIVEN_UP_AT and any(rival.copies == start.copies for rival in finished)

    yield from until(is_done, [start.fork() for _ in range(ATTEMPTS)])
    return max(finished, key=partial(_rank, model))


def _rank(model: TextPredictor, draft: Draft) -> tuple[int, float]:
    """A copy loses. Otherwise it counts how much likelier the words are in their places than anywhere."""
    # Quotes and line ends are left out, or a line of dialogue would always win.
    steps = [step for step in _new_steps(draft) if step.word not in draft.punctuation.layout_marks]
    gain = sum(step.logprob - math.log(model.frequencies[step.word]) for step in steps)
    handicap = 0 if model.layout == "lines" else SHORTNESS_HANDICAP  # it would make lines of verse too long
    return -draft.copies, gain / max(1, len(steps) + handicap)


def _new_steps(draft: Draft) -> list[Step]:
    return draft.steps[: draft.whole_steps] or draft.steps
