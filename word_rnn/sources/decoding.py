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
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from typing import cast

from word_rnn.messages import WordRnnError
from word_rnn.options import ENCODING
from word_rnn.sources.notes import Notes

BLOCK_BYTES = 1 << 18
MAX_LINE_CHARACTERS = 10_000_000
STANDARD_INPUT = "-"
PACKED_ENDINGS = (".gz", ".bz2", ".xz")
HEAD_BYTES = 4096
WESTERN = "cp1252"

Source = str | os.PathLike[str]

_BINARY_KINDS = {
    rb"%PDF-\d\.\d(?! \w)": "a PDF",
    rb"PK\x03\x04": "a ZIP archive, Word file or EPUB",
    rb"\xd0\xcf\x11\xe0": "a Word or other Office file",
    rb"\{\\rtf\d": "an RTF document",
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,6}\x00": "an image",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb"(?s).{257}ustar *\x00": "a tar archive",
}
# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_CONTROLS = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_WESTERN_SIGNS = "‘’‚“”„«»‹›–—…•·¡¿§°£€©®™\xa0\xad"
_WESTERN_ALPHABETS = ("äöüßé", "àâæçéèêëîïôœùûü", "áéíñóúüºª", "áàâãçéêíóôõúºª", "àèéìòù", "åäöé", "æøåé")


def read_text(source: Source, encoding: str | None = None, notes: Notes | None = None) -> Iterator[str]:
    """Pieces of a file, or of stdin for `-`. Every line ends in LF, the last one too."""
    if encoding is not None:
        ENCODING.require("--input_encoding", encoding)
    name = name_of(source)
    path = os.path.expanduser(source)
    notes = notes or Notes(announced_as=name)
    # On Windows a pipe claims to be seekable, so the stream itself cannot be asked.
    is_file = source != STANDARD_INPUT and os.path.isfile(path)
    last = "\n"
    try:
        with nullcontext(sys.stdin.buffer) if source == STANDARD_INPUT else open(path, "rb") as raw:
            stream = _decompressed(cast(io.BufferedReader, raw))
            read = stream.read if is_file else stream.read1  # read1 does not wait for a pipe to fill a block
            for piece in filter(None, _decode(iter(lambda: read(BLOCK_BYTES), b""), name, encoding, notes)):
                notes.bytes_read = raw.tell() if is_file else 0
                last = piece[-1]
                yield piece
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or f"the compressed data is cut or damaged ({error})"
        raise WordRnnError(f"Cannot read {name}: {cause}.") from error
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


def _decompressed(stream: io.BufferedReader) -> io.BufferedIOBase:
    head = stream.peek(10)
    if head.startswith(b"\x1f\x8b"):
        return cast(io.BufferedIOBase, gzip.open(stream))
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", head):
        return bz2.open(stream)
    if head.startswith(b"\xfd7zXZ\x00"):
        return lzma.open(stream)
    return stream


def _decode(blocks: Iterator[bytes], name: str, given: str | None, notes: Notes) -> Iterator[str]:
    head = next(blocks, b"")
    declared = _declared_encoding(head, given)
    if kind := _binary_kind(head, declared):
        raise WordRnnError(f"{name} is {kind}, not plain text. Save or extract its text as a .txt file.")
    encoding = declared or "utf-8"
    decoder = codecs.getincrementaldecoder(encoding)()
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    may_guess = declared is None  # while all was ASCII, no text so far depends on the choice
    line = 1
    for block in chain([head], blocks, [b""]):
        if not declared and encoding == WESTERN and _is_mostly_utf8(block):
            decoder = codecs.getincrementaldecoder("ascii")()  # no one encoding is right: fail where UTF-8 starts
        while True:
            try:
                text = decoder.decode(block, final=not block)
                break
            except UnicodeError as error:
                block = getattr(error, "object", block)  # with the bytes that the decoder had held back
                if not may_guess or not (guess := _guess_encoding(block)):
                    line += tidy(block[: getattr(error, "start", 0)].decode(encoding, "replace")).count("\n")
                    raise WordRnnError(
                        f"{name} is not valid {encoding} at line {line:,}. If it is damaged there, or mixes "
                        "encodings, mend that line. If all of it has another encoding, name that with --input_encoding."
                    ) from None
                notes.say(f"is not UTF-8: reading it as {guess}. --input_encoding overrides that.")
                encoding = guess
                decoder = codecs.getincrementaldecoder(encoding)()
                may_guess = False
        may_guess = may_guess and text.isascii()
        # Byte-order marks also turn up in the middle, where files were joined.
        text = line_ends.decode(text.replace("\ufeff", ""), final=not block)
        line += text.count("\n")
        yield text


def _binary_kind(head: bytes, encoding: str | None) -> str | None:
    """What the file is, if it is not text."""
    for signature, kind in _BINARY_KINDS.items():
        if re.match(signature, head):
            return kind
    text = head[:HEAD_BYTES].decode(encoding or "latin-1", "replace")
    return "a binary file" if len(_CONTROLS.findall(text)) > 1 + len(text) // 50 else None


def _declared_encoding(head: bytes, given: str | None) -> str | None:
    """The encoding of a byte-order mark, else the given one, else the UTF-16 or UTF-32 that zero bytes show."""
    for name in (*_WIDE_ENCODINGS, "utf-8"):
        if head.startswith("\ufeff".encode(name)):
            return name
    if given or head[:HEAD_BYTES].count(0) < 2:
        return given
    # chardet misses these in Hindi and Chinese. Only the right byte order turns the zeros into spaces and line ends.
    ascii_counts = {}
    for name in _WIDE_ENCODINGS:
        text = codecs.getincrementaldecoder(name)("replace").decode(head[:HEAD_BYTES])
        if "\ufffd" not in text and not _CONTROLS.search(text) and sum(map(str.isascii, text)) > 1:
            ascii_counts[name] = sum(map(str.isascii, text))
    return max(ascii_counts, key=ascii_counts.__getitem__, default=None)


def _guess_encoding(block: bytes) -> str | None:
    """The encoding of bytes that are not UTF-8. None if they are damaged UTF-8, which any guess would garble."""
    import chardet

    if _is_mostly_utf8(block):
        return None
    # A few accents are too little for chardet, which reads "città" as Russian.
    accents = re.sub(rb"[\x00-\x7f]+", b"", block).decode(WESTERN, "replace").lower()
    for alphabet in _WESTERN_ALPHABETS:
        if sum(map(accents.count, alphabet + _WESTERN_SIGNS)) >= 0.95 * len(accents):
            return WESTERN
    telling_lines = b"\n".join(line for line in block.split(b"\n") if not line.isascii())
    guess = chardet.detect(telling_lines, max_bytes=len(block), prefer_superset=True)["encoding"]
    return codecs.lookup(guess).name if guess else None


def _is_mostly_utf8(block: bytes) -> bool:
    beyond_ascii = re.sub("[\x00-\x7f]+", "", block.decode("utf-8", "replace"))
    return bool(beyond_ascii) and beyond_ascii.count("\ufffd") <= len(beyond_ascii) / 2
