"""Judges from a sample of its lines how a text is laid out, and joins wrapped lines into paragraphs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import regex

from word_rnn.sources.cleaning import has_html, indentation, without_markup
from word_rnn.sources.notes import Notes
from word_rnn.sources.rules import UNSPACED_SCRIPTS

MAX_PASSAGE_CHARACTERS = 1_000_000  # a longer line or paragraph is cut, so that memory stays flat
MAX_WRAP_WIDTH = 200
MIN_LIST_LINES = 20
_WIDEST_PAGE = 125

_UNSPACED = rf"[{UNSPACED_SCRIPTS}\u3000-\u303f\uff00-\uffef]"  # with their punctuation
_UNSPACED_LETTER = regex.compile(_UNSPACED)
_WIDE_LETTER = regex.compile(r"[\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}]")
_SPACE_BETWEEN_UNSPACED = regex.compile(rf"(?<={_UNSPACED}) +(?={_UNSPACED})")
_FULL_STOP = regex.compile(r"\p{Sentence_Terminal}(?![a-zA-Z0-9])")
_ENDS_SENTENCE = regex.compile(r"""(?r)[\p{Sentence_Terminal}:…][\p{Pe}\p{Pf}\p{Pi}"'_]*\Z""")
_ENDS_CLAUSE = regex.compile(r"""(?r)[\p{Terminal_Punctuation}…][\p{Pe}\p{Pf}\p{Pi}"'_]*\Z""")
_STARTS_AFRESH = regex.compile(r"\W*[\p{Lu}\d]")
_OF_A_POST = re.compile(r"(?<!\S)([@#][^\W\d]|https?://)")
_CODE = re.compile(r" = |[{}]$|\);$|\w\([^()]*\)[:;]?$|\w\.\w+\(|^\s*</?\w+[ >]")


