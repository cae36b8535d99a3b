"""From a file to the text that is learnt: its records or lines, arranged by the layout, and cleaned.

In the result a line end closes each paragraph, line or item. A break inside an item is a LINE_BREAK.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, repeat
from pathlib import Path

from word_rnn.sources import layout
from word_rnn.sources.cleaning import MARKER, clean, indentation, without_markup
from word_rnn.sources.decoding import Notify, OnRead, Source, ending_of, name_of, peek, read_text, split_lines
from word_rnn.sources.formats import conversations
from word_rnn.sources.formats.gutenberg import without_boilerplate
from word_rnn.sources.formats.records import Table, is_table, parse_table
from word_rnn.sources.rules import LINE_BREAK, ReadingRules
from word_rnn.sources.supplied import ITEMS_FILE

SAMPLE_CHARACTERS = 200_000
_PIECE_CHARACTERS = 100_000


@dataclass(frozen=True)
class Document:
    kind: str  # "records" are independent texts, "turns" follow each other, and "lines" are those of a plain file
    texts: Iterator[str]
    column: str | None = None

    def lines_of(self, sample: list[str]) -> list[str]:
        """Some of its texts as a plain file would have them, so that their layout can be judged."""
        return sample if self.kind == "lines" else "\n\n".join(sample).split("\n")


def read_as_learnt(
    source: Source, encoding: str | None, rules: ReadingRules, notify: Notify, on_read: OnRead | None = None
) -> Iterator[str]:
    pieces = read_text(source, encoding, on_read, notify)
    head, pieces = peek(pieces, 1)
    if rules.leaves_lines_alone and not _has_records(source, head, rules):
        if not rules.lowercase and not rules.strip_punctuation:
            return pieces
        return (clean(piece, rules) for piece in _gathered(_lines(pieces)))
    passages = _arranged(open_document(pieces, source, rules, notify), rules)
    if rules.layout != "items":  # only an item is cleaned on its own
        passages = _gathered(passages)
    if rules.strip_markup:
        passages = _noting_markup(passages, notify)
    if rules.layout == "items":
        return _gathered(filter(None, (_as_item(clean(passage, rules)) for passage in passages)))
    cleaned = (clean(piece, rules) for piece in passages)
    if rules.layout == "prose":
        return (re.sub("\n\n+", "\n", piece).lstrip("\n") for piece in cleaned)
    return cleaned


def open_document(
    pieces: Iterator[str], source: Source, rules: ReadingRules, notify: Notify, needs_column: bool = False
) -> Document:
    """Unless it `needs_column`, a table that lacks the column of the rules gives its obvious one."""
    head, pieces = peek(pieces, 1)
    if rules.records and ending_of(source) in conversations.SUBTITLE_ENDINGS:
        notify("holds subtitles: reading what is said, without numbers and times. --raw keeps them.")
        lines = split_lines(pieces, name_of(source))
        return Document("turns", conversations.subtitle_lines(lines, name_of(source), ending_of(source)))
    if _has_records(source, head, rules):
        table = parse_table(pieces, source, rules.column, notify)
        if rules.column and (needs_column or table.find(rules.column)):
            column = table.require(rules.column)
        else:
            column = table.text_column()
        if Path(source).name != ITEMS_FILE:  # which is our own, so what kind it is would be no news
            notify(f"is a table: reading its column {column!r}. --column chooses another, and --raw reads all of it.")
        return Document("turns" if table.speaker_column() else "records", _cells(table, column, notify), column)
    if not rules.clean:
        return Document("lines", _lines(pieces))
    sample, lines = peek(without_boilerplate(_lines(pieces), notify), SAMPLE_CHARACTERS)
    if conversations.is_chat(sample):
        notify("is a chat: reading speakers and messages, without time stamps. --raw keeps them.")
        return Document("turns", conversations.chat_lines(lines, notify))
    if marked := list(filter(None, map(MARKER.search, sample))):
        marker = marked[0].group().strip()
        notify(f"has markers such as {marker}: they end a text, and are not learnt. --raw keeps them.")
        # Whole books between markers are too few to shuffle, and too large to hold out.
        if len(marked) >= sum(map(len, sample)) / 10_000:
            return Document("records", _between_markers(lines))
    return Document("lines", lines)


def _has_records(source: Source, head: list[str], rules: ReadingRules) -> bool:
    """A file's ending tells. So does the name of the text's column, in a header or as a JSON key."""
    if not rules.records:
        return False
    if is_table(source) or ending_of(source) in conversations.SUBTITLE_ENDINGS:
        return True
    if rules.column is None:
        return False
    name = f'"?{re.escape(rules.column)}"?'
    in_header = rf"^{name}[,;\t|]\S|[,;\t|]{name}([,;\t|]|$)"
    in_json = rf'\A\s*[\[{{][\s\S]*"{re.escape(rules.column)}" ?:'
    first_lines = "\n".join("".join(head)[:10_000].split("\n")[:10])
    return re.search(f"{in_header}|{in_json}", first_lines, re.M | re.I) is not None


def _lines(pieces: Iterator[str]) -> Iterator[str]:
    """An endless line is cut, at a space if it has one."""
    limit = layout.MAX_PASSAGE_CHARACTERS
    unfinished = ""
    for piece in pieces:
        first, *others = piece.split("\n")
        unfinished += first
        while len(unfinished) > limit:
            cut = unfinished.rfind(" ", 0, limit) + 1 or limit
            yield unfinished[:cut]
            unfinished = unfinished[cut:]
        if others:
            yield unfinished
            unfinished = others.pop()
            yield from others


def _cells(table: Table, column: str, notify: Notify) -> Iterator[str]:
    speaker = table.speaker_column()
    empty = 0
    first_empty = 0
    for number, row in table.rows:
        text = table.text(number, row, column)
        if not text.strip():
            empty += 1
            first_empty = first_empty or number
        elif speaker and speaker != column and row.get(speaker):
            yield f"{table.text(number, row, speaker)}: {text}"
        else:
            yield text
    if empty:
        notify(f"has records with no {column!r}, which are left out ({empty:,}, from {table.unit} {first_empty:,} on).")


def _between_markers(lines: Iterator[str]) -> Iterator[str]:
    item: list[str] = []
    size = 0
    for line in lines:
        *closed, rest = MARKER.split(line) if "<" in line else [line]
        for part in closed:
            yield "\n".join([*item, part])
            item = []
            size = 0
        item.append(rest)
        size += len(rest) + 1
        if size > layout.MAX_PASSAGE_CHARACTERS:
            yield "\n".join(item)
            item = []
            size = 0
    yield "\n".join(item)


def _arranged(document: Document, rules: ReadingRules) -> Iterator[str]:
    """The document's paragraphs, lines or items."""
    texts = document.texts
    if rules.clean:
        texts = (MARKER.sub("\n", text).strip("\n") if "<" in text else text for text in texts)
    if document.kind != "lines":
        texts = (text.strip("\n") for text in texts if text.strip())
    sample, texts = peek(texts, SAMPLE_CHARACTERS)
    sample_lines = document.lines_of(sample)
    width = layout.wrap_width(sample_lines)
    # A model of prose expects wrapping, so for it even a short file is evidence enough.
    min_breaks = 1 if rules.layout == "prose" else 5
    is_wrapped = rules.unwrap != "never" and document.kind != "turns" and layout.is_wrapped(sample_lines, min_breaks)
    if is_wrapped or (rules.unwrap == "always" and width <= layout.MAX_WRAP_WIDTH):
        margin = width if is_wrapped else None
        if document.kind == "lines":
            return layout.paragraphs(texts, margin)
        return ("\n".join(layout.paragraphs(text.split("\n"), margin)) for text in texts)
    if document.kind != "lines":
        return texts
    if rules.blank_lines_end_items and layout.has_blocks(sample):
        return ("\n".join(block) for is_filled, block in groupby(texts, lambda line: bool(line.strip())) if is_filled)
    return _without_margins(texts, sample)


def _without_margins(lines: Iterator[str], sample: list[str]) -> Iterator[str]:
    """Without blank lines at the top and bottom, or an indentation that every line has."""
    margin = min((indentation(line) for line in sample if line.strip()), key=len, default="")
    blanks = 0
    has_begun = False
    for line in lines:
        if not line or line.isspace():
            blanks += 1
            continue
        if blanks and has_begun:
            yield from repeat("", blanks)
        blanks = 0
        has_begun = True
        yield line.removeprefix(margin)


def _noting_markup(passages: Iterator[str], notify: Notify) -> Iterator[str]:
    for passage in passages:
        yield passage
        if without_markup(passage) != passage:
            notify("has HTML entities, tags or _italics_: reading them as plain text. --raw keeps them.")
            break
    yield from passages


def _as_item(text: str) -> str:
    return re.sub("\n\n\n+", "\n\n", text.strip()).replace("\n", LINE_BREAK) if "\n" in text else text.strip()


def _gathered(passages: Iterable[str]) -> Iterator[str]:
    """Many passages at a time, each with its line end: the stages that follow are faster on long pieces."""
    remaining = iter(passages)
    while piece := peek(remaining, _PIECE_CHARACTERS)[0]:
        yield "\n".join(piece) + "\n"
