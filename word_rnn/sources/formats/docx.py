"""The paragraphs of a .docx file, which is a zip of XML. Its notes come after its text."""

import posixpath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from word_rnn.archives import read_part

# Elements are known by their names alone, since Word has two sets of namespaces for them.
_NOT_TEXT = {"del", "moveFrom", "rt", "oMath", "pPr"}  # deletions, readings above words, equations, and formats
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "sym": " "}
_PARAGRAPH_END = "\0"  # which no XML holds


def docx_paragraphs(archive: ZipFile) -> list[str]:
    document = _parts(archive, "", "officeDocument")[0]
    names = [document, *_parts(archive, document, "footnotes"), *_parts(archive, document, "endnotes")]
    pieces: list[str] = []
    for name in names:
        _read(ElementTree.fromstring(read_part(archive, name)), pieces)
    return [paragraph.strip() for paragraph in "".join(pieces).split(_PARAGRAPH_END)]


def _parts(archive: ZipFile, owner: str, kind: str) -> list[str]:
    """The names of the parts of this kind that another part, or the whole file (""), refers to."""
    folder, name = posixpath.split(owner)
    index = posixpath.join(folder, "_rels", f"{name}.rels")
    if owner and index not in archive.namelist():
        return []
    links = ElementTree.fromstring(read_part(archive, index))
    targets = (link.attrib["Target"] for link in links if link.attrib["Type"].endswith(f"/{kind}"))
    return [posixpath.normpath(posixpath.join(folder, target)).lstrip("/") for target in targets]


def _read(element: Element, pieces: list[str]) -> str:
    """Adds the paragraphs within it to the list, and returns its other text. So a text box precedes its paragraph."""
    name = _name_of(element)
    if name == "t":
        return element.text or ""
    if name in _CHARACTERS:
        return _CHARACTERS[name]
    if name == "altChunk":
        raise ValueError("a part of it is in another format")
    text = "".join(_read(child, pieces) for child in _shown_children(element))
    if name != "p":
        return text
    frame = element.find("{*}pPr/{*}framePr")
    is_a_large_initial = frame is not None and {"drop", "margin"} & set(frame.attrib.values()) and len(text) < 3
    pieces.append(text if is_a_large_initial else text + _PARAGRAPH_END)
    return ""


def _shown_children(element: Element) -> list[Element]:
    children = [child for child in element if _is_the_authors_text(child)]
    if _name_of(element) == "AlternateContent":  # the same thing twice, for new programs and for old ones
        return [child for child in children if child.find(".//{*}t") is not None][:1]
    return children


def _is_the_authors_text(element: Element) -> bool:
    kind = element.find("{*}sdtPr/{*}docPartObj/{*}docPartGallery")
    lists_the_headings = kind is not None and "Table of Contents" in kind.attrib.values()
    return not (_name_of(element) in _NOT_TEXT or lists_the_headings or _is_hidden(element))


def _is_hidden(element: Element) -> bool:
    """Or it is a field's "Click here to enter text"."""
    path = {"r": "{*}rPr/{*}vanish", "sdt": "{*}sdtPr/{*}showingPlcHdr"}.get(_name_of(element))
    flag = element.find(path) if path else None
    return flag is not None and not {"0", "false", "off"} & set(flag.attrib.values())


def _name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]
