"""Averages the steps' figures over each report's window and over each epoch."""

import math
from typing import Any

import psutil

from word_rnn.loop.run import Extension, Phase, Run
from word_rnn.loop.triggers import Trigger

AVERAGED = ("cost", "accuracy", "gradient_norm", "time_batch")


class Window:
    """Running means, as plain data so that they cross a checkpoint."""

    def __init__(self, sums: dict[str, float] | None = None) -> None:
        self.sums = sums or {}

    def add(self, values: dict[str, float]) -> None:
        if all(math.isfinite(value) for value in values.values()):
            for key, value in (values | {"steps": 1}).items():
                self.sums[key] = self.sums.get(key, 0) + value

    def close(self) -> dict[str, float]:
        sums, self.sums = self.sums, {}
        return {key: total / sums["steps"] for key, total in sums.items() if key != "steps"}


class Average(Extension):
    """Sets `run.report` at the steps of its trigger, and at the last."""

    phase = Phase.SUMMARIZE

    def __init__(self, trigger: Trigger) -> None:
        self._trigger = trigger
        self._window, self._epoch = Window(), Window()

    def before_training(self, run: Run) -> None:
        if run.values:
            run.report = self._report(run, {})

    def after_batch(self, run: Run) -> None:
        self._window.add({key: run.values[key] for key in AVERAGED if key in run.values})
        self._epoch.add({"epoch_cost": run.values["cost"]})
        if run.progress.stop_reason is None and run.fired(self._trigger):
            self._close(run)

    def after_training(self, run: Run) -> None:
        if run.progress.step > run.previous.step and (run.fired(self._trigger) or not run.is_cut_short):
            self._close(run)

    def state(self) -> dict[str, Any]:
        return {"window": self._window.sums, "epoch": self._epoch.sums}

    def restore(self, state: dict[str, Any]) -> None:
        self._window, self._epoch = Window(state["window"]), Window(state["epoch"])

    def _close(self, run: Run) -> None:
        means = self._window.close() | (self._epoch.close() if run.progress.position == 0 else {})
        if "cost" in means:
            means["entropy"] = means["cost"] / math.log(2)
        seconds = means.get("time_batch", run.values["time_batch"])
        means["words_per_second"] = (run.progress.words - run.previous.words) / max(seconds, 1e-9)
        run.report = self._report(run, means)

    def _report(self, run: Run, means: dict[str, float]) -> dict[str, float]:
        progress = run.progress
        place = {"step": progress.step, "epoch": progress.epochs, "elapsed_time": progress.elapsed_time}
        return place | run.values | means | {"memory_mb": psutil.Process().memory_info().rss / 1e6}
