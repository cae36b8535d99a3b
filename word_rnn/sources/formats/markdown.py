"""Markdown keeps the marks that its writer typed, and the lines of its lists, tables and code, but not its plumbing."""

import re
from collections.abc import Iterator
from itertools import islice

from word_rnn.sources.lines import peek
from word_rnn.sources.notes import Notes

MARKDOWN_ENDINGS = (".md", ".markdown")

_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(?=[\w-]+ ?[:=])(?:(?:[\w-]+ ?[:=]|[ \t#\[]|- ).*\n|\n)+\1 *(?=\n|\Z)")
_FENCE = re.compile(r" *(```|~~~)[^`]*$")
_CODE = re.compile("`[^`]+`")
_ITEM = re.compile(r" *([-*+>]|\d\d?[.)]) ")
_WHOLE_LINE = re.compile(r" *(#+ |\||[-=*]{3})")  # a heading, a table's row or a rule
_TARGET = r"\((?:[^()\n]|\([^()\n]*\))*\)"
_LINKS = (
    re.compile(rf"(?P<plumbing>!\[[^\[\]]*]{_TARGET})"),  # an image
    re.compile(rf"\[(?P<words>[^\[\]]*)](?P<plumbing>{_TARGET})"),
    re.compile(r'(?P<plumbing>\[[^\[\]^\n]+]: +\S*[/.#]\w\S*(?: ".*")?$)', re.M),  # a target that is listed apart
)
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
        is_fence = _FENCE.match(line) is not None
        in_fence ^= is_fence
        stands_alone = are_wrapped and (in_fence or is_fence or _WHOLE_LINE.match(line))
        if stands_alone or (are_wrapped and _ITEM.match(line)):
            yield ""
        yield _escaped(line) if in_fence else _CODE.sub(lambda code: _escaped(code[0]), line)
        if stands_alone:
            yield ""


def _escaped(code: str) -> str:
    return code.translate(_AS_ENTITIES)


def without_links(text: str, notes: Notes) -> str:
    def only_its_words(link: re.Match[str]) -> str:
        notes.leave_out("images and the targets of links", link["plumbing"])
        return link.groupdict().get("words", "")

    for pattern in _LINKS:
        text = pattern.sub(only_its_words, text)
    return text
