"""Markdown keeps the marks that its writer typed, and the lines of its lists, tables and code, but not its plumbing."""

import re
from collections.abc import Iterator
from itertools import islice

from word_rnn.sources.decoding import peek
from word_rnn.sources.notes import Notes

MARKDOWN_ENDINGS = (".md", ".markdown")

_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(?=[\w-]+ ?[:=])(?:(?:[\w-]+ ?[:=]|[ \t#\[]|- ).*\n|\n)+\1 *(?=\n|\Z)")
_FENCE = re.compile(r" *(```|~~~)[^`]*$")
_ITEM = re.compile(r" *([-*+>]|\d\d?[.)]) ")
_WHOLE_LINE = re.compile(r" *(#+ |\||[-=*]{3})")  # a heading, a table's row or a rule
_TARGET = r"\((?:[^()\n]|\([^()\n]*\))*\)"
_IMAGE_OR_TARGET = re.compile(rf"!\[[^\[\]\n]*]{_TARGET}|^ *\[[^\[\]^\n]+]: +\S*[/.#]\w\S*(?: \".*\")?$", re.M)
_LINK = re.compile(rf"\[([^\[\]]*)]({_TARGET})")
# Written as entities, which are decoded last, these signs in code are safe from the clean-up.
_AS_ENTITIES = str.maketrans({sign: f"&#{ord(sign)};" for sign in "&<_["})


def without_front_matter(lines: Iterator[str], notes: Notes) -> Iterator[str]:
    head, lines = peek(lines, 5_000)
    if matter := _FRONT_MATTER.match("\n".join(head)):
        notes.leave_out("front matter", matter.group())
        return islice(lines, matter.group().count("\n") + 1, None)
    return lines


def protected(lines: Iterator[str], are_wrapped: bool) -> Iterator[str]:
    """Among wrapped lines, blank ones are added around those that must not be joined."""
    in_fence = False
    for line in lines:
        in_fence ^= bool(_FENCE.match(line))
        stands_alone = in_fence or _FENCE.match(line) or _WHOLE_LINE.match(line)
        if are_wrapped and (stands_alone or _ITEM.match(line)):
            yield ""
        yield re.sub(".+" if in_fence else "`[^`]+`", lambda code: code.group().translate(_AS_ENTITIES), line)
        if are_wrapped and stands_alone:
            yield ""


def without_links(text: str, notes: Notes) -> str:
    notes.leave_out("images and the targets of links", *_IMAGE_OR_TARGET.findall(text))
    text = _IMAGE_OR_TARGET.sub("", text)
    notes.leave_out("images and the targets of links", *(target for _, target in _LINK.findall(text)))
    return _LINK.sub(r"\1", text)
