"""Extensions that watch the costs, and lower the rate or stop the run."""

import math
from dataclasses import dataclass

from word_rnn.loop.run import Extension, Phase, Run
from word_rnn.loop.triggers import on_new_best
from word_rnn.messages import note


def _validation_failed(run: Run, threshold: float) -> bool:
    best = run.best.cost
    return "valid_cost" in run.values and best is not None and run.values["valid_cost"] > best * threshold


@dataclass
class DivideOnPlateau(Extension):
    """GroundHog's patience: a failure takes one away, a new best refills it, and at zero the rate is divided."""

    phase = Phase.DECIDE
    patience: int
    threshold: float
    divisor: float
    rolls_back: bool
    failures: int = 0
    _kept_attributes = ("failures",)

    def after_batch(self, run: Run) -> None:
        if run.fired(on_new_best):
            self.failures = 0
        elif _validation_failed(run, self.threshold):
            self.failures += 1
        if self.failures >= self.patience:
            self.failures = 0
            run.progress.rate_factor /= self.divisor
            back = " and going back to the best weights" if self.rolls_back else ""
            note(f"Validation has stopped improving: dividing the rate by {self.divisor:g}{back}.")
            if self.rolls_back:
                run.roll_back()


@dataclass
class MarkFirstFailure(Extension):
    """Inverse-time decay counts from here."""

    phase = Phase.DECIDE
    threshold: float

    def after_batch(self, run: Run) -> None:
        if run.progress.first_failure_step is None and _validation_failed(run, self.threshold):
            run.progress.first_failure_step = run.progress.step


@dataclass
class HalveUntilNoGain(Extension):
    """RNNLM's rule: after the first validation with too small a gain, halve the rate at each; stop at the second."""

    phase = Phase.DECIDE
    threshold: float
    halving: bool = False
    _kept_attributes = ("halving",)

    def after_batch(self, run: Run) -> None:
        if "valid_cost" not in run.values or run.previous.best_cost is None:
            return
        if run.values["valid_cost"] * self.threshold >= run.previous.best_cost:
            if self.halving:
                run.stop("halving")
            self.halving = True
        if self.halving:
            run.progress.rate_factor /= 2


@dataclass
class StopAtMinimumRate(Extension):
    phase = Phase.DECIDE
    minimum: float
    warmup_steps: int

    def after_batch(self, run: Run) -> None:
        if run.progress.step >= self.warmup_steps and run.values["learning_rate"] < self.minimum:
            run.stop("min_learning_rate")


@dataclass
class StopAtTargetCost(Extension):
    phase = Phase.DECIDE
    target: float
    key: str

    def after_batch(self, run: Run) -> None:
        if run.values.get(self.key, math.inf) <= self.target:
            run.stop("target_cost")


@dataclass
class StopEarly(Extension):
    """After some validations in a row without a new best."""

    phase = Phase.DECIDE
    patience: int
    failures: int = 0
    _kept_attributes = ("failures",)

    def after_batch(self, run: Run) -> None:
        if "valid_cost" in run.values:
            self.failures = 0 if run.fired(on_new_best) else self.failures + 1
            if self.failures >= self.patience:
                run.stop("early_stopping")
