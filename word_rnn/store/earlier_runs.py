"""What stays of a run once a new one has taken over its save folder."""

import shutil
from contextlib import suppress
from pathlib import Path

from word_rnn.loop.run import FAILED, INTERRUPTED
from word_rnn.messages import WordRnnError, held_notes
from word_rnn.store.checkpoint import TRAINING_STATE, read_record
from word_rnn.store.loading import EARLIER_RUNS, list_checkpoints, load_checkpoint


def keep_only_the_best(run_folder: Path) -> None:
    """A run that was cut short stays whole, so that it can be resumed. So does one whose user has set --keep."""
    with suppress(WordRnnError, OSError), held_notes():  # where anything is in doubt, nothing goes
        checkpoints = list_checkpoints(run_folder)
        last = read_record(checkpoints[0])
        if last.progress.get("stop_reason") in (None, INTERRUPTED, FAILED) or "keep" in last.given:
            return
        _, best = load_checkpoint(run_folder)  # which shows that it is whole
        for path in checkpoints:
            if path != best:
                shutil.rmtree(path)
        (best / TRAINING_STATE).unlink(missing_ok=True)


def bytes_of_earlier_runs(save_dir: Path) -> int:
    return sum(path.stat().st_size for path in (save_dir / EARLIER_RUNS).rglob("*") if path.is_file())
