"""Cuts a file into items at its blank lines, and keeps a poem's title and stanzas together."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import regex

# Of the blocks. A wide gap or a title that is rarer is a slip, or starts a section.
MIN_WIDE_GAPS = 1 / 10
MIN_TITLES = 1 / 25
_TITLE = regex.compile(r"(?=.*[\p{Lu}\d])\P{Ll}{1,60}|.{0,60}[\P{Terminal_Punctuation}?!]")  # capitals, or no full stop
_SIGNATURE = regex.compile(r"[\p{Pd}~]")


class _Block(NamedTuple):
    gap: int  # the blank lines before it
    lines: list[str]

    @property
    def looks_like_a_title(self) -> bool:
        return not self.is_verse and bool(_TITLE.fullmatch(self.lines[0].strip()))

    @property
    def is_verse(self) -> bool:
        """A stanza, or the poet's name below it."""
        return len(self.lines) > 1 or bool(_SIGNATURE.match(self.lines[0].strip()))


def items_between_blank_lines(lines: Iterable[str], sample: list[str]) -> Iterator[str]:
    """An item starts after one of the widest gaps; if all are alike, at a title; if there are none, at each block."""
    blocks = list(_blocks(sample))
    gaps = sorted((block.gap for block in blocks[1:]), reverse=True)
    wide_gap = gaps[int(MIN_WIDE_GAPS * len(gaps))]
    titles = sum(block.looks_like_a_title for block in blocks)
    stanzas = sum(block.is_verse for block in blocks)
    has_titles = max(2, MIN_TITLES * len(blocks)) <= titles <= 2 * stanzas and titles + stanzas > 0.9 * len(blocks)
    only_at_titles = has_titles and wide_gap == gaps[-1]

    item: list[str] = []
    after_a_title = False
    for block in _blocks(lines):
        is_title = has_titles and block.looks_like_a_title
        starts_an_item = is_title if only_at_titles else block.gap >= wide_gap
        if item and starts_an_item and not after_a_title:
            yield "\n\n".join(item)
            item = []
        item.append("\n".join(block.lines))
        after_a_title = is_title
    if item:
        yield "\n\n".join(item)


def _blocks(lines: Iterable[str]) -> Iterator[_Block]:
    gap = 0
    for is_filled, group in groupby(lines, lambda line: bool(line.strip())):
        if is_filled:
            yield _Block(gap, list(group))
        else:
            gap = len(list(group))
