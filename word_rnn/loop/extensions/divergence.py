"""Reacts to a cost that has exploded. The updater has already refused the step if it was not finite."""

from typing import Any

from word_rnn.loop.extensions.fallback import KeepFallback
from word_rnn.loop.run import DIVERGED, Extension, Phase, Run
from word_rnn.messages import warn

RATE_DIVISOR = 3
MAX_ROLLBACKS = 5
MAX_SKIPS = 100
STEPS_TO_FORGIVE = 1000  # after so many healthy steps, earlier failures no longer count


class GuardAgainstDivergence(Extension):
    phase = Phase.DECIDE

    def __init__(self, reaction: str, highest_sane_cost: float, fallback: KeepFallback) -> None:
        self._reaction, self._highest_sane_cost, self._fallback = reaction, highest_sane_cost, fallback
        self._allowed = {"rollback": MAX_ROLLBACKS, "warn": MAX_SKIPS, "stop": 0}[reaction]
        self.failures = self.last_failure = 0

    def after_batch(self, run: Run) -> None:
        step, cost = run.progress.step, run.values["cost"]
        if cost <= self._highest_sane_cost:  # false for NaN too
            return
        self.failures = 1 + (self.failures if step - self.last_failure < STEPS_TO_FORGIVE else 0)
        self.last_failure = step
        problem = f"The cost was {cost:.3g} at step {step}"
        if self.failures > self._allowed:
            warn(f"{problem}. Stopping.")
            run.progress.stop_reason = DIVERGED
        elif self._reaction == "warn":
            warn(f"{problem}. Going on.")
        else:
            warn(f"{problem}. Going back to the last good weights, with the rate divided by {RATE_DIVISOR}.")
            run.progress.rate_factor /= RATE_DIVISOR
            self._fallback.roll_back(run)
            run.values["rolled_back"] = 1

    def state(self) -> dict[str, Any]:
        return {"failures": self.failures, "last_failure": self.last_failure}
