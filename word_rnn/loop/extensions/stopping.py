"""Reasons to stop before the budget is used."""

from typing import Any

from word_rnn.loop.run import Extension, Phase, Run
from word_rnn.loop.triggers import on_new_best


class StopAtMinimumRate(Extension):
    phase = Phase.DECIDE

    def __init__(self, minimum: float, warmup_steps: int) -> None:
        self._minimum, self._warmup_steps = minimum, warmup_steps

    def after_batch(self, run: Run) -> None:
        if run.progress.step >= self._warmup_steps and run.values["learning_rate"] < self._minimum:
            run.stop("min_learning_rate")


class StopAtTargetCost(Extension):
    phase = Phase.DECIDE

    def __init__(self, target: float, key: str) -> None:
        self._target, self._key = target, key

    def after_batch(self, run: Run) -> None:
        if self._key in run.values and run.values[self._key] <= self._target:
            run.stop("target_cost")


class StopEarly(Extension):
    """After some validations in a row without a new best."""

    phase = Phase.DECIDE

    def __init__(self, patience: int) -> None:
        self._patience = patience
        self.failures = 0

    def after_batch(self, run: Run) -> None:
        if "valid_cost" in run.values:
            self.failures = 0 if run.fired(on_new_best) else self.failures + 1
            if self.failures >= self._patience:
                run.stop("early_stopping")

    def state(self) -> dict[str, Any]:
        return {"failures": self.failures}
