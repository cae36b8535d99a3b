"""Writes a model for others to use, as a folder or as one file."""

from dataclasses import replace
from pathlib import Path

from word_rnn.errors import WordRnnError
from word_rnn.store.checkpoint import Checkpoint
from word_rnn.store.loading import holds_model
from word_rnn.store.model_file import write_model_file
from word_rnn.store.save_folder import SaveFolder

_PATH_SETTINGS = ("data_dir", "save_dir", "log_dir", "init_from")


def write_for_use(checkpoint: Checkpoint, output: Path) -> Path:
    """The model and its figures, without training state or its owner's paths."""
    full = checkpoint.record
    settings = {name: value for name, value in full.settings.items() if name not in _PATH_SETTINGS}
    given = {name: value for name, value in full.given.items() if name not in _PATH_SETTINGS}
    progress = {name: value for name, value in full.progress.items() if name != "resumed_from"}
    record = replace(full, settings=settings, given=given, progress=progress, device=None, extensions={})
    shared = Checkpoint(checkpoint.model, record)
    if output.suffix.lower() == ".zip":
        if output.exists():
            raise WordRnnError(f"{output} already exists. Choose another --output.")
        write_model_file(shared, output)
        return output
    if holds_model(output):
        raise WordRnnError(f"{output} already holds a model. Choose another --output.")
    with SaveFolder(output).locked("--output") as folder:
        return folder.save(shared, keep=0)
