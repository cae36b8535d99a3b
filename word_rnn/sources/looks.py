"""What a run has found out about its files, so that it parses the start of each once, and hashes each once."""

from pathlib import Path

from word_rnn.cache_folder import digest
from word_rnn.sources.documents import SAMPLE_CHARACTERS, Document, first_look
from word_rnn.sources.rules import ReadingRules

MAX_REMEMBERED_CHARACTERS = 50 * SAMPLE_CHARACTERS


class Looks:
    def __init__(self) -> None:
        self._documents: dict[tuple[Path, str | None, ReadingRules], Document] = {}
        self._characters = 0
        self._digests: dict[tuple[Path, tuple[int, int]], str] = {}

    def start_of(self, path: Path, encoding: str | None, rules: ReadingRules) -> Document:
        """As it looks before anything is decided of its layout."""
        undecided = ReadingRules(
            rules.records, rules.column, rules.clean, strip_markup=rules.clean, label_by=rules.label_by
        )
        key = (path, encoding, undecided)
        if key in self._documents:
            return self._documents[key]
        document = first_look(*key)
        self._characters += sum(map(len, document.first_texts))
        if self._characters <= MAX_REMEMBERED_CHARACTERS:
            self._documents[key] = document
        return document

    def digest_of(self, path: Path) -> str:
        """The file is read again only if it has been written to since."""
        status = path.stat()
        key = (path, (status.st_size, status.st_mtime_ns))
        if key not in self._digests:
            self._digests[key] = digest([path])
        return self._digests[key]
