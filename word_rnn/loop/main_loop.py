"""The loop: read a batch, update, tell the extensions."""

from collections.abc import Callable
from copy import copy
from dataclasses import astuple
from typing import Any

from word_rnn.loop.protocols import Alone, Team
from word_rnn.loop.run import FAILED, INTERRUPTED, Extension, Run
from word_rnn.loop.schedule import Schedule
from word_rnn.loop.signals import Requests, listening
from word_rnn.messages import warn


class MainLoop:
    def __init__(
        self, run: Run, read_batch: Callable[[int, int], Any], schedule: Schedule, team: Team | None = None
    ) -> None:
        self._run, self._read_batch, self._schedule, self._team = run, read_batch, schedule, team or Alone()
        self._extensions = sorted(run.extensions, key=lambda extension: extension.phase)
        self._signals = Requests()
        self._warned: set[tuple[str, str]] = set()
        self._time_origin = run.profile.clock() - run.progress.elapsed_time

    def train(self) -> None:
        run, progress = self._run, self._run.progress
        with listening(self._signals):
            try:
                self._announce("before_training", *["on_resumption"] * bool(progress.resumed_from))
                run.report = None
                self._agree()
                with run.profile.section("training"):
                    while progress.stop_reason is None:
                        self._step()
            except BaseException:
                progress.stop_reason = FAILED
                self._announce("on_error")
                raise
            if progress.stop_reason == INTERRUPTED:
                self._announce("on_interrupt")
            self._announce("after_training")

    def _step(self) -> None:
        run, progress, section = self._run, self._run.progress, self._run.profile.section
        run.previous, run.values, run.report = copy(progress), {}, None
        if progress.position == 0:
            self._announce("before_epoch")
        with section("epoch"):
            with section("read_data"):
                batch = self._read_batch(progress.epoch, progress.position)
            self._announce("before_batch")
            rate, start = self._schedule.rate(progress, run.budget.share_used(progress)), run.profile.clock()
            with section("train"):
                run.values.update(run.updater.update(batch, progress, rate))
            run.values.update(learning_rate=rate, time_batch=run.profile.clock() - start)
            progress.advance(int(run.values.pop("words")))
            self._agree()
            if reason := run.budget.reached(progress):
                run.stop(reason)
            if progress.position:
                self._announce("after_batch")
        if progress.position == 0:
            # One pass for both events, so that a save comes after every decision of this step.
            self._announce("after_batch", "after_epoch", section="after_epoch")

    def _agree(self) -> None:
        """All workers take the chief's clock, and obey a signal that any of them received."""
        run, signals = self._run, self._signals
        elapsed = run.profile.clock() - self._time_origin if self._team.is_chief else 0.0
        received = astuple(signals)
        run.progress.elapsed_time, *requested = self._team.total([elapsed, *map(float, received)])
        earlier, run.requests = run.requests, Requests(*map(bool, requested))
        run.requests.acknowledge(earlier)
        if Requests(*received).save:
            signals.save = False
        epoch_ended = run.progress.epoch > run.previous.epoch
        if run.requests.stop or (run.requests.finish_epoch and epoch_ended):
            run.stop(INTERRUPTED)

    def _announce(self, *events: str, section: str | None = None) -> None:
        profile = self._run.profile
        with profile.section(section or events[0]):
            for extension in self._extensions:
                for event in events:
                    if getattr(type(extension), event) is not getattr(Extension, event):
                        with profile.section(extension.name):
                            self._call(extension, event)

    def _call(self, extension: Extension, event: str) -> None:
        try:
            getattr(extension, event)(self._run)
        except Exception as error:
            if not extension.may_fail and event != "on_error":
                raise
            if (key := (extension.name, type(error).__name__)) not in self._warned or event == "on_error":
                self._warned.add(key)
                outcome = "" if event == "on_error" else " The run goes on."
                warn(f"{extension.name} failed in {event}: {type(error).__name__}: {error}.{outcome}")
