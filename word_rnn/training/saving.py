"""A run's checkpoints: which folder they claim, what goes into one, when it is saved, and how it comes back."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from word_rnn.files import make_private, unused_path
from word_rnn.loop.deciding import KeepFallback
from word_rnn.loop.run import DIVERGED, FAILED, Extension, Phase, Run
from word_rnn.loop.triggers import Trigger
from word_rnn.messages import WordRnnError, note, warn
from word_rnn.model import Arrays
from word_rnn.sources.supplied import COPIES, keep_copy
from word_rnn.store.checkpoint import Checkpoint, Record
from word_rnn.store.legacy import is_legacy
from word_rnn.store.loading import EARLIER_RUNS, checkpoints_in
from word_rnn.store.save_folder import SaveFolder
from word_rnn.training.plan import Plan
from word_rnn.training.resume import Earlier

# Until a run has a best checkpoint, what it would fall back on is stored with the training state.
_FALLBACK_PREFIXES = ("fallback/weights/", "fallback/state/")


def claim_folders(plan: Plan, folder: SaveFolder) -> Path:
    """Makes the save folder this run's, and returns the run's log folder."""
    continued = plan.continued
    logs = Path(plan.settings.log_dir).expanduser()
    if continued and continued.is_in_place and continued.checkpoint.record.corpus:
        record = continued.checkpoint.record
        if plan.settings.run_name not in (None, record.run, record.given.get("run_name")):
            raise WordRnnError(f"--run_name cannot rename the run in {folder.path}, {record.run}. Leave it out.")
        log_folder = logs / Path(record.run).name
    else:
        log_folder = unused_path(logs / (plan.settings.run_name or time.strftime("%Y%m%d-%H%M%S")))
    log_folder.mkdir(parents=True, exist_ok=True)
    for path in plan.splits.paths:
        keep_copy(path, folder.path)
    # These hold phrases and samples, and may be older than this run. The folders around them are the user's.
    for path in [log_folder, folder.path / EARLIER_RUNS, folder.path / COPIES, *checkpoints_in(folder.path)]:
        make_private(path)
    if continued and continued.is_in_place:
        for path in continued.damaged:
            folder.set_aside(path)
        folder.is_this_runs = True
        return log_folder
    if archive := folder.archive():
        note(f"{folder.path} already holds a model. At this run's first save it moves to {archive}.")
    elif is_legacy(folder.path) and (olds := sorted(folder.path.glob("model.ckpt-*.index"))):
        note(f"{folder.path} holds a model of the original tool. It stays, as --save_dir {olds[-1].with_suffix('')}.")
    if continued:  # the new folder must hold the best model, even if this run never beats it
        by_step = {found.step: found for found in (continued.best, continued.checkpoint) if found}
        folder.take_over([replace(c, record=replace(c.record, run=log_folder.name)) for c in by_step.values()])
    return log_folder


@dataclass
class Save(Extension):
    """Decides when to save, and sees to it that the best model reaches the folder, however late."""

    phase = Phase.SAVE
    trigger: Trigger
    snapshot: Callable[[Run], Checkpoint]
    write: Callable[[Checkpoint], Path]
    saved_step: int = 0
    unsaved_best: Checkpoint | None = None

    def before_training(self, run: Run) -> None:
        self.saved_step = run.progress.step
        if run.progress.best_step == 0 and not run.progress.resumed_from:
            self.unsaved_best = self.snapshot(run)  # the start of fine-tuning, which is saved only if nothing beats it

    def after_batch(self, run: Run) -> None:
        if run.progress.stop_reason is None and (run.requests.save or run.fired(self.trigger)):
            try:
                self._save(run, announce=run.requests.save)
            except WordRnnError as error:  # the disk may have room again by the next save
                warn(f"NOT SAVED. {error} Training goes on, and will try again at the next save.")

    def after_training(self, run: Run) -> None:
        if run.progress.stop_reason == DIVERGED:
            self._save_overdue_best()
        else:
            self._save(run, announce=False)

    def on_error(self, run: Run) -> None:
        if run.progress.stop_reason == FAILED:  # not on a second Ctrl-C, which may come in the middle of a step
            self._save(run, announce=True)

    def _save(self, run: Run, announce: bool) -> None:
        is_saved = run.progress.step == self.saved_step
        is_best = run.progress.step == run.progress.best_step
        if is_saved or not is_best:
            self._save_overdue_best()
        if is_saved:
            return
        checkpoint = self.snapshot(run)
        if is_best:
            self.unsaved_best = checkpoint
        path = self.write(checkpoint)
        self.saved_step = checkpoint.step
        if is_best:
            self.unsaved_best = None
        if announce:
            note(f"Saved {path}.")

    def _save_overdue_best(self) -> None:
        if self.unsaved_best is None:
            return
        try:
            note(f"Saved {self.write(self.unsaved_best)}, the best model so far.")
        except WordRnnError as error:
            warn(f"The best model so far, of step {self.unsaved_best.step:,}, is still not saved. {error}")
        else:
            self.saved_step = max(self.saved_step, self.unsaved_best.step)
            self.unsaved_best = None


def snapshot(plan: Plan, run_name: str, device: str, fallback: KeepFallback, run: Run) -> Checkpoint:
    weights = run.updater.weights()
    if not plan.is_sane(weights):
        raise WordRnnError(f"The weights have diverged at step {run.progress.step}. Use a lower --learning_rate.")
    training_state = run.updater.training_state()
    may_go_on = run.progress.stop_reason is None or run.is_cut_short
    if run.progress.best_step is None and may_go_on and fallback.kept:
        for prefix, arrays in zip(_FALLBACK_PREFIXES, fallback.kept, strict=True):
            training_state |= {prefix + name: array for name, array in arrays.items()}
    states = {}
    for key, extension in _by_key(run.extensions).items():
        try:
            if state := extension.state():
                states[key] = json.loads(json.dumps(state))
        except Exception as error:  # a user's extension must not cost the run its checkpoint
            warn(f"The state of {extension.name} is not saved: {error}.")
    model = plan.model(weights)
    figures = {}
    if "rolled_back" not in run.values or run.progress.step == run.progress.best_step:  # else they are of other weights
        figures = {k: v for k, v in run.values.items() if k.startswith(("valid_", "test_")) and math.isfinite(v)}
    for name in figures.keys() & {"valid_perplexity", "test_perplexity"}:
        figures[f"network_{name}"] = figures[name]
        if model.mixture:  # whose own perplexity is not known until it is fitted
            del figures[name]
    record = Record(
        run=run_name,
        settings=asdict(plan.settings),
        progress=asdict(run.progress),
        valid_cost=figures.get("valid_cost"),
        figures=figures,
        given=plan.given,
        known_words=plan.corpus.train.known_words,
        corpus=plan.splits.fingerprint,
        device=device,
        words_per_second=run.updater.words_per_second,
        extensions=states,
    )
    return Checkpoint(model, record, training_state)


def restore(earlier: Earlier, run: Run, fallback: KeepFallback) -> None:
    """The reverse of `snapshot`."""
    checkpoint = earlier.checkpoint
    if not checkpoint.training_state:
        note(f"{earlier.path} has no whole training state, so the optimiser starts afresh.")
    run.updater.restore(checkpoint.model.weights, checkpoint.training_state)
    weights, state = (_under(prefix, checkpoint.training_state) for prefix in _FALLBACK_PREFIXES)
    if earlier.best:
        fallback.kept = earlier.best.model.weights, earlier.best.training_state
    elif weights:
        fallback.kept = weights, state
    for key, extension in _by_key(run.extensions).items():
        if key in checkpoint.record.extensions:
            extension.restore(checkpoint.record.extensions[key])


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _by_key(extensions: list[Extension]) -> dict[str, Extension]:
    """By name, with a mark added where several share one."""
    keyed: dict[str, Extension] = {}
    for extension in extensions:
        key = extension.name
        while key in keyed:
            key += "'"
        keyed[key] = extension
    return keyed
