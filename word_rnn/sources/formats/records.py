"""Opens a file as tables, chooses the column that holds the text, and reads it: as items, or as a conversation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from more_itertools import chunked

from word_rnn.messages import WordRnnError
from word_rnn.sources.decoding import read_text
from word_rnn.sources.formats.garbling import Mender
from word_rnn.sources.formats.json_records import json_tables
from word_rnn.sources.formats.spreadsheets import read_spreadsheet
from word_rnn.sources.formats.tables import SPEAKERS, Fields, Table, as_text, listed, plain_path
from word_rnn.sources.lines import peek, split_lines
from word_rnn.sources.names import Source, ending_of, name_of
from word_rnn.sources.notes import Notes
from word_rnn.sources.rules import BY_FILE, BY_SPEAKER

MAX_SORTED_TURNS = 100_000
_CLEAR_LEAD = 2.5  # of one column's words over another's
_TINY = 1 / 10  # of another column's words: too few to be chosen by name
_LITTLE = 1 / 5  # of all columns' words: worth a warning

_SPREADSHEET_ENDINGS = (".csv", ".tsv", ".tab")
_JSON_LINES_ENDINGS = (".jsonl", ".ndjson")
_TEXT_NAMES = ("text", "full_text", "content", "body", "message", "sentence", "tweet", "comment", "review", "lyrics")
_HEADER_NAMES = (*_TEXT_NAMES, "id", "name", "names", "title", "word", "words", "date", "label")
_SPEAKERS_OR_AUTHORS = (*SPEAKERS, "author.name", "author", "role", "user", "username", "who", "name")
_TIME_NAME = re.compile(r"(.*\.)?((date)?time(stamp)?|stamp|date|ts|created?|sent|posted|start|at|when)(?![a-z])")
_CODE_OR_ADDRESS = re.compile(r"(?<!\S)\S*?[\d/@_]\S*")


@dataclass(eq=False)
class Column:
    table: Table
    name: str
    path: str
    amount: float  # of text


def is_table(source: Source) -> bool:
    return ending_of(source) in (*_SPREADSHEET_ENDINGS, *_JSON_LINES_ENDINGS, ".json")


def read_table(source: Source, encoding: str | None, column: str) -> Table:
    """The file's table that has this column."""
    columns = parse_columns(read_text(source, encoding), source, column, Notes(announced_as=name_of(source)))
    return choose_column(columns, column, is_needed=True)[0].table


def parse_columns(
    pieces: Iterator[str], source: Source, asked: str | None, notes: Notes, label_by: str | None = None
) -> list[Column]:
    """Of all the file's tables, but for that of the labels. Knowing a column's name helps to find the header."""
    name = name_of(source)
    keys = asked.strip().lower().replace("[]", "").split(".") if asked and not asked.isdigit() else []
    known = (*_HEADER_NAMES, *keys, *(f"{key}." for key in keys[:-1]))
    known += (label_by.strip().lower(),) if label_by and not label_by.isdigit() else ()
    head, pieces = peek(pieces, 1)
    is_json = is_table(source) or ending_of(source) == ".js" or re.match(r'\s*(\{|\[\s*[{"\[])', "".join(head))
    if is_json and ending_of(source) not in _SPREADSHEET_ENDINGS:
        tables = list(json_tables(pieces, name, ending_of(source) in _JSON_LINES_ENDINGS, known, notes))
    else:
        tables = [read_spreadsheet(split_lines(pieces, name), name, known, notes)]
    if not any(table.columns for table in tables):
        raise WordRnnError(f"{name} is empty: it has no records.")
    columns = [column for table in tables for column in _weighed(table)]
    others = [column for column in columns if not label_by or column.name != column.table.find(label_by)]
    if label_by and not any(column.amount for column in others):
        raise WordRnnError(f"In {name}, {label_by!r} is the text itself. Give --label_by the column that sorts it.")
    return others


def choose_column(columns: list[Column], asked: str | None, is_needed: bool) -> list[Column]:
    """The one at or under the path that is `asked` for. Or else the wordiest, and after it its rivals."""
    table = columns[0].table
    paths = listed([column.path for column in columns])
    wanted = plain_path(asked or "")
    if named := [column for column in columns if wanted and f".{wanted}." in f".{column.path.casefold()}."]:
        # The text of a lone record, or a list of records, gives way to what is under it.
        with_rows = [column for column in named if column.amount and len(column.table.sample) > 1]
        exact = [column for column in with_rows if wanted in (column.path.casefold(), column.name.casefold())]
        return [max(exact or named, key=lambda column: column.amount)]
    if asked and is_needed:
        raise WordRnnError(f"{table.name} has no column {asked!r}. Its columns are: {paths}.")
    wordiest = max(columns, key=lambda column: column.amount)
    rivals = [column for column in columns if column.amount > wordiest.amount / _CLEAR_LEAD or len(columns) == 1]
    sizeable = [column for column in columns if column.amount > _TINY * wordiest.amount]
    called_text = [column for column in sizeable if column.name.lower() == "text"]
    best = [column for column in called_text if column.table is wordiest.table or column in rivals]
    best = best or [column for column in rivals if column.name.lower().rpartition(".")[2] in _TEXT_NAMES] or rivals
    if not best or (best[1:] and not table.is_json):
        cause = "no one column that is clearly the text" if rivals else "no rows with words"
        raise WordRnnError(f"{table.name} has {cause}. Choose with --column: {paths}.")
    return sorted(best, key=lambda column: -column.amount)


