"""Mends the tables of programs that read UTF-8 as another encoding, and so wrote `cafÃ©`."""

import re
from collections.abc import Iterable

from word_rnn.sources.notes import Notes

_MAYBE_GARBLED = re.compile("[Â-ô][^\x00-\x7f]")
_TELLING = re.compile("((?<![A-ZÀ-Þ])[Â-Þ]|[ß-ô])[^\x00-\x7f]")  # among capitals, as in `IRMÃ…`, it may be sound


class Mender:
    """Some sound words look garbled. So nothing is mended until a cell shows that the file is."""

    def __init__(self, first_cells: Iterable[str], notes: Notes) -> None:
        self._is_garbled = any(map(_is_surely_garbled, first_cells))
        self._notes = notes

    def mended(self, cell: str) -> str:
        if cell.isascii() or not _MAYBE_GARBLED.search(cell):
            return cell
        self._is_garbled = self._is_garbled or _is_surely_garbled(cell)
        if not self._is_garbled:
            return cell
        self._notes.say("has garbled letters, as in cafÃ©: mending them. --raw keeps them.")
        return _read_again(cell)


def _is_surely_garbled(cell: str) -> bool:
    return _TELLING.search(cell) is not None and _read_again(cell) != cell


def _read_again(cell: str) -> str:
    """All of it or none, since one program wrote it all."""
    import ftfy

    return ftfy.fix_encoding(cell, decode_inconsistent_utf8=False)
