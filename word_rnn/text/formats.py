"""Tells from a file's first bytes what it is: compressed, some kind of binary, or text."""

import bz2
import codecs
import gzip
import lzma
import re
from io import BufferedIOBase, BufferedReader
from typing import cast

HEAD_BYTES = 4096

_BINARY_KINDS = {
    rb"%PDF-": "a PDF",
    rb"PK\x03\x04": "a ZIP archive, Word file or EPUB",
    rb"\xd0\xcf\x11\xe0": "a Word or other Office file",
    rb"\{\\rtf": "an RTF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb"(?s).{257}ustar[\x00 ]": "a tar archive",
}
# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_CONTROLS = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")


def decompressed(stream: BufferedReader) -> BufferedIOBase:
    head = stream.peek(10)
    if head.startswith(b"\x1f\x8b"):
        return cast(BufferedIOBase, gzip.open(stream))
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", head):
        return bz2.open(stream)
    if head.startswith(b"\xfd7zXZ\x00"):
        return lzma.open(stream)
    return stream


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a byte-order mark declares."""
    return next((name for name in (*_WIDE_ENCODINGS, "utf-8") if head.startswith("\ufeff".encode(name))), None)


def unmarked_wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark: it has zero bytes, and in one byte order they make ASCII characters."""
    head = head[:HEAD_BYTES]
    if head.count(0) < 2:
        return None
    plain_characters = {}
    for name in _WIDE_ENCODINGS:
        try:
            text = codecs.getincrementaldecoder(name)().decode(head)
        except UnicodeDecodeError:
            continue
        if (plain := sum(map(str.isascii, text))) > 1 and not _CONTROLS.search(text):
            plain_characters[name] = plain
    return max(plain_characters, key=plain_characters.__getitem__, default=None)


def binary_kind(head: bytes, encoding: str | None = None) -> str | None:
    """What the file is, if it is not text."""
    for signature, kind in _BINARY_KINDS.items():
        if re.match(signature, head):
            return kind
    encoding = marked_encoding(head) or encoding or unmarked_wide_encoding(head) or "latin-1"
    text = head[:HEAD_BYTES].decode(encoding, "replace")
    return "a binary file" if len(_CONTROLS.findall(text)) > 1 + len(text) // 50 else None
