"""Tables: CSV, TSV, JSON and JSON Lines as rows of named cells, and which column holds the text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from word_rnn.errors import WordRnnError
from word_rnn.messages import one_line
from word_rnn.sources.decoding import (
    Notify,
    Source,
    ending_of,
    name_of,
    notes_about,
    peek,
    read_text,
    split_lines,
    tidy,
)
from word_rnn.sources.formats.spreadsheets import read_spreadsheet

MAX_JSON_CHARACTERS = 100_000_000
SAMPLE_ROWS = 200

_SPREADSHEET_ENDINGS = (".csv", ".tsv", ".tab")
_JSON_LINES_ENDINGS = (".jsonl", ".ndjson")
_TEXT_NAMES = ("text", "full_text", "content", "body", "message", "sentence", "tweet", "comment", "review", "lyrics")
_HEADER_NAMES = (*_TEXT_NAMES, "id", "name", "names", "title", "word", "words", "date", "label")
_SPEAKER_NAMES = ("from", "sender", "sender_name", "speaker", "author.name", "author", "role", "user", "name")
_CODE_OR_ADDRESS = re.compile(r"(?<!\S)\S*?[\d/@_]\S*")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # half an emoji, where a post was cut short

Fields = dict[str, Any]


class NoTextColumnError(WordRnnError):
    pass


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: Iterator[tuple[int, Fields]]  # each with its line or, in a single JSON document, its number
    unit: str = "line"  # what those numbers count
    is_chat: bool = False

    def find(self, column: str) -> str | None:
        """The column's name as this table spells it."""
        if column in self.columns:
            return column
        return next((name for name in self.columns if name.casefold() == column.strip().casefold()), None)

    def require(self, column: str) -> str:
        if found := self.find(column):
            return found
        raise WordRnnError(f"{self.name} has no column {column!r}. Its columns are: {self._listed()}.")

    def text(self, number: int, row: Fields, column: str) -> str:
        text = _as_text(row.get(column))
        if text is None:
            raise WordRnnError(f"{self.name}, {self.unit} {number:,}: {column!r} holds no text. Mend that record.")
        return text

    def speaker_column(self) -> str | None:
        return next(filter(None, map(self.find, _SPEAKER_NAMES)), None) if self.is_chat else None

    def text_column(self) -> str:
        """The column named as text is, or else the one with far more words than any other."""
        sample = list(islice(self.rows, SAMPLE_ROWS))
        self.rows = chain(sample, self.rows)
        if not sample:
            raise NoTextColumnError(f"{self.name} is empty: it has no rows under its header.")
        amounts = {column: _amount_of_text([row.get(column) for _, row in sample]) for column in self.columns}
        wordy = [column for column in self.columns if amounts[column]]
        most = max(amounts.values(), default=0)
        rivals = [column for column in wordy if amounts[column] > most / 2.5]
        named_text = [column for column in wordy if column.lower() == "text"]
        named_rivals = [column for column in rivals if column.lower().rpartition(".")[2] in _TEXT_NAMES]
        for candidates in (self.columns, named_text, rivals, named_rivals):
            if len(candidates) == 1:
                return candidates[0]
        raise NoTextColumnError(
            f"{self.name} has no one column that is clearly the text. Choose with --column: {self._listed()}."
        )

    def _listed(self) -> str:
        return one_line(", ".join(self.columns[:40])) + (", ..." if len(self.columns) > 40 else "")


def is_table(source: Source) -> bool:
    return ending_of(source) in (*_SPREADSHEET_ENDINGS, *_JSON_LINES_ENDINGS, ".json")


def read_table(source: Source, encoding: str | None = None, column: str | None = None) -> Table:
    """Knowing a `column` helps to find the header."""
    return parse_table(read_text(source, encoding), source, column, notes_about(source))


def parse_table(pieces: Iterator[str], source: Source, column: str | None, notify: Notify) -> Table:
    name = name_of(source)
    head, pieces = peek(pieces, 1)
    if is_table(source):
        is_json = ending_of(source) not in _SPREADSHEET_ENDINGS
    else:
        is_json = re.match(r'\s*(\{|\[\s*[{"\[])', "".join(head)) is not None
    if is_json:
        return _json_table(pieces, name, ending_of(source) in _JSON_LINES_ENDINGS)
    known_names = (*_HEADER_NAMES, column.strip().lower()) if column and not column.isdigit() else _HEADER_NAMES
    columns, rows = read_spreadsheet(split_lines(pieces, name), name, known_names, notify)
    return Table(name, columns, rows)


def _json_table(pieces: Iterator[str], name: str, named_as_lines: bool) -> Table:
    start = _through_second_line(pieces)
    first_line, _, others = start.strip().partition("\n")
    if not first_line:
        raise WordRnnError(f"{name} is empty: it has no records.")
    if named_as_lines:
        has_lines = first_line.strip() != "{" and (not first_line.startswith("[") or first_line.endswith("]"))
    else:
        has_lines = bool(others) and re.match(r"\s*[{\"]", others) is not None and first_line.rstrip().endswith("}")
    pieces = chain([start], pieces)
    if has_lines:
        lines = enumerate(split_lines(pieces, name), 1)
        records = ((number, _parsed(line, name, number)) for number, line in lines if line.strip())
        return _table_of(records, name, "line", is_chat=False)
    document = _parsed(_whole(pieces, name), name, 1)
    is_chat = isinstance(document, dict) and isinstance(document.get("messages"), list)
    return _table_of(enumerate(document["messages"] if is_chat else _records_in(document), 1), name, "record", is_chat)


