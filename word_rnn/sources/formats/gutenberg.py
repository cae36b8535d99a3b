"""Leaves out the header, credits and licence that Project Gutenberg puts around each of its books."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from word_rnn.sources.decoding import Notify

_LOOK_AHEAD_LINES = 800  # more than the longest header or licence
_LOOK_AHEAD_CHARACTERS = 200_000
_LONGEST_LINE = 500
_LONGEST_GAP = 80  # the most lines of a header or licence between two that give it away

_START = re.compile(r"\W*(start of (the |this )?(copyrighted )?project gutenberg|end\W*the small print)", re.I)
_END = re.compile(r"\W*(end of|ende dieses|fin de) (the |this )?(copyrighted )?proje[ck]t gutenberg", re.I)
_LICENCE = re.compile(r"gutenberg|\be-?(book|text)|small print", re.I)
_CREDITS = re.compile(
    r"\W*((this )?(e-?text|e-?book|file) (was )?)?(produced|prepared|transcribed|scanned) (by|from)"
    r"|.*(project gutenberg|distributed proofread|pgdp\.net)",
    re.I | re.S,
)
# In these books a lone underscore always marks italics, even inside a word or across lines.
_ITALICS_OR_PICTURE = re.compile(r"(?<!_)_(?!_)|\[Illustration[^\[\]]*\]")


def without_boilerplate(lines: Iterator[str], notify: Notify) -> Iterator[str]:
    """A file may hold several books, one after the other."""
    ahead: deque[str] = deque()
    left_out = 0
    in_book = False
    while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
        if ("Gutenberg" in line or "GUTENBERG" in line or "SMALL PRINT" in line) and len(line) < _LONGEST_LINE:
            window = [line, *_look_ahead(ahead, lines)]
            is_end = _END.match(line) is not None
            if length := _notice_length(window) if is_end else _header_length(window):
                in_book = not is_end
                left_out += length
                for _ in range(length - 1):
                    ahead.popleft()
                continue
        if in_book and ("_" in line or "[" in line):
            line = _ITALICS_OR_PICTURE.sub("", line)
        yield line
    if left_out:
        notify("is from Project Gutenberg: leaving out its header, licence and _italics_ marks. --raw keeps them.")


def _look_ahead(ahead: deque[str], lines: Iterator[str]) -> deque[str]:
    characters = sum(map(len, ahead))
    for line in islice(lines, _LOOK_AHEAD_LINES - len(ahead)):
        ahead.append(line)
        characters += len(line)
        if characters > _LOOK_AHEAD_CHARACTERS:
            break
    return ahead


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
