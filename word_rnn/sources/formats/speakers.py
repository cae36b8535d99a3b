"""Finds who says what in a chat or a play."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import regex
from more_itertools import split_before

MIN_TAGGED_SHARE = 0.05  # of the lines; a speech in verse has many
MIN_SHARE_AFTER_BLANKS = 0.8  # of the tags, where blank lines part the speeches

Line = tuple[str | None, str]  # its speaker and its words. "" is nobody, and None is whoever spoke last

_NAME = r"""[^\s:：,;!?"“(\[]+(?: [^\s:：,;!?"“(\[]+){0,3}"""
_CAPITALS = r"(?!ACT |SCENE )(?:\p{Lu}[\p{Lu}'’-]+\.? ){0,3}\p{Lu}[\p{Lu}'’-]+"
_ASIDE = r"(?P<aside> ?[(\[][^)\]]{1,60}[)\]])?"
_TAGS = [
    regex.compile(rf"\s*\**(?P<name>{_NAME}?){_ASIDE}\** ?(?::\**(?:\s+|$)|：)"),  # Ana: Hello
    regex.compile(rf"\s*(?P<name>{_CAPITALS}){_ASIDE}(?:\.\s+|\.?\s*$)"),  # ANA. Hello
    regex.compile(rf"<[ @+]?(?P<name>[^\s<>]+)>{_ASIDE}\s"),  # <ana> Hello
]


def with_speakers(lines: Iterator[str], sample: list[str]) -> Iterator[Line] | None:
    """None unless many of the sample's lines have one kind of tag, and its names recur."""
    tag = max(_TAGS, key=lambda tag: len(_tagged(sample, tag)))
    tagged = _tagged(sample, tag)
    if len(tagged) < max(2, MIN_TAGGED_SHARE * sum(bool(line.strip()) for line in sample)):
        return None
    after_blanks = sum(number == 0 or not sample[number - 1].strip() for number in tagged)
    return _read_tags(lines, tag, in_blocks=after_blanks >= MIN_SHARE_AFTER_BLANKS * len(tagged))


def turns(lines: Iterable[Line]) -> Iterator[tuple[str, str]]:
    """Each speaker, with all the lines that they say before the next one does."""
    for turn in split_before(lines, lambda line: line[0] is not None):
        yield turn[0][0] or "", "\n".join(words for _, words in turn)


def _tagged(lines: list[str], tag: regex.Pattern[str]) -> list[int]:
    names = {number: found["name"] for number, line in enumerate(lines) if (found := tag.match(line))}
    times = Counter(names.values())
    return [number for number, name in names.items() if times[name] > 1]


def _read_tags(lines: Iterator[str], tag: regex.Pattern[str], in_blocks: bool) -> Iterator[Line]:
    """In blocks, a line inside a speech is never a tag, and a block without a tag is a stage direction."""
    is_waiting = False  # for the words of a speaker whose tag stood alone
    for before, line in pairwise(chain([""], lines)):
        starts_block = bool(line.strip()) and not before.strip()
        if (starts_block or not in_blocks) and (found := tag.match(line)):
            words = f"{found['aside'] or ''} {line[found.end() :]}".strip()
            is_waiting = not words
            yield found["name"], words
        else:
            yield "" if in_blocks and starts_block and not is_waiting else None, line
            is_waiting = is_waiting and not line.strip()
