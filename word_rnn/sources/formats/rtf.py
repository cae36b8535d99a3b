r"""The paragraphs of an .rtf file. Its notes and text boxes come after its text.

RTF is text among `\commands`, each of which holds until the end of its `{group}`.
"""

import re
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

Pieces = list[tuple[str, bytes]]  # each with its encoding

_TOKEN = re.compile(
    rb"\\(?P<command>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<sign>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.DOTALL,
)
_NOT_TEXT = re.compile(
    r"\*|fonttbl|colortbl|stylesheet|info|pict|NeXTGraphic|(head|foot)er[lrf]?|listtext|pntext|fldinst|sp|shprslt"
)
_ASIDES = ("footnote", "shptxt")
_HIDING = ("v", "deleted", "mvf")  # hidden text, and tracked deletions and moves
_CHARACTERS = dict.fromkeys(["par", "line", "sect", "page", "column", "cell", "nestcell", "\n", "\r"], "\n")
_CHARACTERS |= {"tab": "\t", "emspace": " ", "enspace": " ", "~": " ", "_": "-", "emdash": "—", "endash": "–"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "bullet": "•"}
# The code page of each of a font's character sets. Any other font has the document's.
_CODE_PAGES = {0: 1252, 77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258}
_CODE_PAGES |= {177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}


@dataclass
class _Group:
    pieces: Pieces | None  # where its text goes
    font: int | None = None
    hidden_by: frozenset[str] = frozenset()
    stand_ins: int = 1  # how many characters follow each \u, for programs that know no Unicode


def rtf_paragraphs(content: bytes) -> list[str]:
    if not content.lstrip().startswith(rb"{\rtf"):
        raise ValueError("it is not RTF")
    pieces = _Reader().read(content)
    runs = groupby(pieces, itemgetter(0))  # a character may have several bytes
    text = "".join(b"".join(map(itemgetter(1), run)).decode(encoding) for encoding, run in runs)
    return [line.strip() for line in text.split("\n")]


class _Reader:
    def __init__(self) -> None:
        self._asides: Pieces = []
        self._groups = [_Group([])]
        self._code_page = 1252
        self._default_font: int | None = None
        self._code_pages: dict[int | None, int] = {}  # by font
        self._to_skip = 0  # stand-ins

    def read(self, content: bytes) -> Pieces:
        place = 0
        while token := _TOKEN.search(content, place):
            place = token.end()
            if token["brace"] == b"{":
                self._groups.append(replace(self._groups[-1]))
            elif token["brace"]:
                self._groups.pop()
                self._to_skip = 0
                if len(self._groups) == 1:
                    return (self._groups[0].pieces or []) + self._asides
            elif token["command"] == b"bin":  # so many bytes of a picture follow
                place += abs(int(token["number"] or 0))
            elif command := token["command"] or token["sign"]:
                self._obey(command.decode("latin-1"), int(token["number"] or 1))
            else:
                self._add_bytes(token["text"] or bytes.fromhex(token["byte"].decode()))
        raise ValueError("it is cut short")

    def _obey(self, command: str, number: int) -> None:
        group = self._groups[-1]
        if command in ("{", "}", "\\"):  # which may also be the second byte of a Japanese character
            self._add_bytes(command.encode())
        elif command in _CHARACTERS:
            self._add("utf-8", _CHARACTERS[command].encode())
        elif command == "u":
            self._add("utf-16-le", (number % 65536).to_bytes(2, "little"))
            self._to_skip = group.stand_ins
        elif command in _ASIDES:
            group.pieces = self._asides
            self._add("utf-8", b"\n")
        elif _NOT_TEXT.fullmatch(command):
            group.pieces = None
        elif command in _HIDING:
            group.hidden_by = group.hidden_by | {command} if number else group.hidden_by - {command}
        else:
            self._set(group, command, number)

    def _set(self, group: _Group, command: str, number: int) -> None:
        match command:
            case "plain":
                group.font, group.hidden_by = self._default_font, frozenset()
            case "deff":
                group.font = self._default_font = number
            case "f":
                group.font = number
            case "uc":
                group.stand_ins = max(0, number)
            case "ansicpg":
                self._code_page = number or self._code_page
            case "fcharset" if number in _CODE_PAGES:
                self._code_pages[group.font] = _CODE_PAGES[number]

    def _add_bytes(self, written: bytes) -> None:
        code_page = self._code_pages.get(self._groups[-1].font, self._code_page)
        if kept := written[self._to_skip :]:
            self._add("mac-roman" if code_page == 10000 else f"cp{code_page}", kept)
        self._to_skip = max(0, self._to_skip - len(written))

    def _add(self, encoding: str, written: bytes) -> None:
        group = self._groups[-1]
        if group.pieces is not None and not group.hidden_by:
            group.pieces.append((encoding, written))
