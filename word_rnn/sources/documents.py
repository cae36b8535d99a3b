"""Opens a file as a document: a stream of its lines, records or turns, without what its format wraps them in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, tee
from pathlib import Path

from word_rnn.sources import layout
from word_rnn.sources.cleaning import MARKER, without_soft_hyphens
from word_rnn.sources.formats import conversations, markdown, records, speakers
from word_rnn.sources.formats.containers import DOCUMENTS, text_of
from word_rnn.sources.formats.gutenberg import without_boilerplate
from word_rnn.sources.formats.json_records import ASSIGNMENT
from word_rnn.sources.formats.subtitles import SUBTITLE_ENDINGS, subtitle_lines
from word_rnn.sources.lines import peek, split_lines
from word_rnn.sources.names import Source, ending_of, name_of
from word_rnn.sources.notes import Notes
from word_rnn.sources.rules import BY_SPEAKER, ReadingRules
from word_rnn.sources.supplied import ITEMS_FILE

SAMPLE_CHARACTERS = 200_000


@dataclass
class Document:
    kind: str  # "records" are independent texts, "turns" follow each other, and "lines" are those of a plain file
    texts: Iterator[str]
    column: str | None = None
    has_rivals: bool = False  # to that column
    is_markdown: bool = False
    labels: Iterator[str] | None = None  # one for each text
    has_markup: bool = True  # not if its format has kept that apart, so that `<b>` is what its author wrote

    def __post_init__(self) -> None:
        if self.kind != "lines" and self.labels is None:
            self.texts = (text.strip("\n") for text in self.texts if text.strip())
        self.first_texts, self.texts = peek(self.texts, SAMPLE_CHARACTERS)
        # As a plain file would have them, so that their layout can be judged.
        lines = self.first_texts if self.kind == "lines" else "\n\n".join(self.first_texts).split("\n")
        self.sample = layout.Sample(lines)

    def is_wrapped(self, min_breaks: int = 5) -> bool:
        return self.kind != "turns" and self.sample.is_wrapped(min_breaks)


def open_document(
    pieces: Iterator[str], source: Source, rules: ReadingRules, notes: Notes, needs_column: bool = False
) -> Document:
    """Unless it `needs_column`, a table that lacks the column of the rules gives its obvious one."""
    document = _open(pieces, source, rules, notes, needs_column)
    if rules.label_by == BY_SPEAKER and document.labels is None:
        lines = (line for text in document.texts for line in text.split("\n"))
        if spoken := speakers.with_speakers(lines, "\n".join(document.first_texts).split("\n")):
            return _with_labels(speakers.turns(spoken), rules, notes, document.column)
    return document


def _open(pieces: Iterator[str], source: Source, rules: ReadingRules, notes: Notes, needs_column: bool) -> Document:
    head, pieces = peek(pieces, 1)
    if rules.records and ending_of(source) in SUBTITLE_ENDINGS:
        notes.say("holds subtitles: reading what is said once, without numbers and times. --raw keeps them.")
        said = subtitle_lines(split_lines(pieces, name_of(source)), name_of(source), ending_of(source))
        return Document("turns", said)
    if has_records(source, head, rules):
        return _table(pieces, source, rules, notes, needs_column)
    lines = split_lines(pieces, name_of(source), cut_at=layout.MAX_PASSAGE_CHARACTERS)
    if not rules.clean:
        return Document("lines", lines)
    sample, lines = peek(without_boilerplate(without_soft_hyphens(lines), notes), SAMPLE_CHARACTERS)
    if conversations.is_chat(sample):
        return _chat(conversations.chat_lines(lines, notes), rules, notes)
    if _has_items_between_markers("\n".join(sample), rules):
        notes.say("has markers such as <|endoftext|> or </s>: they end a text, and are not learnt. --raw keeps them.")
        return Document("records", _between_markers(lines))
    if rules.strip_markup and ending_of(source) in markdown.MARKDOWN_ENDINGS:
        return Document("lines", _without_markers(markdown.without_front_matter(lines, notes), notes), is_markdown=True)
    return Document("lines", _without_markers(lines, notes), has_markup=ending_of(source) not in DOCUMENTS)


def first_look(path: Path, encoding: str | None, rules: ReadingRules) -> Document:
    """Only its sample is kept. There is nothing to note yet: the same will be said when it is read in full."""
    document = open_document(text_of(path, encoding, rules, Notes()), path, rules, Notes(), records.is_table(path))
    document.texts = iter(())
    document.labels = document.labels and iter(())
    return document


def has_records(source: Source, head: list[str], rules: ReadingRules) -> bool:
    """A file's ending tells. So does the name of the text's column, in a header or as a JSON key."""
    if not rules.records:
        return False
    if records.is_table(source) or ending_of(source) in SUBTITLE_ENDINGS:
        return True
    first_lines = "\n".join("".join(head)[:10_000].split("\n")[:10])
    if ending_of(source) == ".js" or rules.column is None:
        return ending_of(source) == ".js" and ASSIGNMENT.match(first_lines) is not None
    name = f'"?{re.escape(rules.column)}"?'
    in_header = rf"^{name}[,;\t|]\S|[,;\t|]{name}([,;\t|]|$)"
    in_json = rf'\A\s*[\[{{][\s\S]*"{re.escape(rules.column.rpartition(".")[2])}" ?:'
    return re.search(f"{in_header}|{in_json}", first_lines, re.M | re.I) is not None


def _table(pieces: Iterator[str], source: Source, rules: ReadingRules, notes: Notes, needs_column: bool) -> Document:
    columns = records.parse_columns(pieces, source, rules.column, notes, rules.label_by)
    column, *rivals = records.choose_column(columns, rules.column, needs_column)
    speaker = records.speaker_column(column)
    if Path(source).name != ITEMS_FILE:  # which is our own, so what kind it is would be no news
        records.note_choice(column, columns, speaker, notes)
    label = records.label_column(column, speaker, rules.label_by, needs_column) if rules.label_by else None
    labelled = records.texts_of(column, speaker, label, notes)
    if label:
        return _with_labels(labelled, rules, notes, column.path)
    texts: Iterator[str] = (text for _, text in labelled)
    texts = _without_markers(texts, notes) if rules.clean else texts
    return Document("turns" if speaker else "records", texts, column.path, bool(rivals))


def _chat(lines: Iterator[speakers.Line], rules: ReadingRules, notes: Notes) -> Document:
    if rules.label_by == BY_SPEAKER:
        return _with_labels(speakers.turns(lines), rules, notes)
    tagged = (f"{speaker}: {words}" if speaker else words for speaker, words in lines)
    return Document("turns", _without_markers(tagged, notes))


def _with_labels(
    labelled: Iterator[tuple[str, str]], rules: ReadingRules, notes: Notes, column: str | None = None
) -> Document:
    if rules.clean:
        labelled = ((label, _without_marker(text, notes)) for label, text in labelled)
    for_labels, for_texts = tee((label, text) for label, text in labelled if text.strip())
    labels = (label for label, _ in for_labels)
    return Document("records", (text.strip("\n") for _, text in for_texts), column, labels=labels)


def _has_items_between_markers(text: str, rules: ReadingRules) -> bool:
    markers = MARKER.findall(text) if "<" in text else []
    if not markers or rules.layout == "files":
        return False
    strikes_out = markers[0].strip() == "<s>" and not MARKER.match(text.lstrip())  # a marker would open the file
    # Whole books between markers are too few to shuffle, and too large to hold out.
    return not strikes_out and (rules.layout == "items" or len(markers) >= max(2, len(text) / 10_000))


def _between_markers(lines: Iterator[str]) -> Iterator[str]:
    item: list[str] = []
    size = 0
    for line in chain(lines, ["<|endoftext|>"]):
        for number, part in enumerate(MARKER.split(line) if "<" in line else [line]):
            if number or size > layout.MAX_PASSAGE_CHARACTERS:
                yield "\n".join(item)
                item, size = [], 0
            item.append(part)
            size += len(part) + 1


def _without_markers(texts: Iterator[str], notes: Notes) -> Iterator[str]:
    return (_without_marker(text, notes) for text in texts)


def _without_marker(text: str, notes: Notes) -> str:
    if "<" not in text:
        return text
    notes.leave_out("markers such as <|endoftext|> and <s>", *MARKER.findall(text))
    return MARKER.sub("\n", text).strip("\n")
