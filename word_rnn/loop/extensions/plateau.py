"""Lowers the learning rate when validation stops improving."""

from typing import Any

from word_rnn.loop.extensions.fallback import KeepFallback
from word_rnn.loop.run import Extension, Phase, Run
from word_rnn.loop.triggers import on_new_best
from word_rnn.messages import note


def _failed(run: Run, threshold: float) -> bool:
    best = run.progress.best_cost
    return "valid_cost" in run.values and best is not None and run.values["valid_cost"] > best * threshold


class DivideOnPlateau(Extension):
    """GroundHog's patience: a failure takes one away, a new best refills it, and at zero the rate is divided."""

    phase = Phase.DECIDE

    def __init__(self, patience: int, threshold: float, divisor: float, fallback: KeepFallback | None) -> None:
        self._patience, self._threshold, self._divisor, self._fallback = patience, threshold, divisor, fallback
        self.failures = 0

    def after_batch(self, run: Run) -> None:
        if run.fired(on_new_best):
            self.failures = 0
        elif _failed(run, self._threshold):
            self.failures += 1
        if self.failures >= self._patience:
            self.failures = 0
            run.progress.rate_factor /= self._divisor
            back = " and going back to the best weights" if self._fallback else ""
            note(f"Validation has stopped improving: dividing the rate by {self._divisor:g}{back}.")
            if self._fallback:
                self._fallback.roll_back(run)
                run.values["rolled_back"] = 1

    def state(self) -> dict[str, Any]:
        return {"failures": self.failures}


class MarkFirstFailure(Extension):
    """Inverse-time decay counts from here."""

    phase = Phase.DECIDE

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold

    def after_batch(self, run: Run) -> None:
        if run.progress.first_failure_step is None and _failed(run, self._threshold):
            run.progress.first_failure_step = run.progress.step


class HalveUntilNoGain(Extension):
    """RNNLM's rule: after the first validation with too small a gain, halve the rate at each; stop at the second."""

    phase = Phase.DECIDE

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self.halving = False

    def after_batch(self, run: Run) -> None:
        if "valid_cost" not in run.values or run.previous.best_cost is None:
            return
        if run.values["valid_cost"] * self._threshold >= run.previous.best_cost:
            if self.halving:
                run.stop("halving")
            self.halving = True
        if self.halving:
            run.progress.rate_factor /= 2

    def state(self) -> dict[str, Any]:
        return {"halving": self.halving}
