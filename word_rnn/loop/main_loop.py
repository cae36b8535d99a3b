"""The loop: read a batch, update, tell the extensions."""

from collections.abc import Callable
from copy import copy
from dataclasses import astuple
from typing import Any

from word_rnn.loop.progress import Progress
from word_rnn.loop.run import FAILED, INTERRUPTED, Extension, Run
from word_rnn.loop.signals import Requests, listening
from word_rnn.messages import warn

ReadBatch = Callable[[int, int], Any]  # given the epoch, and the place in it
Rate = Callable[[Progress, float], float]  # the learning rate, given the share of the budget that is used
Total = Callable[[list[float]], list[float]]  # each value summed over the workers, who all wait for each other here


class MainLoop:
    def __init__(self, run: Run, read_batch: ReadBatch, rate: Rate, total: Total, is_chief: bool) -> None:
        self._run = run
        self._read_batch = read_batch
        self._rate = rate
        self._total = total
        self._is_chief = is_chief
        self._extensions = sorted(run.extensions, key=lambda extension: extension.phase)
        self._signals = Requests()  # those that this worker has received
        self._warned: set[tuple[str, type]] = set()
        self._time_origin = run.profile.clock() - run.progress.elapsed_time

    def train(self) -> None:
        run = self._run
        run.previous = copy(run.progress)
        with listening(self._signals):
            try:
                self._agree()  # an extension may set the time budget from the clock, and all workers must set the same
                opening = ["before_training", "on_resumption"] if run.progress.resumed_from else ["before_training"]
                self._announce(*opening)
                run.report = None
                self._agree()
                with run.profile.section("training"):
                    while run.progress.stop_reason is None:
                        self._step()
            except BaseException as error:
                run.progress.stop_reason = FAILED if isinstance(error, Exception) else INTERRUPTED
                self._announce("on_error")
                raise
            if run.progress.stop_reason == INTERRUPTED:
                self._announce("on_interrupt")
            self._announce("after_training")

    def _step(self) -> None:
        run = self._run
        progress = run.progress
        run.previous = copy(progress)
        run.values = {}
        run.report = None
        if progress.position == 0:
            self._announce("before_epoch")
        with run.profile.section("epoch"):
            with run.profile.section("read_data"):
                batch = self._read_batch(progress.epoch, progress.position)
            self._announce("before_batch")
            rate = self._rate(progress, run.budget.share_used(progress))
            start = run.profile.clock()
            with run.profile.section("train"):
                run.values.update(run.updater.update(batch, progress, rate))
            run.values.update(learning_rate=rate, time_batch=run.profile.clock() - start)
            progress.advance(int(run.values.pop("words")))
            self._agree()
            if reason := run.budget.reached(progress):
                run.stop(reason)
            if progress.position > 0:
                self._announce("after_batch")
        if progress.position == 0:
            # One pass for both events, so that a save comes after every decision of this step.
            self._announce("after_batch", "after_epoch", section="after_epoch")

    def _agree(self) -> None:
        """All workers take the chief's clock, and obey a signal that any of them received."""
        run = self._run
        elapsed = run.profile.clock() - self._time_origin if self._is_chief else 0.0
        received = copy(self._signals)
        if received.save:  # it asks for one save, while the other requests stand
            self._signals.save = False
        run.progress.elapsed_time, *votes = self._total([elapsed, *map(float, astuple(received))])
        requests = Requests(*map(bool, votes))
        run.requests = requests
        epoch_ended = run.progress.epoch > run.previous.epoch
        if requests.stop or (requests.finish_epoch and epoch_ended):
            run.stop(INTERRUPTED)

    def _announce(self, *events: str, section: str | None = None) -> None:
        """An error waits until all have heard the event, so that the step is logged and saved whole."""
        profile = self._run.profile
        errors = []
        with profile.section(section or events[0]):
            for extension in self._extensions:
                for event in events:
                    if getattr(type(extension), event) is getattr(Extension, event):
                        continue  # not overridden, so it needs no row in the profile
                    try:
                        with profile.section(extension.name):
                            getattr(extension, event)(self._run)
                    except Exception as error:
                        if extension.may_fail or event == "on_error":
                            self._warn_once(extension, event, error)
                        else:
                            errors.append(error)
        if errors:
            raise errors[0]

    def _warn_once(self, extension: Extension, event: str, error: Exception) -> None:
        problem = f"{extension.name} failed in {event}: {type(error).__name__}: {error}."
        if event == "on_error":
            warn(problem)
        elif (extension.name, type(error)) not in self._warned:
            self._warned.add((extension.name, type(error)))
            warn(f"{problem} The run goes on.")
