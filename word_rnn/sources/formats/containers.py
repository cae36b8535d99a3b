"""A zip as a folder, and a web page, e-book or Word file as plain text."""

import lzma
import re
import shutil
import subprocess
import zipfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from word_rnn.cache_folder import digest
from word_rnn.messages import WordRnnError
from word_rnn.sources.decoding import read_text
from word_rnn.sources.lines import tidy
from word_rnn.sources.names import Source, ending_of
from word_rnn.sources.notes import Notes
from word_rnn.sources.rules import ReadingRules

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_UNPACKED_FILES = 100_000
PANDOC_SECONDS = 120
DOCUMENTS_REMEMBERED = 256
DOCUMENTS = {".html": "html", ".htm": "html", ".xhtml": "html", ".epub": "epub", ".docx": "docx", ".rtf": "rtf"}

# How pandoc draws rules, tables, images, struck words and the raised "st" of 1st.
_DRAWN = re.compile(rb"(?m)^[-+=|: ]*---[-+=|: ]*\r?$|(?<!\S)\|(?!\S)|\[]|~~|\^\((\w+)\)")


def unpack(path: Path, folder: Path) -> Path:
    try:
        folder.mkdir(parents=True)
        with zipfile.ZipFile(path) as archive:
            files = archive.infolist()  # zipfile writes no more than their sizes, and nothing outside the folder
            if len(files) > MAX_UNPACKED_FILES or sum(file.file_size for file in files) > MAX_UNPACKED_BYTES:
                raise ValueError(f"the limit is {MAX_UNPACKED_BYTES:,} bytes in {MAX_UNPACKED_FILES:,} files")
            archive.extractall(folder)
    except (zipfile.BadZipFile, OSError, RuntimeError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise WordRnnError(f"Cannot unpack {path}: {cause}. Unpack it yourself, and give the folder.") from None
    return folder


def text_of(source: Source, encoding: str | None, rules: ReadingRules, notes: Notes) -> Iterator[str]:
    """Pieces of any file. Those of a document come from pandoc, and have a paragraph a line."""
    form = DOCUMENTS.get(ending_of(source))
    if form is None or (form == "html" and not rules.records):
        return read_text(source, encoding, notes)
    notes.say("is a document: reading its text with pandoc.")
    path = Path(source).expanduser()
    page = "".join(read_text(path, encoding, notes)).encode() if form == "html" else None
    return iter([_converted(path, digest([path]), form, page)])


@lru_cache(maxsize=DOCUMENTS_REMEMBERED)
def _converted(path: Path, _content_digest: str, form: str, page: bytes | None) -> str:
    """A run reads a document several times. Its text is remembered in memory, so that no copy is left on disk."""
    if (pandoc := shutil.which("pandoc")) is None:
        raise WordRnnError(f"{path} needs pandoc to be read. Run: apt install pandoc (or brew, or winget).")
    content = path.read_bytes() if page is None else page
    if form == "rtf":  # after the ? in \u233?, older pandocs skip a letter too many
        content = re.sub(rb"""(\\u-?\d+)[?'"-]""", rb"\1\\'3f", content)
    # The sandbox keeps a document from fetching other files or addresses, and -M limits the memory.
    command = [pandoc, "--sandbox", "-f", form, "-t", "plain", "--wrap=none", "+RTS", "-M4g", "-RTS"]
    try:
        result = subprocess.run(command, input=content, capture_output=True, timeout=PANDOC_SECONDS)
    except subprocess.TimeoutExpired:
        raise WordRnnError(f"{path} takes pandoc over {PANDOC_SECONDS} seconds. Save it as a .txt file.") from None
    if result.returncode or not result.stdout.strip():
        cause = result.stderr.decode(errors="replace").strip().partition("\n")[0][:200] or "it is empty"
        raise WordRnnError(f"{path} gave pandoc no text ({cause}). Check it, and that pandoc is 2.15 or newer.")
    return tidy(_DRAWN.sub(rb"\1", result.stdout).decode()).removesuffix("\n") + "\n"
