"""The one place where bytes become text: in pieces, whatever the compression, encoding or line ends."""

import codecs
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import cast

from word_rnn.errors import WordRnnError
from word_rnn.messages import note
from word_rnn.options import Check
from word_rnn.text import formats, legacy_encodings

BLOCK_BYTES = 1 << 18
MAX_LINE_CHARACTERS = 10_000_000
STANDARD_INPUT = "-"

Source = str | os.PathLike[str]


def read_text(
    source: Source, encoding: str | None = None, on_read: Callable[[int], None] | None = None
) -> Iterator[str]:
    """Pieces of a file, or of stdin for `-`. Every line ends in LF, the last one too.

    `on_read` is told how many bytes of the file have been read so far.
    """
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    last = "\n"
    with _opened(source) as raw:
        stream = formats.decompressed(raw)
        read = stream.read if raw.seekable() else stream.read1  # read1 does not wait for a pipe to fill a block
        for decoded in _decode(iter(lambda: read(BLOCK_BYTES), b""), _name(source), encoding):
            # Marks also turn up in the middle, where files were joined.
            if piece := line_ends.decode(decoded.replace("\ufeff", "")):
                last = piece[-1]
                yield piece
            if on_read and raw.seekable():
                on_read(raw.tell())
    if line_ends.decode("", final=True) or last != "\n":
        yield "\n"


def read_line_batches(source: Source, encoding: str | None = None) -> Iterator[list[str]]:
    """Whole lines, without their ends, as soon as they arrive, so that a pipe gets its answers at once."""
    unfinished = ""
    for piece in read_text(source, encoding):
        *lines, unfinished = (unfinished + piece).split("\n")
        if len(unfinished) > MAX_LINE_CHARACTERS:
            raise WordRnnError(f"{_name(source)} has a line of over {MAX_LINE_CHARACTERS:,} characters. Split it.")
        if lines:
            yield lines


def binary_kind_of(path: Path, encoding: str | None = None) -> str | None:
    with _opened(path) as raw:
        return formats.binary_kind(formats.decompressed(raw).read(formats.HEAD_BYTES), encoding)


def tidy(text: str) -> str:
    """Gives typed text the line ends, and the lack of a byte-order mark, that text from a file has."""
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True


ENCODING = Check(_is_encoding, "the name of a text encoding, such as utf-8 or cp1251")


def _name(source: Source) -> str:
    return "standard input" if source == STANDARD_INPUT else os.fspath(source)


@contextmanager
def _opened(source: Source) -> Iterator[io.BufferedReader]:
    try:
        if source == STANDARD_INPUT:
            yield cast(io.BufferedReader, sys.stdin.buffer)
        else:
            with open(source, "rb") as stream:
                yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or f"the compressed data is cut or damaged ({error})"
        raise WordRnnError(f"Cannot read {_name(source)}: {cause}.") from error


def _decode(blocks: Iterable[bytes], name: str, given: str | None) -> Iterator[str]:
    blocks = iter(blocks)
    head = next(blocks, b"")
    if kind := formats.binary_kind(head, given):
        raise WordRnnError(f"{name} is {kind}, not plain text. Save or extract its text as a .txt file.")
    declared = formats.marked_encoding(head) or given or formats.unmarked_wide_encoding(head)
    encoding = declared or "utf-8"
    decoder = codecs.getincrementaldecoder(encoding)()
    western = None  # the evidence for it, once UTF-8 has failed
    may_switch = declared is None  # while all was ASCII, no text so far depends on the choice
    offset = 0
    for block in chain([head], blocks, [b""]):
        block_start = offset - len(pending := decoder.getstate()[0])
        offset += len(block)
        try:
            if western and not western.still_holds(block):
                block.decode("ascii")
            text = decoder.decode(block, final=not block)
            may_switch = may_switch and text.isascii()
        except UnicodeError as error:
            block, western = pending + block, legacy_encodings.WesternEvidence()
            if not (may_switch and western.still_holds(block)):
                place = block_start + getattr(error, "start", 0)
                raise WordRnnError(
                    f"{name} is not valid {encoding} at byte {place}. {legacy_encodings.advice(block)}"
                ) from None
            encoding, may_switch = legacy_encodings.WESTERN, False
            note(f"{name} is not UTF-8: reading it as Western European ({encoding}). --input_encoding overrides that.")
            decoder = codecs.getincrementaldecoder(encoding)()
            text = decoder.decode(block)
        yield text
