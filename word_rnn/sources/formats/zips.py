"""A zip as a folder."""

import re
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from word_rnn.archives import ZIP_ERRORS, require_modest
from word_rnn.messages import WordRnnError

MAX_NAME_BYTES = 255  # of most file systems


def unpack(path: Path, folder: Path) -> Path:
    try:
        folder.mkdir(parents=True)
        with ZipFile(path) as archive:
            require_modest(archive)
            for part in archive.infolist():
                part.filename = _name_as_meant(part.filename)
                archive.extract(part, folder)  # which writes nothing outside the folder
    except (*ZIP_ERRORS, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise WordRnnError(f"Cannot unpack {path}: {cause}. Unpack it yourself, and give the folder.") from None
    return folder


def _name_as_meant(name: str) -> str:
    with suppress(UnicodeError):  # macOS writes UTF-8 and does not say so, which `zipfile` takes for this DOS encoding
        name = name.encode("cp437").decode()
    return "/".join(map(_short_enough, re.split(r"[/\\]", name)))  # PowerShell writes backslashes


def _short_enough(name: str) -> str:
    """Windows and macOS count a name's characters, and so allow more than Linux does."""
    if len(name.encode()) <= MAX_NAME_BYTES:
        return name
    return f"{name[:50]}-{zlib.crc32(name.encode()):x}{PurePosixPath(name).suffix[:10]}"
