"""The extension that makes a run end on time."""

import math
from dataclasses import dataclass, replace

from word_rnn.loop.run import Extension, Phase, Run

SECONDS_TO_CLOSE = 2.5  # for compiling the evaluation, the plots and the last save
LEAST_TRAINING_SHARE = 0.6  # of a time budget


@dataclass
class LeaveTimeToFinish(Extension):
    """Shortens a time budget by what the closing evaluation and save will take, so that the run ends on time.

    On a slow or busy machine, starting and closing could take all of it. There the run trains even so, and ends late.
    """

    phase = Phase.DECIDE
    seconds: float
    closing_tokens: float  # as many as could be trained on in the time that the closing evaluation takes
    seconds_spent: float = 0.0  # before this run was resumed
    fastest_step: float = math.inf
    earliest_end: float = 0.0

    def before_training(self, run: Run) -> None:
        run.budget = replace(run.budget, seconds=max(self.seconds, self._end_of_least_training(run)))

    def after_batch(self, run: Run) -> None:
        # Only the agreed clock may be used, or workers would stop at different steps.
        if self.fastest_step == math.inf:  # the first step is mostly compiling
            self.earliest_end = self._end_of_least_training(run)
        self.fastest_step = min(self.fastest_step, run.progress.elapsed_time - run.previous.elapsed_time)
        closing = SECONDS_TO_CLOSE + self.closing_tokens / run.step_words * self.fastest_step
        run.budget = replace(run.budget, seconds=max(self.seconds - closing, self.earliest_end))

    def _end_of_least_training(self, run: Run) -> float:
        return run.progress.elapsed_time + LEAST_TRAINING_SHARE * (self.seconds - self.seconds_spent)
