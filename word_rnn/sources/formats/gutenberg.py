"""Leaves out the header, credits and licence that Project Gutenberg puts around each of its books."""

import re
from collections.abc import Iterator

from word_rnn.sources.lines import peek
from word_rnn.sources.notes import Notes

_LOOK_AHEAD_CHARACTERS = 50_000  # more than the longest header or licence
_LONGEST_LINE = 500
_LONGEST_GAP = 80  # the most lines of a header or licence between two that give it away

_BOILERPLATE = "Project Gutenberg's header, licence and _italics_ marks"
_START = re.compile(r"\W*(start of (the |this )?(copyrighted )?project gutenberg|end\W*the small print)", re.I)
_END = re.compile(r"\W*(end of|ende dieses|fin de) (the |this )?(copyrighted )?proje[ck]t gutenberg", re.I)
_LICENCE = re.compile(r"gutenberg|\be-?(book|text)|small print|end: full license", re.I)
_CREDITS = re.compile(
    r"\W*((this )?(e-?text|e-?book|file) (was )?)?(produced|prepared|transcribed|scanned) (by|from)"
    r"|.*(project gutenberg|distributed proofread|pgdp\.net)",
    re.I | re.S,
)
# In these books a lone underscore always marks italics, even inside a word or across lines.
_ITALICS_OR_PICTURE = re.compile(r"(?<!_)_(?!_)|\[Illustration[^\[\]]*\]")


def without_boilerplate(lines: Iterator[str], notes: Notes) -> Iterator[str]:
    """A file may hold several books, one after the other."""
    ahead: list[str] = []
    in_book = False
    while (line := ahead.pop(0) if ahead else next(lines, None)) is not None:
        is_telling = "Gutenberg" in line or "GUTENBERG" in line or "SMALL PRINT" in line or "<<THIS" in line
        if is_telling and len(line) < _LONGEST_LINE:
            if (room := _LOOK_AHEAD_CHARACTERS - len("\n".join(ahead))) > 0:
                ahead += peek(lines, room)[0]
            if line.startswith("<<THIS ELECTRONIC"):  # a notice that some books repeat
                length = next((number for number, text in enumerate([line, *ahead[:20]], 1) if ">>" in text), 0)
            elif _END.match(line) and (in_book or re.search(r"(?i)\*\*\*|gutenberg e-?(book|text)", line)):
                length = _notice_length([line, *ahead])
                in_book = False
            elif length := _header_length([line, *ahead]):
                in_book = True
            if length:
                notes.leave_out(_BOILERPLATE, line, *ahead[: length - 1])
                del ahead[: length - 1]
                continue
        if in_book and ("_" in line or "[" in line):
            notes.leave_out(_BOILERPLATE, *_ITALICS_OR_PICTURE.findall(line))
            line = _ITALICS_OR_PICTURE.sub("", line)
        yield line


def _header_length(lines: list[str]) -> int:
    """Through the line that starts the book, and the credits after it. 0 if no book starts here."""
    start = _notice_length(lines)
    if start >= len(lines) or not _START.match(lines[start]) or any(map(_END.match, lines[:start])):
        return 0
    length = start + 1
    if not lines[start].rstrip().endswith("*") and "".join(lines[length : length + 1]).rstrip().endswith("*"):
        length += 1  # a long title runs over two lines
    while True:
        first = next((number for number in range(length, len(lines)) if lines[number].strip()), len(lines))
        end = _paragraph_end(lines, first)
        if end - first > 8 or not _CREDITS.match("\n".join(lines[first:end])):
            return length
        length = end


def _notice_length(lines: list[str]) -> int:
    """Of a header or licence: up to the line that starts a book, or through the last that gives it away."""
    last = 0
    for number, line in enumerate(lines):
        if number - last > _LONGEST_GAP:
            break
        if _START.match(line):
            return number
        if _LICENCE.search(line):
            last = number
    return min(_paragraph_end(lines, last), last + 5)


def _paragraph_end(lines: list[str], first: int) -> int:
    return next((number for number in range(first, len(lines)) if not lines[number].strip()), len(lines))
