"""Extensions that bring a run back when its cost explodes."""

from collections.abc import Callable
from dataclasses import dataclass

from word_rnn.loop.run import DIVERGED, Extension, Phase, Run
from word_rnn.loop.triggers import Trigger
from word_rnn.loop.updater import Snapshot
from word_rnn.messages import warn

RATE_DIVISOR = 3  # after the cost has exploded
FAILURES_ALLOWED = {"rollback": 5, "warn": 100, "stop": 0}  # by reaction
STEPS_TO_FORGIVE = 1000  # after so many healthy steps, earlier failures no longer count


@dataclass
class KeepFallback(Extension):
    """Sees to it that there are weights to go back to, even while none have been validated."""

    phase = Phase.MEASURE
    trigger: Trigger
    is_sane: Callable[[Snapshot], bool]

    def before_training(self, run: Run) -> None:
        if not run.best.weights:
            run.best.hold(run.updater.weights())

    def after_batch(self, run: Run) -> None:
        if run.fired(self.trigger) and self.is_sane(weights := run.updater.weights()):
            run.best.hold(weights)


@dataclass
class GuardAgainstDivergence(Extension):
    """Reacts to a cost that has exploded. The updater has already refused the step if it was not finite."""

    phase = Phase.DECIDE
    reaction: str
    highest_sane_cost: float
    failures: int = 0
    last_failure: int = 0
    _kept_attributes = ("failures", "last_failure")

    def after_batch(self, run: Run) -> None:
        if run.values["cost"] <= self.highest_sane_cost:  # false for NaN too
            return
        if run.progress.step - self.last_failure >= STEPS_TO_FORGIVE:
            self.failures = 0
        self.failures += 1
        self.last_failure = run.progress.step
        problem = f"The cost was {run.values['cost']:.3g} at step {run.progress.step}"
        if self.failures > FAILURES_ALLOWED[self.reaction]:
            warn(f"{problem}. Stopping.")
            run.progress.stop_reason = DIVERGED
        elif self.reaction == "warn":
            warn(f"{problem}. Going on.")
        else:
            warn(f"{problem}. Going back to the last good weights, with the rate divided by {RATE_DIVISOR}.")
            run.progress.rate_factor /= RATE_DIVISOR
            run.roll_back()
