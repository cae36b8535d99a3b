"""A zip as a folder."""

import zlib
from pathlib import Path, PurePosixPath
from zipfile import ZipFile, ZipInfo

from word_rnn.archives import ZIP_ERRORS, require_modest
from word_rnn.messages import WordRnnError

MAX_NAME_BYTES = 255  # of most file systems
_IS_UTF8 = 0x800


def unpack(path: Path, folder: Path) -> Path:
    try:
        folder.mkdir(parents=True)
        with ZipFile(path) as archive:
            require_modest(archive)
            for part in archive.infolist():
                part.filename = _name_as_meant(part)
                if (folder / part.filename).is_file():
                    raise ValueError(f"it has two files named {part.filename}")
                archive.extract(part, folder)  # which writes nothing outside the folder
    except (*ZIP_ERRORS, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise WordRnnError(f"Cannot unpack {path}: {cause}. Unpack it yourself, and give the folder.") from None
    return folder


def _name_as_meant(part: ZipInfo) -> str:
    """Unless a name says that it is UTF-8, `zipfile` reads it in a DOS encoding. macOS does not say so."""
    try:
        name = part.filename if part.flag_bits & _IS_UTF8 else part.filename.encode("cp437").decode()
        name = name.replace("\\", "/")  # as PowerShell writes
    except UnicodeError:
        name = part.filename  # in Japanese, a backslash may be half of a character
    return "/".join(map(_short_enough, name.split("/")))


def _short_enough(name: str) -> str:
    """Windows and macOS count a name's characters, and so allow more than Linux does."""
    if len(name.encode()) <= MAX_NAME_BYTES:
        return name
    return f"{name[:50]}-{zlib.crc32(name.encode()):x}{PurePosixPath(name).suffix[:10]}"
