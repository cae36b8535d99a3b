"""How long a run lasts and what its learning rate is, as pure functions of its progress."""

from dataclasses import dataclass

from word_rnn.loop.progress import Progress

DECAY_SHARE = 0.7  # of a linear schedule: the rate holds, then falls to zero over this last part


@dataclass(frozen=True)
class Budget:
    epochs: float | None = None
    steps: int | None = None
    seconds: float | None = None

    def shares_used(self, progress: Progress) -> dict[str, float]:
        """By the name of each limit's flag, which is also the reason given when it ends the run."""
        limits = {
            "num_epochs": (progress.epochs, self.epochs),
            "max_steps": (progress.step, self.steps),
            "max_minutes": (progress.elapsed_time, self.seconds),
        }
        return {name: used / limit for name, (used, limit) in limits.items() if limit is not None}

    def share_used(self, progress: Progress) -> float:
        """Of the nearest limit."""
        return min(1.0, max(self.shares_used(progress).values(), default=0.0))

    def reached(self, progress: Progress) -> str | None:
        return next((name for name, share in self.shares_used(progress).items() if share >= 1), None)


@dataclass(frozen=True)
class Schedule:
    shape: str  # "linear", "exponential" or "constant"
    peak_rate: float
    warmup_steps: int = 0
    decay_rate: float = 1.0
    decay_after: int = 0
    inverse_time_steps: float | None = None

    def rate(self, progress: Progress, share_used: float) -> float:
        """The rate of the next step. This is the one place that sets it."""
        rate = self.peak_rate * progress.rate_factor
        if progress.step < self.warmup_steps:
            rate *= (progress.step + 1) / self.warmup_steps
        if self.shape == "linear":
            rate *= min(1.0, (1 - share_used) / DECAY_SHARE)
        elif self.shape == "exponential":
            rate *= self.decay_rate ** max(0, progress.epoch - self.decay_after)
        if self.inverse_time_steps and progress.first_failure_step is not None:
            rate /= 1 + (progress.step - progress.first_failure_step) / self.inverse_time_steps
        return rate
