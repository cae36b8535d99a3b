"""The one place where bytes become text: in pieces, whatever the compression, encoding or line ends."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import cast

from word_rnn.errors import WordRnnError
from word_rnn.messages import note
from word_rnn.options import Check
from word_rnn.sources import encodings

BLOCK_BYTES = 1 << 18
MAX_LINE_CHARACTERS = 10_000_000
STANDARD_INPUT = "-"
PACKED_ENDINGS = (".gz", ".bz2", ".xz")

Source = str | os.PathLike[str]
OnRead = Callable[[int], None]  # is told how many bytes of a file have been read so far
Notify = Callable[[str], None]  # is told what was decided about a file, in words that follow its name


def read_text(
    source: Source, encoding: str | None = None, on_read: OnRead | None = None, notify: Notify | None = None
) -> Iterator[str]:
    """Pieces of a file, or of stdin for `-`. Every line ends in LF, the last one too."""
    if encoding is not None:
        ENCODING.require("--input_encoding", encoding)
    name = name_of(source)
    # On Windows a pipe claims to be seekable, so the stream itself cannot be asked.
    is_file = source != STANDARD_INPUT and os.path.isfile(os.path.expanduser(source))
    last = "\n"
    with _opened(source) as raw:
        stream = _decompressed(raw)
        read = stream.read if is_file else stream.read1  # read1 does not wait for a pipe to fill a block
        for piece in _decode(iter(lambda: read(BLOCK_BYTES), b""), name, encoding, notify or notes_about(source)):
            if piece:
                last = piece[-1]
                yield piece
            if on_read and is_file:
                on_read(raw.tell())
    if last != "\n":
        yield "\n"


def read_line_batches(source: Source, encoding: str | None = None) -> Iterator[list[str]]:
    """Whole lines, without their ends, as soon as they arrive, so that a pipe gets its answers at once."""
    return _line_batches(read_text(source, encoding), name_of(source))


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


def name_of(source: Source) -> str:
    return "standard input" if source == STANDARD_INPUT else os.fspath(source)


def ending_of(source: Source) -> str:
    """`.csv` for `Jokes.CSV` and for `jokes.csv.gz`."""
    stem, ending = os.path.splitext(os.fspath(source).lower())
    return os.path.splitext(stem)[1] if ending in PACKED_ENDINGS else ending


def notes_about(source: Source) -> Notify:
    return lambda notice: note(f"{name_of(source)} {notice}")


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True


ENCODING = Check(_is_encoding, "the name of a text encoding, such as utf-8 or cp1251")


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


@contextmanager
def _opened(source: Source) -> Iterator[io.BufferedReader]:
    try:
        if source == STANDARD_INPUT:
            yield cast(io.BufferedReader, sys.stdin.buffer)
        else:
            with open(os.path.expanduser(source), "rb") as stream:
                yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or f"the compressed data is cut or damaged ({error})"
        raise WordRnnError(f"Cannot read {name_of(source)}: {cause}.") from error


def _decompressed(stream: io.BufferedReader) -> io.BufferedIOBase:
    head = stream.peek(10)
    if head.startswith(b"\x1f\x8b"):
        return cast(io.BufferedIOBase, gzip.open(stream))
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", head):
        return bz2.open(stream)
    if head.startswith(b"\xfd7zXZ\x00"):
        return lzma.open(stream)
    return stream


def _decode(blocks: Iterator[bytes], name: str, given: str | None, notify: Notify) -> Iterator[str]:
    head = next(blocks, b"")
    if kind := encodings.binary_kind(head, given):
        raise WordRnnError(f"{name} is {kind}, not plain text. Save or extract its text as a .txt file.")
    declared = encodings.declared_encoding(head, given)
    encoding = declared or "utf-8"
    decoder = codecs.getincrementaldecoder(encoding)()
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    may_guess = declared is None  # while all was ASCII, no text so far depends on the choice
    line = 1
    for block in chain([head], blocks, [b""]):
        if not declared and encoding == encodings.WESTERN and encodings.is_mostly_utf8(block):
            decoder = codecs.getincrementaldecoder("ascii")()  # no one encoding is right: fail where UTF-8 starts
        while True:
            try:
                text = decoder.decode(block, final=not block)
                break
            except UnicodeError as error:
                block = getattr(error, "object", block)  # with the bytes that the decoder had held back
                if not may_guess or not (guess := encodings.guess_encoding(block)):
                    line += tidy(block[: getattr(error, "start", 0)].decode(encoding, "replace")).count("\n")
                    raise WordRnnError(
                        f"{name} is not valid {encoding} at line {line:,}. If it is damaged there, or mixes "
                        "encodings, mend that line. If all of it has another encoding, name that with --input_encoding."
                    ) from None
                notify(f"is not UTF-8: reading it as {guess}. --input_encoding overrides that.")
                encoding = guess
                decoder = codecs.getincrementaldecoder(encoding)()
                may_guess = False
        may_guess = may_guess and text.isascii()
        # Byte-order marks also turn up in the middle, where files were joined.
        text = line_ends.decode(text.replace("\ufeff", ""), final=not block)
        line += text.count("\n")
        yield text
