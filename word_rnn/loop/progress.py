"""How far a run has come. With the updater's arrays and the extensions' states, it is all that resuming needs."""

from dataclasses import dataclass


@dataclass
class Progress:
    steps_per_epoch: int
    step: int = 0  # steps done
    epoch: int = 0  # epochs done
    position: int = 0  # steps done in the current epoch
    elapsed_time: float = 0.0  # seconds, over all sittings of the run
    words: int = 0
    rate_factor: float = 1.0  # what plateaus and divergence have made of the scheduled rate
    first_failure_step: int | None = None  # the first validation that did not improve
    best_cost: float | None = None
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
            self.epoch, self.position = self.epoch + 1, 0
