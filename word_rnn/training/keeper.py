"""A run's dealings with its save folder and its log folder."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from word_rnn.errors import WordRnnError
from word_rnn.loop.run import Extension, Run
from word_rnn.messages import note, warn
from word_rnn.store.checkpoint import Checkpoint, Record, read_checkpoint, read_record
from word_rnn.store.legacy import is_legacy
from word_rnn.store.loading import best_first, checkpoint_name, list_checkpoints
from word_rnn.store.save_folder import SaveFolder, unused_path
from word_rnn.training.origin import Start
from word_rnn.training.plan import Plan


def earlier_best(plan: Plan) -> Checkpoint | None:
    """The best checkpoint of the run that is continued, if it is whole and not the one being continued."""
    path, step = plan.origin.path, plan.progress.best_step
    if path is None or step is None or step == plan.progress.step:
        return None
    with suppress(WordRnnError):
        return read_checkpoint(path.parent / checkpoint_name(step), for_training=True)
    return None


class Keeper:
    """Only the chief worker has one."""

    def __init__(self, plan: Plan, folder: SaveFolder, device: str, best: Checkpoint | None) -> None:
        self._plan, self._folder, self._device = plan, folder, device
        origin, logs = plan.origin, Path(plan.settings.log_dir)
        if origin.in_place and origin.checkpoint and origin.checkpoint.record.corpus:
            self.log_folder = logs / Path(origin.checkpoint.record.run).name
        else:
            self.log_folder = unused_path(logs / time.strftime("%Y%m%d-%H%M%S"))
        self.log_folder.mkdir(parents=True, exist_ok=True)
        if origin.in_place:
            folder.continue_from(plan.progress.step)
            return
        if archive := folder.start_new_run():
            note(f"{folder.path} already holds a model. At this run's first save it moves to {archive}.")
        elif is_legacy(folder.path) and (olds := sorted(folder.path.glob("model.ckpt-*.index"))):
            note(
                f"{folder.path} holds a model of the original tool. It stays, as --save_dir {olds[-1].with_suffix('')}."
            )
        if origin.start is Start.CONTINUE:  # the new folder must hold the best model even if this run never beats it
            for checkpoint in filter(None, [best, origin.checkpoint]):
                folder.save(replace(checkpoint, record=replace(checkpoint.record, run=self.log_folder.name)), keep=0)

    def save(self, run: Run, words_per_second: float | None) -> str:
        weights, states = run.updater.weights(), {}
        if not self._plan.is_sane(weights):
            raise WordRnnError(f"The weights have diverged at step {run.progress.step}. Use a lower --learning_rate.")
        for key, extension in keyed(run.extensions).items():
            try:
                states[key] = json.loads(json.dumps(extension.state()))
            except Exception as error:  # a user's extension must not cost the run its checkpoint
                warn(f"The state of {extension.name} is not saved: {error}.")
        record = Record(
            run=self.log_folder.name,
            settings=asdict(self._plan.settings),
            progress=asdict(run.progress),
            valid_cost=run.progress.best_cost if run.progress.best_step == run.progress.step else None,
            corpus=self._plan.corpus.fingerprint,
            device=self._device,
            words_per_second=words_per_second,
            extensions={key: state for key, state in states.items() if state},
        )
        checkpoint = Checkpoint(self._plan.model(weights), record, run.updater.training_state())
        return str(self._folder.save(checkpoint, self._plan.settings.keep))

    def checkpoint_in_use(self) -> Path | None:
        """The one that sampling will load."""
        own = [path for path in best_first(list_checkpoints(self._folder.path)) if self._is_own(path)]
        return own[0] if own else None

    def _is_own(self, path: Path) -> bool:
        with suppress(WordRnnError):
            return read_record(path).run == self.log_folder.name
        return False


def keyed(extensions: list[Extension]) -> dict[str, Extension]:
    """By class name, with a mark added where there are several of a class."""
    keys: dict[str, Extension] = {}
    for extension in extensions:
        key = extension.name
        while key in keys:
            key += "'"
        keys[key] = extension
    return keys
