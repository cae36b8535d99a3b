"""When a run is saved."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from word_rnn.loop.run import DIVERGED, FAILED, Extension, Phase, Run
from word_rnn.loop.triggers import Trigger
from word_rnn.messages import WordRnnError, note, warn
from word_rnn.store.record import Checkpoint


@dataclass
class Save(Extension):
    """Decides when to save, and sees to it that the best model reaches the folder, however late."""

    phase = Phase.SAVE
    trigger: Trigger
    snapshot: Callable[[Run], Checkpoint]
    write: Callable[[Checkpoint], Path]
    saved_step: int = 0

    def before_training(self, run: Run) -> None:
        self.saved_step = run.progress.step
        if run.best.step == 0 and not run.progress.resumed_from:
            run.best.unsaved = self.snapshot(run)  # the start of fine-tuning, which is saved only if nothing beats it

    def after_batch(self, run: Run) -> None:
        if run.progress.stop_reason is None and (run.requests.save or run.fired(self.trigger)):
            try:
                self._save(run, announce=run.requests.save)
            except WordRnnError as error:  # the disk may have room again by the next save
                warn(f"NOT SAVED. {error} Training goes on, and will try again at the next save.")

    def after_training(self, run: Run) -> None:
        if run.progress.stop_reason == DIVERGED:
            self._save_overdue_best(run)
        else:
            self._save(run, announce=False)

    def on_error(self, run: Run) -> None:
        if run.progress.stop_reason == FAILED:  # not on a second Ctrl-C, which may come in the middle of a step
            self._save(run, announce=True)

    def _save(self, run: Run, announce: bool) -> None:
        is_saved = run.progress.step == self.saved_step
        is_best = run.best.is_the_present_model
        if is_saved or not is_best:
            self._save_overdue_best(run)
        if is_saved:
            return
        checkpoint = self.snapshot(run)
        if is_best:
            run.best.unsaved = checkpoint
        path = self.write(checkpoint)
        self.saved_step = checkpoint.step
        if is_best:
            run.best.unsaved = None
        if announce:
            note(f"Saved {path}.")

    def _save_overdue_best(self, run: Run) -> None:
        if run.best.unsaved is None:
            return
        try:
            note(f"Saved {self.write(run.best.unsaved)}, the best model so far.")
        except WordRnnError as error:
            warn(f"The best model so far, of step {run.best.unsaved.step:,}, is still not saved. {error}")
        else:
            self.saved_step = max(self.saved_step, run.best.unsaved.step)
            run.best.unsaved = None
