"""Decides when to save, and makes sure that a failure is heard."""

from collections.abc import Callable

from word_rnn.errors import WordRnnError
from word_rnn.loop.run import DIVERGED, Extension, Phase, Run
from word_rnn.loop.triggers import Trigger
from word_rnn.messages import note, warn


class Save(Extension):
    phase = Phase.SAVE

    def __init__(self, trigger: Trigger, save: Callable[[Run], str]) -> None:
        """`save` writes a checkpoint and returns its path."""
        self._trigger, self._save = trigger, save
        self._saved_step = 0

    def before_training(self, run: Run) -> None:
        self._saved_step = run.progress.step

    def after_batch(self, run: Run) -> None:
        if run.progress.stop_reason or not (run.requests.save or run.fired(self._trigger)):
            return
        try:
            self._save_once(run, announce=run.requests.save)
        except WordRnnError as error:  # the disk may have room again by the next save
            warn(f"NOT SAVED. {error} Training goes on, and will try again at the next save.")

    def after_training(self, run: Run) -> None:
        if run.progress.stop_reason != DIVERGED:
            self._save_once(run, announce=False)

    def on_error(self, run: Run) -> None:
        self._save_once(run, announce=True)

    def _save_once(self, run: Run, announce: bool) -> None:
        if run.progress.step != self._saved_step:
            path = self._save(run)
            self._saved_step = run.progress.step
            if announce:
                note(f"Saved {path}.")
