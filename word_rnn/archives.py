"""Reads zips, which is what models, Word files and e-books are, so that none can take more room than it states."""

import zlib
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_UNPACKED_FILES = 100_000
ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)  # RuntimeError: it has a password


def require_modest(archive: ZipFile) -> None:
    """Raises ValueError, with the cause."""
    parts = archive.infolist()
    if len(parts) > MAX_UNPACKED_FILES or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise ValueError(f"it is too large: the limit is {MAX_UNPACKED_BYTES:,} bytes in {MAX_UNPACKED_FILES:,} files")
    if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in parts):
        raise ValueError("it is compressed in an unusual way")  # `zipfile` can hold only these two to a stated size


def read_part(archive: ZipFile, name: str) -> bytes:
    with archive.open(name) as file:
        return file.read(archive.getinfo(name).file_size)
