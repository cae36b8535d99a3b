"""Measures the model on held-out text, and tracks the best it has been."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from word_rnn.costs import perplexity
from word_rnn.loop.run import Extension, Phase, Run
from word_rnn.loop.triggers import Trigger

Evaluate = Callable[[], tuple[float, float]]  # cost in nats a token, and accuracy


class Validate(Extension):
    """Adds `valid_*` values; `test_*` on a new best; `train_*` if the training text is given too."""

    phase = Phase.MEASURE

    def __init__(
        self, trigger: Trigger, data: Mapping[str, Evaluate], first_batch: Evaluate, highest_sane_cost: float
    ) -> None:
        self._trigger, self._data, self._first_batch = trigger, data, first_batch
        self._highest_sane_cost = highest_sane_cost
        self.best: dict[str, float] = {}  # the figures of the best checkpoint

    def before_training(self, run: Run) -> None:
        # An untrained model is a baseline, never the best: sampling would prefer it to a half-trained one.
        if run.progress.step == 0 and "valid" in self._data:
            self._measure(run, "valid")
            run.values["cost"], run.values["accuracy"] = self._first_batch()

    def after_batch(self, run: Run) -> None:
        if run.fired(self._trigger):
            self._validate(run)

    def after_training(self, run: Run) -> None:
        if run.is_cut_short or run.progress.step == run.previous.step:
            return
        if not run.fired(self._trigger):
            self._validate(run)
        if "test" in self._data and "valid" not in self._data:  # then the last model is the one that is used
            self.best = self._measure(run, "test")

    def state(self) -> dict[str, Any]:
        return {"best": self.best}

    def _validate(self, run: Run) -> None:
        progress = run.progress
        if "train" in self._data:
            self._measure(run, "train")
        if "valid" not in self._data:
            return
        figures = self._measure(run, "valid")
        if figures["valid_cost"] < (self._highest_sane_cost if progress.best_cost is None else progress.best_cost):
            progress.best_cost, progress.best_step = figures["valid_cost"], progress.step
            self.best = figures | (self._measure(run, "test") if "test" in self._data else {})

    def _measure(self, run: Run, name: str) -> dict[str, float]:
        cost, accuracy = self._data[name]()
        figures = {"cost": cost, "perplexity": perplexity(cost), "entropy": cost / math.log(2), "accuracy": accuracy}
        named = {f"{name}_{key}": value for key, value in figures.items()}
        run.values.update(named)
        return named


class LeaveTimeToFinish(Extension):
    """Shortens a time budget by what the closing evaluation and save will take, so that the run ends on time."""

    phase = Phase.DECIDE

    def __init__(self, seconds: float, evaluated_tokens: int) -> None:
        self._seconds, self._evaluated_tokens = seconds, evaluated_tokens
        self._fastest_step = math.inf

    def after_batch(self, run: Run) -> None:
        # Only the agreed clock may be used, or workers would stop at different steps.
        self._fastest_step = min(self._fastest_step, run.progress.elapsed_time - run.previous.elapsed_time)
        evaluation_steps = self._evaluated_tokens / (run.progress.words - run.previous.words)
        closing = 1.5 + evaluation_steps * self._fastest_step  # a token takes no longer to evaluate than to train on
        run.budget = replace(run.budget, seconds=max(self._seconds - closing, self._seconds / 2))
