"""The folder that a run saves into: its lock, its atomic saves, and what it keeps."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from word_rnn.files import sync_file, sync_folder, unused_path
from word_rnn.messages import DamagedModelError, WordRnnError, note, warn
from word_rnn.store import loading
from word_rnn.store.checkpoint import MANIFEST, amend_checkpoint, read_checkpoint, read_record, write_checkpoint
from word_rnn.store.earlier_runs import keep_only_the_best
from word_rnn.store.loading import ARRIVING, EARLIER_RUNS, INCOMING, best_first, checkpoints_in, list_checkpoints
from word_rnn.store.model_file import is_model_file
from word_rnn.store.record import Checkpoint

_UNFINISHED = ".unfinished-"  # being written, or being deleted


def require_writable(folder: Path, flag: str) -> None:
    """Does what a save does: makes a folder, writes and syncs a file in it, and renames the folder."""
    trial = folder / f".trial-{os.getpid()}"
    try:
        (trial / "draft").mkdir(parents=True, exist_ok=True)
        (trial / "draft" / "file").write_bytes(b"trial")
        sync_file(trial / "draft" / "file")
        (trial / "draft").rename(trial / "done")
    except OSError as error:
        raise WordRnnError(f"Cannot write to {folder}: {error.strerror}. Choose another {flag}.") from error
    finally:
        shutil.rmtree(trial, ignore_errors=True)


class SaveFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        self.is_this_runs = False  # until then, what it holds is an earlier run's, which the first save moves away

    @contextmanager
    def locked(self, flag: str = "--save_dir") -> Iterator["SaveFolder"]:
        """The operating system holds the lock, so it ends with the process, however that ends."""
        if (self.path / MANIFEST).exists() or is_model_file(self.path):
            raise WordRnnError(f"{self.path} is one checkpoint. Name it with --init_from, and give {flag} a folder.")
        require_writable(self.path, flag)
        lock = FileLock(self.path / ".lock", fallback_to_soft=False)  # a marker file would outlive a killed run
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise WordRnnError(f"Another run is training in {self.path}. Stop it, or choose another {flag}.") from None
        except (OSError, NotImplementedError):
            warn(f"{self.path} cannot be locked, so nothing keeps a second run out of it.")
        try:
            self._clear_unfinished()
            self._settle_in()
            yield self
        finally:
            lock.release()

    def archive(self) -> Path | None:
        """Where the checkpoints now here, if any, will go once a new run has one of its own."""
        if not (checkpoints := checkpoints_in(self.path)):
            return None
        name = "run"
        with suppress(DamagedModelError):
            name = Path(str(read_record(max(checkpoints)).run)).name
        return unused_path(self.path / EARLIER_RUNS / name)

    def model_in_use(self) -> loading.Found | None:
        """What `load` gives, if that is this run's."""
        if self.is_this_runs and list_checkpoints(self.path):
            with suppress(WordRnnError):
                return loading.load_checkpoint(self.path)
        return None

    def set_aside(self, damaged: Path) -> None:
        """Its name may be needed again, and it must not count as the best when others are pruned."""
        aside = unused_path(self.path / f"damaged-{damaged.name}")
        damaged.rename(aside)
        note(f"Moved {damaged} to {aside}.")

    def save(self, checkpoint: Checkpoint, keep: int) -> Path:
        """Write under another name, sync, rename, and only then prune."""
        path = self.path / _name_of(checkpoint)
        if not self.is_this_runs:
            self.take_over([checkpoint])
            return path
        with self._saving(path):
            self._settle_in()
            draft = self.path / (_UNFINISHED + path.name)
            write_checkpoint(checkpoint, draft)
            draft.rename(path)
            sync_folder(self.path)
        self._prune(keep)
        return path

    def take_over(self, checkpoints: list[Checkpoint]) -> None:
        """Makes these the folder's model with one rename. Whenever it is stopped, readers see one run or the other."""
        self._bring_in(checkpoints, INCOMING)

    def amend(self, checkpoint: Checkpoint, path: Path) -> None:
        """Stores a checkpoint's new mixture and figures."""
        with self._saving(path):
            if amend_checkpoint(checkpoint, path):
                return
        with suppress(DamagedModelError):
            checkpoint = replace(checkpoint, training_state=read_checkpoint(path, for_training=True).training_state)
        self._bring_in([checkpoint], ARRIVING)

    def _bring_in(self, checkpoints: list[Checkpoint], waiting_room: str) -> None:
        with self._saving(self.path / _name_of(checkpoints[-1])):
            draft = self.path / (_UNFINISHED + "run")
            draft.mkdir()
            for checkpoint in checkpoints:
                write_checkpoint(checkpoint, draft / _name_of(checkpoint))
            sync_folder(draft)
            draft.rename(self.path / waiting_room)
        self.is_this_runs = True
        with suppress(OSError):  # the model is safe, and the next save or run tries again
            self._settle_in()

    def _settle_in(self) -> None:
        """Moves the earlier run's checkpoints out and the incoming ones in. It can go on from any point."""
        if (self.path / INCOMING).exists():
            if archive := self.archive():
                archive.mkdir(parents=True)
                for path in checkpoints_in(self.path):
                    path.rename(archive / path.name)
                sync_folder(archive)
                keep_only_the_best(archive)
            (self.path / INCOMING).rename(self.path / ARRIVING)
        if (self.path / ARRIVING).exists():
            for path in sorted(checkpoints_in(self.path / ARRIVING), reverse=True):
                if (replaced := self.path / path.name).exists():
                    replaced.rename(self.path / (_UNFINISHED + path.name))
                path.rename(self.path / path.name)
            shutil.rmtree(self.path / ARRIVING)
            self._clear_unfinished()
            sync_folder(self.path)

    @contextmanager
    def _saving(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, SafetensorError) as error:
            self._clear_unfinished()
            cause = getattr(error, "strerror", None) or error
            raise WordRnnError(f"Cannot save {path}: {cause}. Earlier checkpoints are whole.") from error

    def _prune(self, keep: int) -> None:
        """Keeps the `keep` newest and the best; 0 keeps all."""
        checkpoints = list_checkpoints(self.path)
        best = best_first(checkpoints)[0]
        for path in checkpoints[keep or len(checkpoints) :]:
            if path != best:
                with suppress(OSError):  # on Windows a reader blocks this; the next save tries again
                    path.rename(self.path / (_UNFINISHED + path.name))
        self._clear_unfinished()

    def _clear_unfinished(self) -> None:
        for path in self.path.glob(_UNFINISHED + "*"):
            shutil.rmtree(path, ignore_errors=True)


def _name_of(checkpoint: Checkpoint) -> str:
    return f"step-{checkpoint.step:08d}"
