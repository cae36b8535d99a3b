"""Decides from the start of some files how a text is laid out, and which tokenizer suits it."""

import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

from word_rnn.data.settings import TextSettings
from word_rnn.messages import WordRnnError
from word_rnn.sources import layout
from word_rnn.sources.documents import Document
from word_rnn.sources.finding import Look, Sources
from word_rnn.sources.formats.records import is_table
from word_rnn.sources.rules import ReadingRules

MAX_SURVEYED_FILES = 40
_LAYOUTS = {
    "prose": "Reading prose: a paragraph is one line, however it was wrapped, and a sample is a few sentences. "
    "--layout lines keeps the lines.",
    "lines": "Reading lines: they keep their order and indentation, and a sample is a run of them. For one post or "
    "poem a sample, use --layout items; --layout prose joins the lines.",
    "items": "Reading independent items, such as jokes or names: they are shuffled, and a sample is one of them. "
    "--layout lines keeps their order.",
}


def survey(
    sources: Sources, look: Look, settings: TextSettings, rules: ReadingRules
) -> tuple[ReadingRules, str, list[str]]:
    """From the start of the files, decides what the flags left open. Returns rules, tokenizer and decisions."""
    paths = sources.train
    surveyed = _some_of(paths) + _some_of([text.train[0] for text in sources.texts])
    if rules.column:
        surveyed += [path for path in paths if is_table(path)][:1]
    documents = list(map(look, dict.fromkeys(surveyed)))
    columns = {document.column for document in documents if document.column}
    if rules.column and not columns:
        raise WordRnnError(f"{paths[0]} is not a table with a column {rules.column!r}. Leave --column out.")

    wrapped = [rules.clean and document.is_wrapped() for document in documents]
    votes: Counter[str] = Counter()  # in characters, so that a book outweighs a note
    for document, is_wrapped in zip(documents, wrapped, strict=True):
        votes[_layout_of(document, is_wrapped, rules)] += sum(map(len, document.first_texts))
    chosen = votes.most_common(1)[0][0] if settings.layout == "auto" else settings.layout
    may_unwrap = settings.layout != "lines" and rules.clean and (chosen == "prose" or any(wrapped))
    unwrap = "where wrapped" if may_unwrap else "never"
    rules = replace(
        rules,
        column=rules.column or (columns.pop() if len(columns) == 1 else None),
        strip_markup=rules.clean and any(document.is_markdown or not document.sample.is_code for document in documents),
        layout=chosen,
        unwrap="always" if settings.layout == "prose" else unwrap,
        # Among posts, a play or a book of poems is cut into speeches or poems, and not into lines.
        blank_lines_end_items=chosen == "items" and (settings.layout == "items" or "lines" in votes),
    )

    decisions = []
    if settings.layout == "auto" and not rules.leaves_lines_alone:
        decisions.append(_LAYOUTS[chosen] + (" --layout files makes a sample a whole file." if paths[1:] else ""))
        if chosen != "prose" and may_unwrap:
            decisions.append("Text that was wrapped is joined into paragraphs. --layout lines keeps its lines.")
    tokenizer = settings.tokenizer
    if tokenizer is None and rules.clean:
        texts = [text for document in documents for text in document.first_texts]
        if chosen == "items" and layout.are_names([text.strip() for text in texts if text.strip()]):
            tokenizer = "chars"
            decisions.append("The items are a word or so each: learning by character. --tokenizer overrides that.")
        elif layout.is_segmented("\n".join(texts)):
            tokenizer = "whitespace"
            decisions.append("The text is already split into words: keeping them. --tokenizer overrides that.")
    return rules, tokenizer or "words", decisions


def _some_of(paths: list[Path]) -> list[Path]:
    return paths[:: math.ceil(len(paths) / MAX_SURVEYED_FILES)]


def _layout_of(document: Document, is_wrapped: bool, rules: ReadingRules) -> str:
    if document.kind == "records":
        return "items"
    if document.kind == "turns" or not rules.clean:
        return "lines"
    if is_wrapped or document.sample.has_paragraph_lines():
        return "prose"
    return "items" if document.sample.is_list() else "lines"
