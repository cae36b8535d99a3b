"""Writes that survive a crash and stay the owner's, and checksums."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path


def sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
        if sys.platform == "darwin":  # there, fsync leaves the data in the drive's own cache
            import fcntl

            with suppress(OSError):  # network drives refuse it
                fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)


def sync_folder(folder: Path) -> None:
    """Makes new and renamed entries durable, where that is allowed: not on Windows, nor on some network drives."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a name to write to, and renames it to `path` when done, so no reader sees half a file."""
    draft = path.with_name(f".{path.name}.unfinished")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def private_files() -> Iterator[None]:
    """Within it, only the owner may open the files and folders that this process makes."""
    earlier = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(earlier)


def make_private(folder: Path) -> None:
    with suppress(OSError):  # it may not be there, and some drives have no modes
        folder.chmod(0o700)


def unused_path(path: Path) -> Path:
    """`path`, or else the first of `path-2`, `path-3`... that is free."""
    numbered = (path.with_name(f"{path.name}-{number}") for number in count(2))
    return next(name for name in numbered if not name.exists()) if path.exists() else path


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
