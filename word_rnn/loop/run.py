"""A run as extensions see it, and the base class of extensions."""

from copy import copy
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, ClassVar

from word_rnn.loop.best import Best
from word_rnn.loop.profile import Profile
from word_rnn.loop.progress import Budget, Progress
from word_rnn.loop.signals import Requests
from word_rnn.loop.triggers import Trigger, every
from word_rnn.loop.updater import Updater

INTERRUPTED = "interrupted"
FAILED = "error"
DIVERGED = "diverged"


@dataclass
class Run:
    progress: Progress
    updater: Updater
    budget: Budget
    profile: Profile = field(default_factory=Profile)
    extensions: list["Extension"] = field(default_factory=list)
    values: dict[str, float] = field(default_factory=dict)  # what has been measured at this step
    report: dict[str, float] | None = None  # at steps that report: the same, with means since the last report
    requests: Requests = field(default_factory=Requests)
    best: Best = field(init=False)
    previous: Progress = field(init=False)  # the progress before this step

    def __post_init__(self) -> None:
        self.best = Best(self.progress, self.updater)
        self.previous = copy(self.progress)

    @property
    def is_cut_short(self) -> bool:
        """Such a run does nothing extra at its end, so that it resumes as if it had never stopped."""
        return self.progress.stop_reason in (INTERRUPTED, FAILED, DIVERGED)

    @property
    def step_words(self) -> int:
        """The words that this step trained on; none before the first step of this process."""
        return self.progress.words - self.previous.words

    def fired(self, trigger: Trigger) -> bool:
        return trigger(self.previous, self.progress)

    def roll_back(self) -> None:
        self.best.roll_back()
        self.values["rolled_back"] = 1

    def stop(self, reason: str) -> None:
        """Ends the run after this step. The first reason stands, unless it was an interruption."""
        if self.progress.stop_reason in (None, INTERRUPTED):
            self.progress.stop_reason = reason


class Phase(IntEnum):
    """At each event the phases run in this order, so a checkpoint includes every decision of its step.

    Within a phase, extensions run in the order in which they were listed.
    """

    MEASURE = 1
    DECIDE = 2
    SUMMARIZE = 3
    REPORT = 4
    SAVE = 5


class Extension:
    """Override the events that you need."""

    phase = Phase.REPORT
    _kept_attributes: ClassVar[tuple[str, ...]] = ()

    @property
    def may_fail(self) -> bool:
        """Whether an error here only warns. Otherwise it saves and ends the run."""
        return self.phase == Phase.REPORT

    @property
    def name(self) -> str:
        """Its key in checkpoints and in the profile. A class that is renamed must keep its old one."""
        return type(self).__name__

    def before_training(self, run: Run) -> None:
        """Whenever training starts, after `--resume` too."""

    def on_resumption(self, run: Run) -> None:
        """After `before_training`, if the run continues from a checkpoint."""

    def before_epoch(self, run: Run) -> None:
        """Before an epoch's first step."""

    def before_batch(self, run: Run) -> None:
        """Before each step."""

    def after_batch(self, run: Run) -> None:
        """After each step."""

    def after_epoch(self, run: Run) -> None:
        """After `after_batch`, at an epoch's last step."""

    def on_interrupt(self, run: Run) -> None:
        """Before `after_training`, if a signal ended the run."""

    def after_training(self, run: Run) -> None:
        """When the run has stopped for `run.progress.stop_reason`."""

    def on_error(self, run: Run) -> None:
        """Instead of `after_training`, when an exception ends the run."""

    def state(self) -> dict[str, Any]:
        """What to keep in checkpoints, as JSON values."""
        return {name: getattr(self, name) for name in self._kept_attributes}

    def restore(self, state: dict[str, Any]) -> None:
        """Takes back what `state` gave. By default, its keys are attribute names."""
        vars(self).update(state)


class Periodic(Extension):
    """Calls `act` when its trigger fires, and at the end of a finished run."""

    def __init__(self, trigger: Trigger | None = None) -> None:
        self.trigger = trigger or every(1, "epochs")

    def act(self, run: Run) -> None:
        raise NotImplementedError

    def after_batch(self, run: Run) -> None:
        if run.fired(self.trigger) and not self._waits_for_the_end(run):
            self.act(run)

    def after_training(self, run: Run) -> None:
        if run.fired(self.trigger):
            if self._waits_for_the_end(run):
                self.act(run)
        elif run.step_words and not run.is_cut_short:
            self.act(run)

    def _waits_for_the_end(self, run: Run) -> bool:
        """What sums up the last step must wait for the closing validation. Decisions need not."""
        return run.progress.stop_reason is not None and self.phase > Phase.DECIDE