def _through_second_line(pieces: Iterator[str]) -> str:
    """Enough to tell JSON Lines from a single document."""
    head: list[str] = []
    size = 0
    for piece in pieces:
        edge = head[-1][-2:] if head else ""
        head.append(piece)
        size += len(piece)
        if "\n" in (edge + piece).strip() or size > MAX_JSON_CHARACTERS:
            break
    return "".join(head)


def _whole(pieces: Iterator[str], name: str) -> str:
    head, _ = peek(pieces, MAX_JSON_CHARACTERS + 1)
    if sum(map(len, head)) > MAX_JSON_CHARACTERS:
        raise WordRnnError(
            f"{name} is one JSON document of over {MAX_JSON_CHARACTERS:,} characters, which is the limit. "
            "Save it as JSON Lines, a record a line."
        )
    return "".join(head)


def _parsed(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise WordRnnError(
            f"{name}, line {line:,}: not valid JSON at column {error.colno} ({error.msg.removesuffix(' at')}). Mend it."
        ) from None
    except (ValueError, RecursionError):
        raise WordRnnError(f"{name}, line {first_line:,}: the JSON is too deep, or has too long a number.") from None


def _records_in(document: Any) -> list[Any]:
    """A list of records may stand alone or inside an object, or be stored by column or by key."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):  # as pandas can
        return [
            dict(zip(map(str, document["columns"]), row, strict=False)) if isinstance(row, list) else row
            for row in document["data"]
        ]
    if values and all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for value in values for key in value):  # pandas' default: {column: {row: cell}}
            return [{column: cells.get(row) for column, cells in document.items()} for row in values[0]]
        return values if len(values) > 1 else _records_in(values[0])
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    if of_records := [value for value in lists.values() if isinstance(value[0], dict)]:
        if len(of_records) > 1:  # they take turns, so that the first rows show the columns of all
            rows = range(max(map(len, lists.values())))
            return [{key: records[row]} for row in rows for key, records in lists.items() if row < len(records)]
        return of_records[0]
    if lists:
        rows = range(max(map(len, lists.values())))
        return [{key: cells[row] for key, cells in lists.items() if row < len(cells)} for row in rows]
    for value in values:
        if isinstance(value, dict) and any(isinstance(inner, list) for inner in value.values()):
            return _records_in(value)
    return values if len(values) > 20 else [document]


def _table_of(records: Iterator[tuple[int, Any]], name: str, unit: str, is_chat: bool) -> Table:
    rows = ((number, _flat(record) if isinstance(record, dict) else {"text": record}) for number, record in records)
    sample = list(islice(rows, SAMPLE_ROWS))
    columns = list(dict.fromkeys(key for _, row in sample for key in row))
    if not columns:
        raise NoTextColumnError(f"{name} is empty: it has no records.")
    return Table(name, columns, chain(sample, rows), unit, is_chat)


def _flat(record: Fields, depth: int = 0) -> Fields:
    """{"user": {"name": "Ann"}} as {"user.name": "Ann"}."""
    flat: Fields = {}
    for key, value in record.items():
        if isinstance(value, dict) and value and depth < 5:
            flat |= {f"{key}.{inner}": cell for inner, cell in _flat(value, depth + 1).items()}
        else:
            flat[key] = value
    return flat


def _as_text(value: Any) -> str | None:
    """None for what cannot be text. A list is a text's lines, a conversation's turns, or pieces of one message."""
    if isinstance(value, str):
        return value if value.isascii() and "\r" not in value else _LONE_SURROGATE.sub("\ufffd", tidy(value))
    if value is None or value != value:  # an empty cell, which pandas writes as NaN
        return ""
    if isinstance(value, int | float):
        return str(value)
    if not isinstance(value, list):
        return None
    if all(isinstance(part, str) for part in value):
        return _as_text("\n".join(value))
    if all(isinstance(part, dict) and "role" in part and "content" in part for part in value):
        return _as_text("\n".join(f"{part['role']}: {_as_text(part['content']) or ''}" for part in value))
    parts = [part.get("text") if isinstance(part, dict) else part for part in value]
    return _as_text("".join(map(str, parts))) if all(isinstance(part, str) for part in parts) else None


def _amount_of_text(cells: list[Any]) -> int:
    """Letters in a column's different cells, leaving out codes and addresses. Labels repeat, so they count little."""
    texts = {(_as_text(cell) or "")[:1000] for cell in cells}
    without_codes = (_CODE_OR_ADDRESS.sub("", text) if text.isascii() else text for text in texts)
    return sum(sum(map(str.isalpha, text)) for text in without_codes)
