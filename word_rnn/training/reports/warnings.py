"""Warnings about a run that is going on, but not well."""

from statistics import median

from word_rnn.loop.run import Extension, Run
from word_rnn.messages import warn

OVERFIT_RISE = 0.03  # nats above the best validation cost
OVERFIT_GAP = 1.0  # nats between the validation and the training cost
OVERFIT_VALIDATIONS = 3
STEPS_TO_JUDGE_SPEED = 20


class WarnOfOverfitting(Extension):
    _kept_attributes = ("signs", "warned")

    def __init__(self) -> None:
        self.signs = 0  # validations in a row that looked overfitted
        self.warned = False

    def after_batch(self, run: Run) -> None:
        cost = run.values.get("valid_cost")
        if cost is None or run.progress.best_cost is None:
            return
        is_worse = cost > run.progress.best_cost + OVERFIT_RISE and cost > run.values["cost"] + OVERFIT_GAP
        self.signs = self.signs + 1 if is_worse else 0
        if self.signs >= OVERFIT_VALIDATIONS and not self.warned:
            self.warned = True
            warn(
                f"The model is overfitting: it is learning the training text by heart, and has been getting worse on "
                f"held-out text since step {run.progress.best_step}. That checkpoint is kept, and sampling uses it. "
                "More text helps most; else try fewer --num_epochs, more --dropout or a smaller --rnn_size."
            )


class WarnOfSlowdown(Extension):
    def __init__(self, earlier_words_per_second: float) -> None:
        self._earlier = earlier_words_per_second
        self._speeds: list[float] = []

    def after_batch(self, run: Run) -> None:
        if len(self._speeds) < STEPS_TO_JUDGE_SPEED:
            self._speeds.append((run.progress.words - run.previous.words) / run.values["time_batch"])
            if len(self._speeds) == STEPS_TO_JUDGE_SPEED and median(self._speeds) < self._earlier / 2:
                warn(
                    f"This run is much slower than before: {median(self._speeds):,.0f} words a second, "
                    f"against {self._earlier:,.0f}. Check the device and precision above, and what else is running."
                )
