"""Where an export goes. Nothing that is there already is lost, unless the user has asked for that."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from word_rnn.files import unused_path
from word_rnn.messages import WordRnnError
from word_rnn.store.checkpoint import MANIFEST, TRAINING_STATE
from word_rnn.store.loading import EARLIER_RUNS, checkpoints_in

_OF_A_SAVED_MODEL = {"saved_model.pb", "fingerprint.pb", "variables", "assets", "assets.extra"}


def require_room(path: Path, is_folder: bool, source: Path, overwrite: bool) -> None:
    """`source` is the checkpoint or file that is being read."""
    if not os.path.lexists(path) or (is_folder and path.is_dir() and not any(path.iterdir())):
        return
    place = path.resolve()
    source = source.resolve()
    if source.is_relative_to(place) or place.is_relative_to(source):
        raise WordRnnError(f"{path} holds the model that is being exported. Choose another --output.")
    if (place.parent / MANIFEST).exists():
        raise WordRnnError(f"{path} is part of a checkpoint. Choose another --output.")
    if path.is_dir() and not is_folder:
        raise WordRnnError(f"{path} is a folder. Give --output a file name.")
    if path.is_dir() and not _is_an_export(path):
        raise WordRnnError(f"{path} already exists, and holds more than an export. Give --output a new folder.")
    if not overwrite:
        raise WordRnnError(f"{path} already exists. Choose another --output, or replace it with --overwrite.")


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Gives a name to write a folder under. What stands at `path` goes only once that is whole."""
    draft = unused_path((path if path.is_dir() else path.parent) / ".export.unfinished")
    try:
        yield draft
        if not path.is_dir():
            path.unlink(missing_ok=True)
            path.mkdir()
        # The folder itself stays, since it may be a drive, or the one that the user is in.
        for old in set(path.iterdir()) - {draft}:
            if old.is_dir():
                shutil.rmtree(old)
            else:
                old.unlink()
        for new in draft.iterdir():
            new.rename(path / new.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _is_an_export(folder: Path) -> bool:
    """A run's save folder is none: its checkpoints have a training state, unless it is an earlier run's."""
    if folder.resolve().parent.name == EARLIER_RUNS:
        return False
    models = {path.name for path in checkpoints_in(folder) if not (path / TRAINING_STATE).exists()}
    names = set(os.listdir(folder)) - {".lock", ".DS_Store"}
    return names <= models or ("saved_model.pb" in names and names <= _OF_A_SAVED_MODEL)
