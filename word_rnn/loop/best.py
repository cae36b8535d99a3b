"""A run's best model. Validation offers it new ones; rolling back, saving and the summary ask it."""

from typing import Any

from word_rnn.loop.progress import Progress
from word_rnn.loop.updater import Snapshot, Updater


class Best:
    """Until a model has been validated it has no step or cost, and holds only weights to fall back on.

    They are in memory, because of several workers only the chief sees the save folder.
    """

    def __init__(self, progress: Progress, updater: Updater) -> None:
        self._progress = progress  # has the step and the cost, so that triggers and checkpoints see them
        self._updater = updater
        self.weights: Snapshot = {}
        self.training_state: Snapshot = {}
        self.unsaved: Any = None  # its checkpoint, for as long as that has not reached the save folder

    @property
    def step(self) -> int | None:
        return self._progress.best_step

    @property
    def cost(self) -> float | None:
        return self._progress.best_cost

    @property
    def is_the_present_model(self) -> bool:
        return self.step == self._progress.step

    def offer(self, cost: float) -> None:
        """The present model has this validation cost."""
        if self.cost is None or cost < self.cost:
            self._progress.best_step = self._progress.step
            self._progress.best_cost = cost
            self.hold(self._updater.weights())

    def take_up(self, step: int | None, cost: float | None, weights: Snapshot, training_state: Snapshot) -> None:
        """That of the run that is resumed."""
        self._progress.best_step = step
        self._progress.best_cost = cost
        self.weights = weights
        self.training_state = training_state

    def hold(self, present_weights: Snapshot) -> None:
        self.release_weights()  # so that two training states are never held at once
        self.weights = present_weights
        self.training_state = self._updater.training_state()

    def release_weights(self) -> None:
        self.weights = {}
        self.training_state = {}

    def roll_back(self) -> None:
        """Weights and moments go back. The step count and the place in the text go on."""
        self._updater.restore(self.weights, self.training_state)
