"""Extensions that steer: they go back to better weights, lower the rate, or stop the run."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from word_rnn.loop.run import DIVERGED, Extension, Phase, Run, Snapshot
from word_rnn.loop.triggers import Trigger, on_new_best
from word_rnn.messages import note, warn

RATE_DIVISOR = 3  # after the cost has exploded
FAILURES_ALLOWED = {"rollback": 5, "warn": 100, "stop": 0}  # by reaction
SECONDS_TO_CLOSE = 2.5  # for compiling the evaluation, the plots and the last save
LEAST_TRAINING_SHARE = 0.6  # of a time budget
STEPS_TO_FORGIVE = 1000  # after so many healthy steps, earlier failures no longer count


@dataclass
class KeepFallback(Extension):
    """Keeps a good model to go back to. In memory, because only the chief worker sees the save folder."""

    phase = Phase.MEASURE  # listed after the validation, so a new best is in hand before anything is decided
    trigger: Trigger
    is_sane: Callable[[Snapshot], bool]
    kept: tuple[Snapshot, Snapshot] | None = None  # weights and training state

    def before_training(self, run: Run) -> None:
        if self.kept is None:
            self.kept = run.updater.weights(), run.updater.training_state()

    def after_batch(self, run: Run) -> None:
        if run.fired(self.trigger):
            weights = run.updater.weights()
            if self.is_sane(weights):
                self.kept = None  # so that two are never held at once
                self.kept = weights, run.updater.training_state()

    def roll_back(self, run: Run) -> None:
        """Weights and moments go back. The step count and the place in the text go on."""
        assert self.kept is not None
        run.updater.restore(*self.kept)
        run.values["rolled_back"] = 1


class Decider(Extension):
    phase = Phase.DECIDE


@dataclass
class GuardAgainstDivergence(Decider):
    """Reacts to a cost that has exploded. The updater has already refused the step if it was not finite."""

    reaction: str
    highest_sane_cost: float
    fallback: KeepFallback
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
            self.fallback.roll_back(run)


def _validation_failed(run: Run, threshold: float) -> bool:
    best = run.progress.best_cost
    return "valid_cost" in run.values and best is not None and run.values["valid_cost"] > best * threshold


@dataclass
class DivideOnPlateau(Decider):
    """GroundHog's patience: a failure takes one away, a new best refills it, and at zero the rate is divided."""

    patience: int
    threshold: float
    divisor: float
    fallback: KeepFallback | None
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
            back = " and going back to the best weights" if self.fallback else ""
            note(f"Validation has stopped improving: dividing the rate by {self.divisor:g}{back}.")
            if self.fallback:
                self.fallback.roll_back(run)


@dataclass
class MarkFirstFailure(Decider):
    """Inverse-time decay counts from here."""

    threshold: float

    def after_batch(self, run: Run) -> None:
        if run.progress.first_failure_step is None and _validation_failed(run, self.threshold):
            run.progress.first_failure_step = run.progress.step


@dataclass
class HalveUntilNoGain(Decider):
    """RNNLM's rule: after the first validation with too small a gain, halve the rate at each; stop at the second."""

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
class StopAtMinimumRate(Decider):
    minimum: float
    warmup_steps: int

    def after_batch(self, run: Run) -> None:
        if run.progress.step >= self.warmup_steps and run.values["learning_rate"] < self.minimum:
            run.stop("min_learning_rate")


@dataclass
class StopAtTargetCost(Decider):
    target: float
    key: str

    def after_batch(self, run: Run) -> None:
        if run.values.get(self.key, math.inf) <= self.target:
            run.stop("target_cost")


@dataclass
class StopEarly(Decider):
    """After some validations in a row without a new best."""

    patience: int
    failures: int = 0
    _kept_attributes = ("failures",)

    def after_batch(self, run: Run) -> None:
        if "valid_cost" in run.values:
            self.failures = 0 if run.fired(on_new_best) else self.failures + 1
            if self.failures >= self.patience:
                run.stop("early_stopping")


@dataclass
class LeaveTimeToFinish(Decider):
    """Shortens a time budget by what the closing evaluation and save will take, so that the run ends on time.

    On a slow or busy machine, starting and closing could take all of it. There the run trains even so, and ends late.
    """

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
