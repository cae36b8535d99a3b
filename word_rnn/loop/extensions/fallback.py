"""Keeps a copy of a good model in memory, for plateaus and divergence to go back to."""

from collections.abc import Callable

from word_rnn.loop.protocols import Arrays
from word_rnn.loop.run import Extension, Phase, Run
from word_rnn.loop.triggers import Trigger


class KeepFallback(Extension):
    """In memory, because only the chief worker can see the save folder's checkpoints as they are written."""

    phase = Phase.SAVE

    def __init__(
        self, trigger: Trigger, is_sane: Callable[[Arrays], bool], earlier: tuple[Arrays, Arrays] | None = None
    ) -> None:
        self._trigger, self._is_sane, self._copy = trigger, is_sane, earlier

    def before_training(self, run: Run) -> None:
        self._copy = self._copy or (run.updater.weights(), run.updater.training_state())

    def after_batch(self, run: Run) -> None:
        if run.fired(self._trigger) and self._is_sane(weights := run.updater.weights()):
            self._copy = None  # so that two are never held at once
            self._copy = weights, run.updater.training_state()

    def roll_back(self, run: Run) -> None:
        """Weights and moments go back. The step count and the place in the text go on."""
        assert self._copy is not None
        run.updater.restore(*self._copy)
