"""The one place where bytes become text: in pieces, whatever the compression, encoding or line ends."""

import codecs
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from typing import Any

from xopen import xopen

from word_rnn.messages import WordRnnError
from word_rnn.options import ENCODING
from word_rnn.sources.names import STANDARD_INPUT, Source, name_of
from word_rnn.sources.notes import Notes

BLOCK_BYTES = 1 << 18
# Given all that it knows, chardet takes a few Western accents for a Baltic or a DOS encoding.
LIKELY_ENCODINGS = [
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs"),
    *("iso8859-2", "koi8-r", "cp866", "mac-roman"),
]
_DECLARATION = re.compile(rb"(?i)<(meta|\?xml)\b[^<>]*(charset|encoding) *= *\W?(?!utf)\w[^<>]*>")  # of a web page
_DOCUMENT_IN_ASCII = re.compile(rb"%PDF-\d\.\d(?! \w)|\{\\rtf\d")


def read_text(
    source: Source, encoding: str | None = None, notes: Notes | None = None, has_rows: bool = False
) -> Iterator[str]:
    """Pieces of a file, or of stdin for `-`. Every line ends in LF, the last one too.

    If it `has_rows`, each line gets a result. Then a stray CR must start no new one, since `wc` and editors count none.
    """
    if encoding is not None:
        ENCODING.require("--input_encoding", encoding)
    name = name_of(source)
    notes = notes or Notes(announced_as=name)
    last = "\n"
    for piece in filter(None, _decoded(_blocks(source, notes), name, encoding, notes, has_rows)):
        last = piece[-1]
        yield piece
    if last != "\n":
        yield "\n"


def _blocks(source: Source, notes: Notes) -> Iterator[bytes]:
    path = os.path.expanduser(source)
    # On Windows a pipe claims to be seekable, so the stream itself cannot be asked.
    is_file = source != STANDARD_INPUT and os.path.isfile(path)
    try:
        with nullcontext(sys.stdin.buffer) if source == STANDARD_INPUT else open(path, "rb") as raw:
            stream: Any = xopen(raw, "rb", threads=0)
            read = stream.read if is_file else stream.read1  # read1 does not wait for a pipe to fill a block
            while block := read(BLOCK_BYTES):
                notes.bytes_read = raw.tell() if is_file else 0
                yield block
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or f"the compressed data is cut or damaged ({error})"
        raise WordRnnError(f"Cannot read {name_of(source)}: {cause}.") from error


def _decoded(blocks: Iterator[bytes], name: str, given: str | None, notes: Notes, has_rows: bool) -> Iterator[str]:
    """Plain ASCII reads alike in most encodings, so the first block that has anything else decides."""
    encoding = None
    decoder = codecs.getincrementaldecoder(given or "ascii")()
    line_ends = io.IncrementalNewlineDecoder(None, translate=False)  # keeps the halves of a CR LF together
    lone_cr = None if has_rows else "\n"  # what it stands for
    line = 1
    for block in chain(blocks, [b""]):
        if line == 1 and _DOCUMENT_IN_ASCII.match(block):
            raise WordRnnError(f"{name} is a PDF or RTF document, not plain text. Save its text as a .txt file.")
        if encoding is None and not (block.isascii() and b"\0" not in block):
            encoding = _encoding_of(block, name, given, notes)
            decoder = codecs.getincrementaldecoder(encoding)()
        elif not given and encoding == "cp1252" and _has_utf8_letters(block):
            decoder = codecs.getincrementaldecoder("ascii")()  # two files were joined: fail where the UTF-8 starts
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            line += getattr(error, "object", block)[: getattr(error, "start", 0)].count(b"\n")
            raise WordRnnError(
                f"{name} is not valid {encoding or given} at line {line:,}. If it is damaged there, or mixes "
                "encodings, mend that line. If all of it has another encoding, name that with --input_encoding."
            ) from None
        # Byte-order marks also turn up in the middle, where files were joined.
        text = line_ends.decode(text.replace("\ufeff", ""), final=not block).replace("\r\n", "\n")
        if lone_cr is None and ("\r" in text or "\n" in text):
            lone_cr = "\n" if text.count("\r") > text.count("\n") else " "  # old Macs end every line so
        text = text.replace("\r", lone_cr or "")
        line += text.count("\n")
        yield text


def _encoding_of(block: bytes, name: str, given: str | None, notes: Notes) -> str:
    if _is_mostly_utf8(block):  # if it is damaged, any other reading would garble all the rest of it
        return "utf-8" if block.startswith(codecs.BOM_UTF8) else given or "utf-8"
    import chardet  # slow to import, and most text is UTF-8

    if declared := _DECLARATION.search(block):  # chardet heeds it, but looks only at the start
        guess = chardet.detect(declared[0] + block, max_bytes=len(block), prefer_superset=True)
    else:
        guess = chardet.detect(block, max_bytes=len(block), include_encodings=LIKELY_ENCODINGS)
    if guess["encoding"] is None and not (given and "\0" not in block.decode(given, "replace")):
        cure = "Save its text as UTF-8, or give --input_encoding."
        raise WordRnnError(f"{name} is a binary file ({guess['mime_type']}), not plain text. {cure}")
    if given and guess["encoding"] not in ("UTF-16", "UTF-32"):  # which are known by their byte-order marks
        return given
    encoding = codecs.lookup(str(guess["encoding"])).name
    if not encoding.startswith("utf"):
        notes.say(f"is not UTF-8: reading it as {encoding}. --input_encoding overrides that.")
    return encoding


def _has_utf8_letters(block: bytes) -> bool:
    return not block[:-1].isascii() and _is_mostly_utf8(block)  # a last byte alone may be the start of anything


def _is_mostly_utf8(block: bytes) -> bool:
    beyond_ascii = re.sub("[\x00-\x7f]+", "", codecs.getincrementaldecoder("utf-8")("replace").decode(block))
    return b"\0" not in block and beyond_ascii.count("\ufffd") <= len(beyond_ascii) / 2