@dataclass
class Sample:
    """The first lines of a text."""

    lines: list[str]

    @cached_property
    def entries(self) -> list[str]:
        return [line.strip() for line in self.lines if line.strip()]

    @cached_property
    def width(self) -> int:
        """The margin, if the lines are wrapped."""
        widths = sorted(_width(line.rstrip()) for line in self.lines if line.strip())
        return widths[len(widths) * 9 // 10] if widths else 0

    def is_wrapped(self, min_breaks: int) -> bool:
        """Whether a margin broke these lines, not their author: they are full, and break off in mid-sentence."""
        breaks = [(line, after) for line, after in pairwise(map(str.rstrip, self.lines)) if line and after]
        if len(breaks) < min_breaks or not 30 <= self.width <= MAX_WRAP_WIDTH or not self._has_sentences():
            return False
        if self.width > _WIDEST_PAGE and len(breaks) == len(self.lines) - 1:
            return False  # more likely posts, which have a longest length too
        run_on = [(line, after) for line, after in breaks if not _ENDS_CLAUSE.search(line)]
        # Verse has even lines too, but it is narrow, and not so even that the next word never fits.
        full = 0.8 * self.width if self.width >= 58 else self.width
        return (
            len(run_on) >= 0.5 * len(breaks)
            and _share(_width_with_next_word(line, after) >= full for line, after in run_on) >= 0.75
            and _share(not _STARTS_AFRESH.match(after) for _, after in run_on) >= 0.4
        )

    def has_paragraph_lines(self) -> bool:
        return self.width > MAX_WRAP_WIDTH and self._has_sentences()

    def is_list(self) -> bool:
        """Whether the lines are independent: sorted, posts, or names and the like, which are short and seldom recur."""
        if len(self.entries) < MIN_LIST_LINES or len(set(self.entries)) < 0.5 * len(self.entries):
            return False
        are_posts = _share(bool(_OF_A_POST.search(entry)) for entry in self.entries) >= 0.2 and not self.is_code
        return are_names(self.entries) or _is_sorted(self.entries) or (are_posts and not self.has_blocks())

    def has_blocks(self) -> bool:
        """Whether blank lines part the text into pieces the size of a poem or a joke."""
        gaps = sum(bool(line.strip()) and not after.strip() for line, after in pairwise(self.lines))
        return gaps >= max(2, len(self.entries) / 50) and not are_names(self.entries)

    @cached_property
    def is_html(self) -> bool:
        return any(map(has_html, self.lines))

    @cached_property
    def is_code(self) -> bool:
        some = without_markup("\n".join(self.lines[:: len(self.lines) // 100 + 1]), Notes(), self.is_html).split("\n")
        return _share(bool(_CODE.search(line.rstrip()[:MAX_WRAP_WIDTH])) for line in some if line.strip()) >= 0.15

    def _has_sentences(self) -> bool:
        return _share(bool(_FULL_STOP.search(entry)) for entry in self.entries) >= 0.1


def are_names(entries: list[str]) -> bool:
    """Whether words are too large a unit: the entries are a word or so each, and most words are new."""
    if _share(len(entry) <= 40 and not _ENDS_CLAUSE.search(entry) for entry in entries) < 0.9:
        return False
    if _share(len(entry.split()) == 1 for entry in entries) >= 0.9:
        return len(set(entries)) >= 0.5 * len(entries)
    words = Counter(word for entry in entries for word in entry.lower().split())
    seen_once = sum(count == 1 for count in words.values())
    are_capitalised = _share(word[0].isupper() for entry in entries for word in entry.split()) >= 0.8
    return are_capitalised and words.total() <= 3 * len(entries) and seen_once >= 0.3 * words.total()


def is_segmented(text: str) -> bool:
    """Whether the text is in a script that has no spaces, and yet has them between its words."""
    letters = len(_UNSPACED_LETTER.findall(text))
    return letters > 0.3 * len(text) and len(_SPACE_BETWEEN_UNSPACED.findall(text)) > 0.2 * letters


def paragraphs(lines: Iterable[str], width: int | None) -> Iterator[str]:
    """A blank line ends a paragraph. Given the `width` of the wrapping, so does a line that stops short of it."""
    parts: list[str] = []
    size = 0
    previous = ""
    for line in map(str.rstrip, lines):
        is_parted = not line or (width is not None and _ends_paragraph(previous, line, width))
        if parts and (is_parted or size > MAX_PASSAGE_CHARACTERS):
            yield "".join(parts)
            parts = []
            size = 0
        if line:
            words = line.lstrip()
            if parts and _needs_space(previous, words):
                parts.append(" ")
            parts.append(words)
            size += len(line)
        previous = line
    if parts:
        yield "".join(parts)


def _ends_paragraph(line: str, after: str, width: int) -> bool:
    """Many books have no blank lines: a paragraph's last line is short, or its first is indented."""
    if after[0].isspace() and len(after) - len(after.lstrip()) > len(indentation(line)) and _ENDS_SENTENCE.search(line):
        return True
    if not line or len(line) >= 0.8 * width:
        return False
    needed = _width_with_next_word(line, after)
    if _ENDS_SENTENCE.search(line):
        return needed < 0.85 * width and not after.lstrip()[0].islower()
    return needed < 0.5 * width and bool(_STARTS_AFRESH.match(after))  # a heading


def _needs_space(line: str, after: str) -> bool:
    """Not where "well-off" was broken at its hyphen or a dash, nor in a script without spaces."""
    if line[-1] in "-—" and not re.match("-(and|or|und|oder) ", line[-1] + after):  # as in "pre- and post-war"
        return not line.rstrip("-—")[-1:].strip()
    if after.startswith("--") and after[2:3].isalpha():
        return False
    if line[-1].isascii() or after[0].isascii():
        return True
    return not (_UNSPACED_LETTER.match(line[-1]) or _UNSPACED_LETTER.match(after))


def _width_with_next_word(line: str, after: str) -> int:
    word = after.split(maxsplit=1)[0]
    return _width(line) + (2 if _UNSPACED_LETTER.match(word) else 1 + len(word))


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(_WIDE_LETTER.findall(line))


def _is_sorted(entries: list[str]) -> bool:
    """Numbered lines are in order too, but as verses or a log are."""
    if _share(entry[0].isalpha() for entry in entries) < 0.5 or len({entry[:8] for entry in entries}) < 5:
        return False
    return any(_share(a <= b for a, b in pairwise(form)) >= 0.95 for form in (entries, map(str.casefold, entries)))


def _share(facts: Iterable[bool]) -> float:
    counts = Counter(facts)
    return counts[True] / max(1, counts.total())
