"""Finds who says what in a chat or a play."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import regex
from more_itertools import chunked, split_before

MIN_TAGGED_SHARE = 0.05  # of the lines; a speech in verse has many
MIN_SHARE_AFTER_BLANKS = 0.8  # of the tags, where blank lines part the speeches

LINES_AHEAD = 10_000  # in which a name must come again

Line = tuple[str | None, str]  # its speaker and its words. "" is nobody, and None is whoever spoke last

_NAME = r"""[^\s:：,;!?"“(\[]+(?: [^\s:：,;!?"“(\[]+){0,3}"""
_SHORT_TITLE = r"[B-DF-HJ-NP-TV-XZ]{1,3}\. "  # as in MRS. HALE
_CAPITALS = rf"(?!ACT |SCENE |INT\.|EXT\.)(?:{_SHORT_TITLE}|\p{{Lu}}[\p{{Lu}}'’-]+ ){{0,3}}\p{{Lu}}[\p{{Lu}}'’-]+"
_ASIDE = r"(?P<aside> ?[(\[][^)\]]{1,60}[)\]])?"
_TAGS = [
    regex.compile(rf"\s*\**(?P<name>{_NAME}?){_ASIDE}\** ?(?::\**(?:\s+|$)|：)"),  # Ana: Hello
    regex.compile(rf"\s*(?P<name>{_CAPITALS}){_ASIDE}(?:\.\s+|\.?\s*$)"),  # ANA. Hello
    regex.compile(rf"\s*_(?P<name>{_NAME}?)(?<!\.)\.?_\.?{_ASIDE}(?:\s+|$)"),  # _Ana._ Hello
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
    times = Counter[str]()
    is_waiting = False  # for the words of a speaker whose tag stood alone
    for pairs in chunked(pairwise(chain([""], lines)), LINES_AHEAD):
        tags = [None if in_blocks and before.strip() else tag.match(line) for before, line in pairs]
        times.update(found["name"] for found in tags if found)
        for (before, line), found in zip(pairs, tags, strict=True):
            if found and times[found["name"]] > 1:
                words = _after_the_name(found)
                is_waiting = not words
                yield found["name"], words
                continue
            # What comes only once may be a name, or words such as "My advice:". So it stays, and is nobody's.
            is_nobodys = found or (in_blocks and line.strip() and not before.strip())
            yield "" if is_nobodys and not is_waiting else None, line
            is_waiting = is_waiting and not line.strip()


def _after_the_name(found: regex.Match[str]) -> str:
    """With an aside such as (softly), but not with a time."""
    aside = found["aside"] or ""
    return f"{aside if any(map(str.isalpha, aside)) else ''} {found.string[found.end() :]}".strip()
