"""A model in one file: the files of a checkpoint, with packed weights, in a zip."""

import tempfile
import zlib
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, is_zipfile

from word_rnn.files import sync_file
from word_rnn.messages import DamagedModelError, WordRnnError
from word_rnn.store.checkpoint import MANIFEST, read_checkpoint, write_checkpoint
from word_rnn.store.record import Checkpoint

MAX_UNPACKED_BYTES = 1_000_000_000


def is_model_file(path: Path) -> bool:
    """One that was renamed is known by its content, and one that was cut short by its name."""
    return path.is_file() and (path.suffix.lower() == ".zip" or is_zipfile(path))


def write_model_file(checkpoint: Checkpoint, path: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
        folder = Path(scratch) / "model"
        write_checkpoint(checkpoint, folder, pack=True)
        parts = sorted(folder.iterdir())
        _require_modest_size("The model", sum(part.stat().st_size for part in parts))
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            for part in parts:
                archive.write(part, part.name)
        sync_file(path)


def read_model_file(path: Path, needs_facts: bool = True) -> Checkpoint:
    try:
        with ZipFile(path) as archive:
            if MANIFEST not in archive.namelist():
                raise WordRnnError(f"{path} is not a model: it has no {MANIFEST}. If it holds a save folder, unzip it.")
            _require_modest_size(str(path), sum(part.file_size for part in archive.infolist()))
            return read_checkpoint(path, needs_facts=needs_facts, read_file=partial(_read_part, archive))
    except (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:  # RuntimeError: a password
        raise DamagedModelError(f"{path} is damaged, or is not a model: {error}. Get a whole copy.") from error


def _read_part(archive: ZipFile, path: Path) -> bytes:
    """Never more than the size that the zip states. `zipfile` can hold only these two methods to that."""
    part = archive.getinfo(path.name)
    if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError("it is compressed in an unusual way")
    with archive.open(part) as file:
        return file.read(part.file_size)


def _require_modest_size(name: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise WordRnnError(
            f"{name} would unpack to {size / 1e6:,.0f} MB, and the limit is {MAX_UNPACKED_BYTES / 1e6:,.0f} MB. "
            "Share so large a model as a folder: export it to a name without .zip."
        )
