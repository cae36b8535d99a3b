"""The paragraphs of a web page, and of an e-book, which is a zip of pages."""

import posixpath
import re
from collections import Counter
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

from word_rnn.archives import read_part

_BLOCK = re.compile(
    r"address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|fieldset|figcaption|figure|footer|form"
    r"|h[1-6r]|header|li|main|[ou]l|option|p|pre|section|summary|table|t[dhr]"
)
_NOT_TEXT = {"title", "script", "style", "template", "noscript", "iframe", "svg", "math", "nav", "del"}
_NOT_TEXT |= {"audio", "video", "button", "select"}
_READINGS = {"rt", "rp"}  # of Japanese words, in small letters above them. These tags need not be closed
_NEVER_CLOSED = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
# In an element's attributes, as e-books, Word and LibreOffice write them:
_MENU_OR_COMMENT = re.compile(r"role=navigation|mso-element: ?comment")
_HIDDEN = re.compile(r"(^| )hidden=(?!until-found)|display: ?none")
_MARK_OF_A_NOTE_PAGE_OR_LIST = re.compile(
    r"noteref|backlink|note-?(ref|back|anc|sym)|page(break|num)|#_(ftn|edn|msocom)|list: ?ignore"
)
_TWO_LETTERS = re.compile(r"[^\W\d]{2}")
_WHITE_SPACE = re.compile(r"[ \t\n\r\f]+")
_PARAGRAPH_END = "\0"


def page_paragraphs(page: str) -> list[str]:
    reader = _PageReader()
    reader.feed(page)
    reader.close()
    return "".join(reader.pieces).split(_PARAGRAPH_END)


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
            raise ValueError(f"its page {name} is not Unicode, so the book may be copy-protected") from None
    return paragraphs


class _Element(NamedTuple):
    tag: str
    attributes: str
    start: int  # its place among the pieces


class _PageReader(HTMLParser):
    """An element that is not text is taken out when it closes. So one that never does cannot swallow the page."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces = [_PARAGRAPH_END]
        self._open: list[_Element] = []
        self._counts = Counter[str]()  # of those, by tag
        self._last_raised = -1  # where a <sup> last began

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _NEVER_CLOSED:
            attributes = " ".join(f"{name}={value}" for name, value in attrs).lower()
            self._open.append(_Element(tag, attributes, len(self.pieces)))
            self._counts[tag] += 1
        if tag == "sup":
            self._last_raised = len(self.pieces)
        if tag == "br":
            self.pieces.append("\n")
        self._mark_edge(tag, quotation_mark="“")

    def handle_endtag(self, tag: str) -> None:
        while self._counts[tag]:  # it also ends whatever is still open inside it
            element = self._open.pop()
            self._counts[element.tag] -= 1
            if element.tag in _READINGS or (element.tag == tag and self._is_not_text(element)):
                del self.pieces[element.start :]
            if element.tag == tag:
                break
        self._mark_edge(tag, quotation_mark="”")

    def handle_data(self, data: str) -> None:
        if not self._counts["pre"]:
            data = _WHITE_SPACE.sub(" ", data)
            data = data.lstrip(" ") if self.pieces[-1][-1] in f" \n{_PARAGRAPH_END}" else data
        if data:
            self.pieces.append(data)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """`<![if ...]>` is a comment to a browser, and an error to some versions of Python."""
        return self.parse_bogus_comment(i)

    def _mark_edge(self, tag: str, quotation_mark: str) -> None:
        if tag == "q":
            self.handle_data(quotation_mark)
        if _BLOCK.fullmatch(tag):
            self.pieces.append(_PARAGRAPH_END)

    def _is_not_text(self, element: _Element) -> bool:
        if element.tag in _NOT_TEXT or _MENU_OR_COMMENT.search(element.attributes):
            return True
        if _HIDDEN.search(element.attributes) and element.tag not in ("html", "body"):  # those hide only as they load
            return True
        if element.tag in ("a", "span") and _MARK_OF_A_NOTE_PAGE_OR_LIST.search(element.attributes):
            return True
        is_raised_link = element.tag == "a" and (self._counts["sup"] > 0 or self._last_raised >= element.start)
        return is_raised_link and not _TWO_LETTERS.search("".join(self.pieces[element.start :]))  # a note's number
