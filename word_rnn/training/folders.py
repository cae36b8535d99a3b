"""Makes the save folder a run's own, and gives the run a log folder."""

import time
from dataclasses import replace
from pathlib import Path

from word_rnn.files import make_private, unused_path
from word_rnn.messages import WordRnnError, note
from word_rnn.sources.supplied import COPIES, keep_copy
from word_rnn.store.legacy import is_legacy
from word_rnn.store.loading import EARLIER_RUNS, checkpoints_in
from word_rnn.store.save_folder import SaveFolder
from word_rnn.training.plan import Plan


def claim_folders(plan: Plan, folder: SaveFolder) -> Path:
    """Makes the save folder this run's, and returns the run's log folder."""
    resumed = plan.resumed
    logs = Path(plan.settings.log_dir).expanduser()
    if resumed and resumed.is_in_place and resumed.checkpoint.record.corpus:
        record = resumed.checkpoint.record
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
    if resumed and resumed.is_in_place:
        for path in resumed.damaged:
            folder.set_aside(path)
        folder.is_this_runs = True
        return log_folder
    if archive := folder.archive():
        note(f"{folder.path} already holds a model. At this run's first save it moves to {archive}.")
    elif is_legacy(folder.path) and (olds := sorted(folder.path.glob("model.ckpt-*.index"))):
        note(f"{folder.path} holds a model of the original tool. It stays, as --save_dir {olds[-1].with_suffix('')}.")
    if resumed:  # the new folder must hold the best model, even if this run never beats it
        by_step = {found.step: found for found in (resumed.best, resumed.checkpoint) if found}
        folder.take_over([replace(c, record=replace(c.record, run=log_folder.name)) for c in by_step.values()])
    return log_folder
