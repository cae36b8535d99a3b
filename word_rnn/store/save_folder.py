"""The folder that a run saves into: its lock, its atomic saves, and what it keeps."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from word_rnn.errors import DamagedModelError, WordRnnError
from word_rnn.messages import note
from word_rnn.store.checkpoint import MANIFEST, Checkpoint, read_record, write_checkpoint
from word_rnn.store.files import sync_folder
from word_rnn.store.loading import EARLIER_RUNS, best_first, checkpoint_name, list_checkpoints

_UNFINISHED = ".unfinished-"  # being written, or being deleted


def require_writable(folder: Path, flag: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise WordRnnError(f"Cannot write to {folder}: {error.strerror}. Choose another {flag}.") from error


class SaveFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._superseded: list[Path] = []

    @contextmanager
    def locked(self, flag: str = "--save_dir") -> Iterator["SaveFolder"]:
        """The operating system holds the lock, so it ends with the process, however that ends."""
        if (self.path / MANIFEST).exists():
            raise WordRnnError(f"{self.path} is one checkpoint. Name it with --init_from, and give {flag} a folder.")
        require_writable(self.path, flag)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise WordRnnError(f"Another run is training in {self.path}. Stop it, or choose another {flag}.") from None
        try:
            self._clear_unfinished()
            yield self
        finally:
            lock.release()

    def start_new_run(self) -> Path | None:
        """Says where the checkpoints now here will go. They stay in use until the new run has one of its own."""
        self._superseded = list_checkpoints(self.path)
        if not self._superseded:
            return None
        name = "run"
        with suppress(DamagedModelError):
            name = Path(str(read_record(self._superseded[0]).run)).name
        self._archive = unused_path(self.path / EARLIER_RUNS / name)
        return self._archive

    def continue_from(self, step: int) -> None:
        """Anything newer than the checkpoint that loaded was damaged, and its name will be needed again."""
        for path in list_checkpoints(self.path):
            if int(path.name.removeprefix("step-")) > step:
                path.rename(aside := unused_path(self.path / f"damaged-{path.name}"))
                note(f"Moved {path} to {aside}.")

    def save(self, checkpoint: Checkpoint, keep: int) -> Path:
        """Write under another name, sync, rename, and only then prune."""
        path = self.path / checkpoint_name(checkpoint.step)
        try:
            checkpoint.model.architecture.check(checkpoint.model.weights)
            write_checkpoint(checkpoint, draft := self.path / (_UNFINISHED + path.name))
            self._move_superseded()
            draft.rename(path)
            sync_folder(self.path)
        except (OSError, ValueError, SafetensorError) as error:
            self._clear_unfinished()
            cause = getattr(error, "strerror", None) or error
            raise WordRnnError(f"Cannot save {path}: {cause}. Earlier checkpoints are whole.") from error
        self._prune(keep)
        return path

    def _move_superseded(self) -> None:
        if not self._superseded:
            return
        self._archive.mkdir(parents=True, exist_ok=True)
        for path in reversed(best_first(self._superseded)):  # the best stays loadable here the longest
            path.rename(self._archive / path.name)
            self._superseded.remove(path)
        sync_folder(self._archive)

    def _prune(self, keep: int) -> None:
        """Keeps the `keep` newest and the best; 0 keeps all."""
        checkpoints = list_checkpoints(self.path)
        best = best_first(checkpoints)[0]
        for path in checkpoints[keep or len(checkpoints) :]:
            if path != best:
                with suppress(OSError):  # on Windows a reader blocks this; the next save tries again
                    os.rename(path, self.path / (_UNFINISHED + path.name))
        self._clear_unfinished()

    def _clear_unfinished(self) -> None:
        for path in self.path.glob(_UNFINISHED + "*"):
            shutil.rmtree(path, ignore_errors=True)


def unused_path(path: Path) -> Path:
    names = (path.with_name(f"{path.name}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not name.exists())
