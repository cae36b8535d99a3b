"""The paragraphs of what word processors save: .docx, which is a zip of XML, and .rtf. Notes come after the text."""

import posixpath
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

import regex
from striprtf.striprtf import rtf_to_text

from word_rnn.archives import read_part

# Elements are known by their names alone, since Word has two sets of namespaces for them.
_NOT_TEXT = {"del", "moveFrom", "rt", "pPr"}  # tracked deletions, the readings above words, and a paragraph's format
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}

_RTF_NOTE_OR_BOX = regex.compile(r"\{(?:\\\*)?\\(?:footnote|shptxt)\b((?:[^{}\\]++|\\.|\{(?1)\})*+)\}", regex.DOTALL)
_RTF_NOT_TEXT = regex.compile(r"(?=\\(?:listtext|deleted)\b(?![^{}]*\\deleted0))")
_RTF_CELL = regex.compile(r"(?<!\\)\\(?:nest)?cell\b")


def docx_paragraphs(archive: ZipFile) -> list[str]:
    document = _parts(archive, "", "officeDocument")[0]
    names = [document, *_parts(archive, document, "footnotes"), *_parts(archive, document, "endnotes")]
    paragraphs: list[str] = []
    for name in names:
        _read(ElementTree.fromstring(read_part(archive, name)), paragraphs)
    return paragraphs


def rtf_paragraphs(content: bytes) -> list[str]:
    """The library knows the code pages. But it leaves out notes and text boxes, and puts in a few things."""
    if not content.lstrip().startswith(rb"{\rtf"):
        raise ValueError("it is not RTF")
    rtf = regex.sub(rb"[\x80-\xff]", lambda byte: rb"\'%02x" % ord(byte[0]), content).decode()
    rtf = _RTF_CELL.sub(r"\\par", _RTF_NOT_TEXT.sub(r"\\*", rtf))  # \* marks a group as one to skip
    rtf = rtf.replace(r"\fldinst", r"\fldinst ")  # after this space, it overlooks the address of a link
    end = rtf.rindex("}")
    rtf = rtf[:end] + "".join(rf"\par{{{inside}}}" for inside in _RTF_NOTE_OR_BOX.findall(rtf)) + "}"
    text = rtf_to_text(rtf).encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins an emoji's halves
    return [line.strip() for line in text.splitlines()]


def _parts(archive: ZipFile, owner: str, kind: str) -> list[str]:
    """The names of the parts of this kind that another part, or the whole file (""), refers to."""
    folder, name = posixpath.split(owner)
    index = posixpath.join(folder, "_rels", f"{name}.rels")
    if owner and index not in archive.namelist():
        return []
    links = ElementTree.fromstring(read_part(archive, index))
    targets = (link.attrib["Target"] for link in links if link.attrib["Type"].endswith(f"/{kind}"))
    return [posixpath.normpath(posixpath.join(folder, target)).lstrip("/") for target in targets]


def _read(element: Element, paragraphs: list[str]) -> str:
    """Adds the paragraphs within it to the list, and returns its other text. So a text box precedes its paragraph."""
    name = _name_of(element)
    if name == "t":
        return element.text or ""
    if name in _CHARACTERS:
        return _CHARACTERS[name]
    text = "".join(_read(child, paragraphs) for child in _shown_children(element))
    if name != "p":
        return text
    paragraphs.append(text.strip())
    return ""


def _shown_children(element: Element) -> Iterator[Element]:
    children = (child for child in element if _name_of(child) not in _NOT_TEXT and not _is_hidden(child))
    if _name_of(element) == "AlternateContent":  # the same thing twice, for new programs and for old ones
        return iter([child for child in children if child.find(".//{*}t") is not None][:1])
    return children


def _is_hidden(run: Element) -> bool:
    flag = run.find("{*}rPr/{*}vanish") if _name_of(run) == "r" else None
    return flag is not None and not {"0", "false", "off"} & set(flag.attrib.values())


def _name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]
