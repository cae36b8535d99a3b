"""All that the loop knows of the model that it trains."""

from typing import Any, Protocol

from word_rnn.loop.profile import CompiledTimes
from word_rnn.loop.progress import Progress

Snapshot = dict[str, Any]  # arrays by name, which the loop only passes on


class Updater(Protocol):
    """What a run needs from the model."""

    times: dict[str, CompiledTimes]

    @property
    def words_per_second(self) -> float | None: ...

    def update(self, batch: Any, progress: Progress, learning_rate: float) -> dict[str, float]:
        """Takes one step and returns `cost`, `words` and other figures. A non-finite step changes nothing."""

    def weights(self) -> Snapshot: ...

    def gradients(self) -> Snapshot:
        """Those of the last step, before clipping."""

    def training_state(self) -> Snapshot:
        """All but the weights that the next step depends on."""

    def restore(self, weights: Snapshot, training_state: Snapshot) -> None: ...
