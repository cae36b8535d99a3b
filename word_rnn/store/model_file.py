"""A model in one file: the files of a checkpoint, with packed weights, in a zip."""

import shutil
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from word_rnn import archives
from word_rnn.files import sync_file, unused_path
from word_rnn.messages import DamagedModelError, WordRnnError
from word_rnn.store.checkpoint import MANIFEST, read_checkpoint, write_checkpoint
from word_rnn.store.packing import Pack, packed
from word_rnn.store.record import Checkpoint


def is_model_file(path: Path) -> bool:
    """One that was renamed is known by its content, and one that was cut short by its name."""
    return path.is_file() and (path.suffix.lower() == ".zip" or is_zipfile(path))


def write_model_file(checkpoint: Checkpoint, path: Path, pack: Pack = packed) -> None:
    # Not by `tempfile`, which on Windows goes on trying names for ever in a folder that is not writable.
    scratch = unused_path(path.with_name(f"{path.name}.parts"))
    scratch.mkdir(mode=0o700)
    try:
        folder = scratch / "model"
        write_checkpoint(checkpoint, folder, pack)
        parts = sorted(folder.iterdir())
        _require_modest_size("The model", sum(part.stat().st_size for part in parts))
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            for part in parts:
                archive.write(part, part.name)
        sync_file(path)
    finally:
        shutil.rmtree(scratch)


def read_model_file(path: Path, needs_facts: bool = True) -> Checkpoint:
    try:
        with ZipFile(path) as archive:
            if MANIFEST not in archive.namelist():
                raise WordRnnError(f"{path} is not a model: it has no {MANIFEST}. If it holds a save folder, unzip it.")
            _require_modest_size(str(path), sum(part.file_size for part in archive.infolist()))
            archives.require_modest(archive)
            return read_checkpoint(path, needs_facts=needs_facts, read_file=partial(_read_part, archive))
    except archives.ZIP_ERRORS as error:
        raise DamagedModelError(f"{path} is damaged, or is not a model: {error}. Get a whole copy.") from error


def _read_part(archive: ZipFile, path: Path) -> bytes:
    return archives.read_part(archive, path.name)


def _require_modest_size(name: str, size: int) -> None:
    if size > (limit := archives.MAX_UNPACKED_BYTES):
        raise WordRnnError(
            f"{name} would unpack to {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB. "
            "Share so large a model as a folder: export it to a name without .zip."
        )
