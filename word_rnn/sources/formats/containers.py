"""A web page, an e-book or a Word file as plain text: its author's words, with a blank line between paragraphs."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile, is_zipfile

from word_rnn.archives import ZIP_ERRORS, require_modest
from word_rnn.cache_folder import digest
from word_rnn.messages import WordRnnError
from word_rnn.sources.decoding import read_text
from word_rnn.sources.formats.docx import docx_paragraphs
from word_rnn.sources.formats.rtf import rtf_paragraphs
from word_rnn.sources.formats.web_pages import book_paragraphs, page_paragraphs
from word_rnn.sources.lines import peek, tidy
from word_rnn.sources.names import Source, ending_of
from word_rnn.sources.notes import Notes
from word_rnn.sources.rules import ReadingRules

PAGES = (".html", ".htm", ".xhtml")
DOCUMENTS = (*PAGES, ".epub", ".docx", ".rtf")
MAX_DOCUMENT_BYTES = 100_000_000  # of its markup, which is held in memory whole
DOCUMENTS_REMEMBERED = 256


def text_of(source: Source, encoding: str | None, rules: ReadingRules, notes: Notes) -> Iterator[str]:
    """Pieces of any file."""
    ending = ending_of(source)
    if ending not in DOCUMENTS or (ending in PAGES and not rules.records):
        return read_text(source, encoding, notes)
    path = Path(source).expanduser()
    text, notices = _converted(path, digest([path]), encoding)
    for notice in ["is a document: reading its words, without its formatting and pictures.", *notices]:
        notes.say(notice)
    return iter([text])


@lru_cache(maxsize=DOCUMENTS_REMEMBERED)
def _converted(path: Path, _content_digest: str, encoding: str | None) -> tuple[str, list[str]]:
    """A run reads a document several times. Its text is remembered in memory, so that no copy is left on disk."""
    notes = Notes()
    try:
        paragraphs = _paragraphs(path, encoding, notes)
    except (*ZIP_ERRORS, LookupError, ParseError) as error:  # LookupError: it lacks a part, or names an odd code page
        cause = error.args[0] if isinstance(error, KeyError) else error
        cure = "If it opens in its own program, save it from there as plain text."
        raise WordRnnError(f"{path} cannot be read as {ending_of(path)} ({cause}). {cure}") from None
    kept = (tidy(paragraph).strip("\n").rstrip() for paragraph in paragraphs if paragraph.strip())
    return "\n\n".join(kept) + "\n", list(notes.notices)


def _paragraphs(path: Path, encoding: str | None, notes: Notes) -> list[str]:
    ending = ending_of(path)
    if ending in PAGES:
        page = "".join(peek(read_text(path, encoding, notes), MAX_DOCUMENT_BYTES + 1)[0])
        _require_modest_size(len(page))
        return page_paragraphs(page)
    if ending == ".rtf":
        _require_modest_size(path.stat().st_size)
        return rtf_paragraphs(path.read_bytes())
    if not is_zipfile(path):
        raise ValueError("it is cut short, has a password, or is another kind of file")
    with ZipFile(path) as archive:
        require_modest(archive)
        markup = (part for part in archive.infolist() if ending_of(part.filename) in (*PAGES, ".xml"))
        _require_modest_size(sum(part.file_size for part in markup))
        return docx_paragraphs(archive) if ending == ".docx" else book_paragraphs(archive)


def _require_modest_size(size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise ValueError(f"it is too large: the limit is {MAX_DOCUMENT_BYTES:,} bytes")
