"""The paragraphs of a web page, and of an e-book, which is a zip of pages."""

import posixpath
import re
from collections import Counter
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

from word_rnn.archives import read_part

_BLOCK = re.compile(
    r"address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|fieldset|figcaption|figure|footer|form"
    r"|h[1-6r]|header|li|main|[ou]l|option|p|pre|section|summary|table|t[dhr]"
)
_NOT_TEXT = {"title", "script", "style", "template", "noscript", "iframe", "svg", "nav", "annotation"}
_READINGS = {"rt", "rp"}  # of Japanese words, in small letters above them. These tags need not be closed
_NEVER_CLOSED = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_NOT_TEXT_BY_ROLE = re.compile("noteref|backlink|pagebreak")
_TWO_LETTERS = re.compile(r"[^\W\d]{2}")
_WHITE_SPACE = re.compile(r"[ \t\n\r\f]+")


def page_paragraphs(page: str) -> list[str]:
    reader = _PageReader()
    reader.feed(page)
    reader.close()
    return ["".join(pieces) for pieces in reader.paragraphs]


def book_paragraphs(archive: ZipFile) -> list[str]:
    """In the order of reading, which the book's index gives."""
    container = ElementTree.fromstring(read_part(archive, "META-INF/container.xml"))
    index_name = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    index = ElementTree.fromstring(read_part(archive, index_name))
    items = {item.get("id"): item.attrib for item in index.iterfind(".//{*}item")}
    in_order = [items[entry] for entry in dict.fromkeys(each.get("idref") for each in index.iterfind(".//{*}itemref"))]
    paragraphs = []
    for place in (item["href"] for item in in_order if not item["media-type"].startswith("image/")):
        name = posixpath.normpath(posixpath.join(posixpath.dirname(index_name), unquote(place)))
        page = read_part(archive, name)
        try:
            paragraphs += page_paragraphs(page.decode("utf-16" if b"\0" in page[:4] else "utf-8-sig"))
        except UnicodeError:  # the format allows only those two
            raise ValueError(f"its page {name} is not text, so the book may be copy-protected") from None
    return paragraphs


class _PageReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[list[str]] = [[]]
        self._open = Counter[str]()  # how many elements of each name
        self._hidden_by: tuple[str, int] | None = None  # the element that is being skipped, and its place among those

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _NEVER_CLOSED:
            self._open[tag] += 1
            if not self._hidden_by and _is_not_text(tag, dict(attrs)):
                self._hidden_by = tag, self._open[tag]
        if tag == "br" and not self._hidden_by:
            self.paragraphs[-1].append("\n")
        self._mark_edge(tag, quotation_mark="“")

    def handle_endtag(self, tag: str) -> None:
        self._mark_edge(tag, quotation_mark="”")
        if self._hidden_by == (tag, self._open[tag]):
            self._hidden_by = None
        self._open[tag] = max(0, self._open[tag] - 1)
        if tag in (*_READINGS, "ruby"):
            self._open["rt"] = self._open["rp"] = 0

    def handle_data(self, data: str) -> None:
        is_a_notes_number = self._open["sup"] and self._open["a"] and not _TWO_LETTERS.search(data)
        if self._hidden_by or is_a_notes_number or self._open["rt"] or self._open["rp"]:
            return
        pieces = self.paragraphs[-1]
        if not self._open["pre"]:
            data = _WHITE_SPACE.sub(" ", data)
            data = data.lstrip(" ") if not pieces or pieces[-1][-1] in " \n" else data
        if data:
            pieces.append(data)

    def _mark_edge(self, tag: str, quotation_mark: str) -> None:
        if tag == "q":
            self.handle_data(quotation_mark)
        if _BLOCK.fullmatch(tag):
            self.paragraphs.append([])


def _is_not_text(tag: str, attributes: dict[str, str | None]) -> bool:
    roles = f"{attributes.get('role')} {attributes.get('epub:type')}"
    return tag in _NOT_TEXT or _NOT_TEXT_BY_ROLE.search(roles) is not None
