"""From a file to the text that is learnt: its document, arranged by the layout, and cleaned.

In the result a line end closes each paragraph, line or item. A break inside an item is a LINE_BREAK.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, groupby, repeat
from operator import itemgetter

from word_rnn.sources import layout
from word_rnn.sources.blocks import items_between_blank_lines
from word_rnn.sources.cleaning import clean, indentation, without_markup
from word_rnn.sources.documents import Document, has_records, open_document
from word_rnn.sources.formats import markdown
from word_rnn.sources.formats.containers import text_of
from word_rnn.sources.lines import peek, split_lines
from word_rnn.sources.names import Source, name_of
from word_rnn.sources.notes import Notes
from word_rnn.sources.rules import BY_SPEAKER, LINE_BREAK, ReadingRules

_PIECE_CHARACTERS = 100_000


def read_as_learnt(source: Source, encoding: str | None, rules: ReadingRules, notes: Notes) -> Iterator[str]:
    """In pieces. The `notes` are complete when the last has been taken."""
    return chain.from_iterable(pieces for _, pieces in read_by_label(source, encoding, rules, notes))


def read_by_label(
    source: Source, encoding: str | None, rules: ReadingRules, notes: Notes
) -> Iterator[tuple[str, Iterator[str]]]:
    """Each stretch of the text that has one label, or none (""), and its pieces."""
    head, pieces = peek(text_of(source, encoding, rules, notes), 1)
    if rules.leaves_lines_alone and rules.label_by != BY_SPEAKER and not has_records(source, head, rules):
        if rules.lowercase or rules.strip_punctuation:
            lines = split_lines(pieces, name_of(source), cut_at=layout.MAX_PASSAGE_CHARACTERS)
            pieces = (clean(piece, rules) for piece in _gathered(lines))
        yield "", map(notes.learn, pieces)
        return
    document = open_document(pieces, source, rules, notes)
    passages = _arranged(document, rules)
    if document.labels is None:
        yield "", _cleaned(passages, document, rules, notes)
        return
    for label, labelled in groupby(zip(document.labels, passages, strict=True), itemgetter(0)):
        yield label, _cleaned(map(itemgetter(1), labelled), document, rules, notes)


def _cleaned(passages: Iterator[str], document: Document, rules: ReadingRules, notes: Notes) -> Iterator[str]:
    if rules.layout != "items":  # only an item is cleaned on its own
        passages = _gathered(passages, layout.MAX_PASSAGE_CHARACTERS if rules.layout == "files" else _PIECE_CHARACTERS)
    if rules.strip_markup and document.has_markup:
        passages = (_plain(passage, document, notes) for passage in passages)
    passages = (clean(passage, rules) for passage in passages)
    if rules.has_items:
        passages = _gathered(filter(None, map(_as_item, passages)))
    elif rules.layout == "prose":
        passages = (re.sub("\n\n+", "\n", piece).lstrip("\n") for piece in passages)
    return map(notes.learn, passages)


def _arranged(document: Document, rules: ReadingRules) -> Iterator[str]:
    """The document's paragraphs, lines or items."""
    texts = document.texts
    # A model of prose expects wrapping, so for it even a short file is evidence enough.
    is_wrapped = rules.unwrap != "never" and document.is_wrapped(min_breaks=1 if rules.layout == "prose" else 5)
    joins_lines = is_wrapped or (rules.unwrap == "always" and document.sample.width <= layout.MAX_WRAP_WIDTH)
    if document.is_markdown:
        texts = markdown.protected(texts, joins_lines)
    if joins_lines:
        margin = document.sample.width if is_wrapped else None
        if document.kind == "lines":
            return layout.paragraphs(texts, margin)
        return ("\n".join(layout.paragraphs(text.split("\n"), margin)) for text in texts)
    if document.kind != "lines":
        return texts
    if rules.blank_lines_end_items and document.sample.has_blocks():
        return items_between_blank_lines(texts, document.sample.lines)
    return _without_margins(texts, document.first_texts)


def _without_margins(lines: Iterator[str], sample: list[str]) -> Iterator[str]:
    """Without blank lines at the top and bottom, or an indentation that every line has."""
    margin = min((indentation(line) for line in sample if line.strip()), key=len, default="")
    blanks = 0
    for line in dropwhile(lambda line: not line.strip(), lines):
        if not line or line.isspace():
            blanks += 1
            continue
        if blanks:
            yield from repeat("", blanks)
        blanks = 0
        yield line.removeprefix(margin)


def _plain(text: str, document: Document, notes: Notes) -> str:
    if document.is_markdown:
        return without_markup(markdown.without_links(text, notes), notes, document.sample.is_html)
    if not ("<" in text or "&" in text or "_" in text) or document.sample.is_code:
        return text
    if (plain := without_markup(text, notes, document.sample.is_html)) != text:
        notes.say("has HTML entities, tags or _italics_: reading them as plain text. --raw keeps them.")
    return plain


def _as_item(text: str) -> str:
    return re.sub("\n\n\n+", "\n\n", text.strip()).replace("\n", LINE_BREAK) if "\n" in text else text.strip()


def _gathered(passages: Iterable[str], characters: int = _PIECE_CHARACTERS) -> Iterator[str]:
    """Many passages at a time, each with its line end: the stages that follow are faster on long pieces."""
    remaining = iter(passages)
    while piece := peek(remaining, characters)[0]:
        yield "\n".join(piece) + "\n"
