"""Looks at the start of the training files, and decides by which rules and tokenizer they are read."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from word_rnn.errors import WordRnnError
from word_rnn.sources import layout
from word_rnn.sources.decoding import peek, read_text, unheard
from word_rnn.sources.documents import SAMPLE_CHARACTERS, open_document
from word_rnn.sources.formats.records import is_table
from word_rnn.sources.rules import ReadingRules

MAX_SURVEYED_FILES = 40

_LAYOUTS = {
    "prose": "Reading prose: a paragraph is one line, however it was wrapped. --layout lines keeps the lines.",
    "lines": "Reading lines: they keep their order and indentation. --layout prose or items overrides that.",
    "items": "Reading independent items: they are shuffled, and held out whole. --layout lines keeps their order.",
}


@dataclass(frozen=True)
class _Head:
    """The start of one file."""

    column: str | None
    texts: list[str]
    is_wrapped: bool
    layout: str
    size: int  # in characters, so that a book outweighs a note


def survey(
    paths: list[Path], encoding: str | None, rules: ReadingRules, asked_layout: str, tokenizer: str | None
) -> tuple[ReadingRules, str, list[str]]:
    """Decides what the flags left open. Returns the rules, the tokenizer's name, and a line for each decision."""
    step = math.ceil(len(paths) / MAX_SURVEYED_FILES)
    surveyed = paths[::step]
    if rules.column:
        surveyed = list(dict.fromkeys(surveyed + [path for path in paths if is_table(path)][:1]))
    heads = [_head_of(path, encoding, rules) for path in surveyed]
    columns = Counter(head.column for head in heads if head.column)
    if rules.column and not columns:
        raise WordRnnError(f"{paths[0]} is not a table with a column {rules.column!r}. Leave --column out.")

    votes: Counter[str] = Counter()
    for head in heads:
        votes[head.layout] += head.size
    chosen = votes.most_common(1)[0][0] if asked_layout == "auto" else asked_layout
    texts = [text for head in heads for text in head.texts]
    text = "\n".join(texts)
    rules = replace(
        rules,
        column=rules.column or (next(iter(columns)) if len(columns) == 1 else None),
        strip_markup=rules.clean and not layout.is_code(text),
        layout=chosen,
        unwrap=_unwrapping(asked_layout, chosen, rules, heads),
        blank_lines_end_items=asked_layout == "items",
    )

    decisions = []
    if asked_layout == "auto" and not rules.leaves_lines_alone:
        decisions.append(_LAYOUTS[chosen])
        if chosen != "prose" and rules.unwrap != "never":
            decisions.append("Text that was wrapped is joined into paragraphs. --layout lines keeps its lines.")
    if tokenizer is None and rules.clean:
        if chosen == "items" and layout.are_names([text.strip() for text in texts if text.strip()]):
            tokenizer = "chars"
            decisions.append("The items are a word or so each: learning by character. --tokenizer overrides that.")
        elif layout.is_segmented(text):
            tokenizer = "whitespace"
            decisions.append("The text is already split into words: keeping them. --tokenizer overrides that.")
    return rules, tokenizer or "words", decisions


def _head_of(path: Path, encoding: str | None, rules: ReadingRules) -> _Head:
    pieces = read_text(path, encoding, notify=unheard)
    document = open_document(pieces, path, rules, unheard, needs_column=is_table(path))
    texts, _ = peek(document.texts, SAMPLE_CHARACTERS)
    lines = document.lines_of(texts)
    is_wrapped = rules.clean and document.kind != "turns" and layout.is_wrapped(lines)
    if document.kind == "records":
        found = "items"
    elif document.kind == "turns" or not rules.clean:
        found = "lines"
    elif is_wrapped or layout.has_paragraph_lines(lines):
        found = "prose"
    else:
        found = "items" if layout.is_list(lines) else "lines"
    return _Head(document.column, texts, is_wrapped, found, sum(map(len, texts)))


def _unwrapping(asked: str, chosen: str, rules: ReadingRules, heads: list[_Head]) -> str:
    if asked == "prose":
        return "always"
    if asked != "lines" and rules.clean and (chosen == "prose" or any(head.is_wrapped for head in heads)):
        return "where wrapped"
    return "never"
