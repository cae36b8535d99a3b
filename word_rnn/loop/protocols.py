"""What the loop needs from the model and from the other workers."""

from typing import Any, Protocol

import numpy as np

from word_rnn.loop.progress import Progress

Arrays = dict[str, np.ndarray]


class Updater(Protocol):
    def update(self, batch: Any, progress: Progress, learning_rate: float) -> dict[str, float]:
        """Takes one step and returns `cost`, `words` and other figures. A non-finite step changes nothing."""

    def weights(self) -> Arrays: ...

    def gradients(self) -> Arrays:
        """Those of the last step, before clipping."""

    def training_state(self) -> Arrays:
        """All but the weights that the next step depends on."""

    def restore(self, weights: Arrays, training_state: Arrays) -> None: ...


class Team(Protocol):
    """The workers of a run. All of them must call `total` at the same points, or they wait for each other."""

    @property
    def is_chief(self) -> bool: ...

    def total(self, values: list[float]) -> list[float]:
        """Each value summed over the workers."""


class Alone:
    is_chief = True

    def total(self, values: list[float]) -> list[float]:
        return values
