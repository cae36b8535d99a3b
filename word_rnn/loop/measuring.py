"""Extensions that measure: the cost on held-out text, and the means that make a report."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import psutil

from word_rnn.loop.run import Periodic, Phase, Run
from word_rnn.loop.triggers import Trigger

Figures = dict[str, float]  # with a "cost" and an "accuracy" among them

AVERAGED = ("cost", "accuracy", "gradient_norm", "time_batch")


@dataclass
class Validate(Periodic):
    """Adds `valid_*` values; `test_*` on a new best; `train_*` if the training text is given too."""

    phase = Phase.MEASURE
    trigger: Trigger
    texts: Mapping[str, Callable[[], Figures]]
    glance: Callable[[str], Figures]  # evaluates a small part of the named text: enough for a model that has not begun
    highest_sane_cost: float
    starts_trained: bool = False

    def before_training(self, run: Run) -> None:
        if run.progress.step > 0 or "valid" not in self.texts:
            return
        figures = self.glance("train")
        run.values.update(cost=figures["cost"], accuracy=figures["accuracy"])
        if self.starts_trained:  # it is the one to beat, so the run cannot end worse than it began
            self.act(run)
        else:  # a baseline, never the best: sampling would prefer it to a half-trained model
            run.values.update(_named("valid", self.glance("valid")))

    def act(self, run: Run) -> None:
        self._measure(run, "train")
        self._measure(run, "valid")
        if run.values.get("valid_cost", math.inf) < self.highest_sane_cost:
            run.best.offer(run.values["valid_cost"])
        # The start is seldom the best for long, and the run's end tests it if it is.
        if run.best.is_the_present_model and run.progress.step > 0:
            self._measure(run, "test")

    def after_training(self, run: Run) -> None:
        super().after_training(run)
        if "valid" not in self.texts and run.step_words and not run.is_cut_short:
            self._measure(run, "test")  # with no best, the last model is the one that is used

    def _measure(self, run: Run, text: str) -> None:
        if text in self.texts:
            run.values.update(_named(text, self.texts[text]()))


def _named(text: str, figures: Figures) -> Figures:
    return {f"{text}_{name}": value for name, value in figures.items()}


@dataclass
class MakeReport(Periodic):
    """Sets `run.report`: this step's values, with means since the last report and over the epoch."""

    phase = Phase.SUMMARIZE
    name = "Average"
    _kept_attributes = ("window", "epoch")
    trigger: Trigger
    window: dict[str, float] = field(default_factory=dict)  # sums since the last report, and their number of "steps"
    epoch: dict[str, float] = field(default_factory=dict)  # the same, since the epoch began

    def before_training(self, run: Run) -> None:
        if run.values:
            self._report(run, {})

    def after_batch(self, run: Run) -> None:
        _add(self.window, {key: run.values[key] for key in AVERAGED if key in run.values})
        _add(self.epoch, {"epoch_cost": run.values["cost"]})
        super().after_batch(run)

    def act(self, run: Run) -> None:
        means = _take_means(self.window)
        if run.progress.position == 0:
            means |= _take_means(self.epoch)
        if "cost" in means:
            means["entropy"] = means["cost"] / math.log(2)
        seconds = means.get("time_batch", run.values["time_batch"])
        means["words_per_second"] = run.step_words / max(seconds, 1e-9)
        self._report(run, means)

    def _report(self, run: Run, means: dict[str, float]) -> None:
        place = {"step": run.progress.step, "epoch": run.progress.epochs, "elapsed_time": run.progress.elapsed_time}
        run.report = place | run.values | means | {"memory_mb": psutil.Process().memory_info().rss / 1e6}


def _add(sums: dict[str, float], values: dict[str, float]) -> None:
    if all(math.isfinite(value) for value in values.values()):
        for key, value in (values | {"steps": 1}).items():
            sums[key] = sums.get(key, 0) + value


def _take_means(sums: dict[str, float]) -> dict[str, float]:
    """Empties the sums."""
    means = {key: total / sums["steps"] for key, total in sums.items() if key != "steps"}
    sums.clear()
    return means
