"""How far a run has come, and how far it may go."""

from dataclasses import dataclass


@dataclass
class Progress:
    """With the updater's arrays and the extensions' states, this is all that resuming needs."""

    steps_per_epoch: int
    step: int = 0  # steps done
    epoch: int = 0  # epochs done
    position: int = 0  # steps done in the current epoch
    elapsed_time: float = 0.0  # seconds, over all the times that the run was started
    words: int = 0
    rate_factor: float = 1.0  # what plateaus and divergence have made of the scheduled rate
    first_failure_step: int | None = None  # the first validation that did not improve
    best_cost: float | None = None  # the lowest validation cost, which the next must beat
    best_step: int | None = None
    resumed_from: str | None = None
    stop_reason: str | None = None

    @property
    def epochs(self) -> float:
        return self.epoch + self.position / self.steps_per_epoch

    def advance(self, words: int) -> None:
        self.step += 1
        self.words += words
        self.position += 1
        if self.position == self.steps_per_epoch:
            self.epoch += 1
            self.position = 0


@dataclass(frozen=True)
class Budget:
    epochs: float | None = None
    steps: int | None = None
    seconds: float | None = None

    def share_used(self, progress: Progress) -> float:
        """Of the nearest limit."""
        return min(1.0, max(self._shares_used(progress).values(), default=0.0))

    def reached(self, progress: Progress) -> str | None:
        """The flag whose limit ends the run, if any."""
        return next((name for name, share in self._shares_used(progress).items() if share >= 1), None)

    def _shares_used(self, progress: Progress) -> dict[str, float]:
        limits = {
            "num_epochs": (progress.epochs, self.epochs),
            "max_steps": (progress.step, self.steps),
            "max_minutes": (progress.elapsed_time, self.seconds),
        }
        return {name: used / limit for name, (used, limit) in limits.items() if limit is not None}
