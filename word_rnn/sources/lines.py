"""Turns pieces of text into lines."""

from collections.abc import Iterator
from itertools import chain

from word_rnn.messages import WordRnnError
from word_rnn.sources.decoding import read_text
from word_rnn.sources.names import Source, name_of

MAX_LINE_CHARACTERS = 10_000_000


def read_line_batches(source: Source, encoding: str | None = None) -> Iterator[list[str]]:
    """Whole lines, without their ends, as soon as they arrive, so that a pipe gets its answers at once."""
    return _line_batches(read_text(source, encoding, has_rows=True), name_of(source))


def split_lines(pieces: Iterator[str], name: str, cut_at: int | None = None) -> Iterator[str]:
    return chain.from_iterable(_line_batches(pieces, name, cut_at))


def peek(texts: Iterator[str], characters: int) -> tuple[list[str], Iterator[str]]:
    """The first texts, as many as hold that many characters; and all of them, from the start again."""
    head = []
    for text in texts:
        head.append(text)
        characters -= len(text) + 1
        if characters < 0:
            break
    return head, chain(head, texts)


def tidy(text: str) -> str:
    """Gives typed text the line ends, and the lack of a byte-order mark, that text from a file has."""
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def _line_batches(pieces: Iterator[str], name: str, cut_at: int | None = None) -> Iterator[list[str]]:
    """An endless line is refused or, given `cut_at`, cut: at a space if it has one."""
    unfinished = ""
    number = 1
    for piece in pieces:
        first, *others = piece.split("\n")
        unfinished += first
        while cut_at and len(unfinished) > cut_at:
            cut = unfinished.rfind(" ", 0, cut_at) + 1 or cut_at
            yield [unfinished[:cut]]
            unfinished = unfinished[cut:]
        if len(unfinished) > MAX_LINE_CHARACTERS:
            raise WordRnnError(
                f"{name} has a line of over {MAX_LINE_CHARACTERS:,} characters (line {number}). Split it."
            )
        if others:
            yield [unfinished, *others[:-1]]
            unfinished = others[-1]
            number += len(others)