def note_choice(chosen: Column, columns: list[Column], speaker: str | None, notes: Notes) -> None:
    other = max(columns, key=lambda column: -1 if column is chosen else column.amount)
    is_little = chosen.amount < _LITTLE * sum(column.amount for column in columns)
    notice = f"is a conversation: reading {speaker!r} and" if speaker else "is a table: reading its column"
    rival = f", not {other.path!r}" if other is not chosen and other.amount > chosen.amount / _CLEAR_LEAD else ""
    little = ", which leaves out most of its words" if is_little else ""
    notes.say(f"{notice} {chosen.path!r}{rival}{little}. --column chooses another.", is_warning=is_little)


def speaker_column(column: Column) -> str | None:
    """Only a conversation has one. Posts and poems have authors too, so an author needs another sign."""
    table = column.table
    if not table.is_json:
        return None
    are_messages = "message" in table.path.lower() or table.sample[0].get("type") == "message"
    has_clock = len(_moment(table.sample[0].get(_time_column(table) or ""))) > len("2024-12-31")
    is_timed_talk = has_clock and not table.find("title")
    for name in _SPEAKERS_OR_AUTHORS:
        if (found := table.find(name)) and found != column.name:
            voices = {str(row.get(found)) for row in table.sample}
            take_turns = 1 < len(voices) <= 2 + len(table.sample) / 2
            if are_messages or (take_turns and (name in SPEAKERS or "user" in voices or is_timed_talk)):
                return found
    return None


def label_column(column: Column, speaker: str | None, label_by: str, is_needed: bool) -> str | None:
    """A table's own column wins, even if it is named `speaker` or `file`."""
    table = column.table
    if is_needed and label_by not in (BY_SPEAKER, BY_FILE):
        return table.require(label_by)
    names = [table.find(label_by)]
    if label_by == BY_SPEAKER:
        names += [speaker] if table.is_json else map(table.find, _SPEAKERS_OR_AUTHORS)
    return next((name for name in names if name and name != column.name), None)


def texts_of(column: Column, speaker: str | None, label: str | None, notes: Notes) -> Iterator[tuple[str, str]]:
    """Each after its cell in the `label` column, or after "" if there is none."""
    table = column.table
    time = _time_column(table) if speaker else None
    mender = Mender((as_text(cell) or "" for row in table.sample for cell in row.values()), notes)
    empty = first_empty = 0
    for group in table.groups:
        for number, row in _in_order(group, time) if time else group:
            text = table.text(number, row, column.name)
            if not text.strip():
                empty += 1
                first_empty = first_empty or number
                continue
            if speaker and speaker != label and row.get(speaker):
                text = f"{table.text(number, row, speaker)}: {text}"
            yield mender.mended(table.text(number, row, label)) if label else "", mender.mended(text)
    if empty:
        notes.say(f"has no {column.name!r} in {empty:,} of its records, from {table.unit} {first_empty:,} on.")


def _time_column(table: Table) -> str | None:
    for name in filter(_TIME_NAME.match, table.columns):
        if sum(bool(_moment(row.get(name))) for row in table.sample) > len(table.sample) / 2:
            return name
    return None


def _in_order(rows: Iterable[tuple[int, Fields]], time: str) -> Iterator[tuple[int, Fields]]:
    """A row without a time comes first."""
    for batch in chunked(rows, MAX_SORTED_TURNS):
        yield from sorted(batch, key=lambda numbered: _moment(numbered[1].get(time)))


def _moment(cell: object) -> str:
    """A number, or a date such as 2024-12-31, as text that sorts rightly. Empty for anything else."""
    if re.fullmatch(r"\d+(\.\d+)?", str(cell)):
        return f"{float(str(cell)):030.6f}"
    return str(cell) if re.match(r"\d{4}\W\d\d\W\d\d", str(cell)) else ""


def _weighed(table: Table) -> Iterator[Column]:
    """By the letters in their different cells, without codes and addresses. Labels repeat, so they count little."""
    amounts = dict.fromkeys(table.columns, 0.0)
    for name, text in sorted({(name, as_text(cell) or "") for row in table.sample for name, cell in row.items()}):
        start = _CODE_OR_ADDRESS.sub("", text[:1000]) if text[:1000].isascii() else text[:1000]
        amounts[name] += sum(map(str.isalpha, start)) * max(1, len(text) / 1000)
    return (Column(table, name, table.path + name, amount * table.weight) for name, amount in amounts.items())
