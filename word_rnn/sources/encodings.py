"""Tells from some of a file's bytes whether it is text, and in which encoding."""

import codecs
import re

HEAD_BYTES = 4096
WESTERN = "cp1252"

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


def binary_kind(head: bytes, given: str | None) -> str | None:
    """What the file is, if it is not text."""
    for signature, kind in _BINARY_KINDS.items():
        if re.match(signature, head):
            return kind
    text = head[:HEAD_BYTES].decode(declared_encoding(head, given) or "latin-1", "replace")
    return "a binary file" if len(_CONTROLS.findall(text)) > 1 + len(text) // 50 else None


def declared_encoding(head: bytes, given: str | None) -> str | None:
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


def guess_encoding(block: bytes) -> str | None:
    """The encoding of bytes that are not UTF-8. None if they are damaged UTF-8, which any guess would garble."""
    import chardet

    if is_mostly_utf8(block):
        return None
    # A few accents are too little for chardet, which reads "città" as Russian.
    accents = re.sub(rb"[\x00-\x7f]+", b"", block).decode(WESTERN, "replace").lower()
    for alphabet in _WESTERN_ALPHABETS:
        if sum(map(accents.count, alphabet + _WESTERN_SIGNS)) >= 0.95 * len(accents):
            return WESTERN
    telling_lines = b"\n".join(line for line in block.split(b"\n") if not line.isascii())
    guess = chardet.detect(telling_lines, max_bytes=len(block), prefer_superset=True)["encoding"]
    return codecs.lookup(guess).name if guess else None


def is_mostly_utf8(block: bytes) -> bool:
    beyond_ascii = re.sub("[\x00-\x7f]+", "", block.decode("utf-8", "replace"))
    return bool(beyond_ascii) and beyond_ascii.count("\ufffd") <= len(beyond_ascii) / 2
