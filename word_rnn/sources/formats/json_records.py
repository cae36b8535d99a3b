"""JSON and JSON Lines as rows of cells: a table for each path that leads to a list of records.

{"chats": [{"messages": [{"by": {"name": "Ann"}, "text": "Hi"}]}]}  has at chats.messages the columns by.name and text.
A `*` in a path stands for a level that has no name.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain, count, islice, repeat, zip_longest
from typing import Any

from word_rnn.messages import WordRnnError
from word_rnn.sources.formats.branches import LAST_TURN, as_it_was_left
from word_rnn.sources.formats.tables import SAMPLE_ROWS, Fields, Table, as_text
from word_rnn.sources.lines import MAX_LINE_CHARACTERS, peek, split_lines
from word_rnn.sources.notes import Notes

MAX_JSON_CHARACTERS = 100_000_000
ASSIGNMENT = re.compile(r'\A(?:(?:var|let|const) )?[\w.]+ ?= ?(?=[\[{\s]+")')  # makes a script of a JSON document

_OPEN_DOCUMENT = re.compile(r"\s*(\{|\[(.*[^]\s])?)\s*\n")
_OBJECT_A_LINE = re.compile(r'\s*\S.*}\s*\n\s*[{"]')
_ID_OR_TITLE = re.compile(r"\s|\d.*\d")
_PHRASE = re.compile(r"\w,? \w|[^\x00-\x7f]{5}")


def json_tables(
    pieces: Iterator[str], name: str, named_as_lines: bool, known: Collection[str], notes: Notes
) -> Iterator[Table]:
    """`known` are names of fields, in lower case. The rows of only one of the tables can be read."""
    head, pieces = peek(pieces, 1 if named_as_lines else MAX_LINE_CHARACTERS)
    has_lines = not _OPEN_DOCUMENT.match("".join(head)) if named_as_lines else _OBJECT_A_LINE.match("".join(head))
    if has_lines:
        lines = enumerate(split_lines(pieces, name), 1)
        records = ((number, _parsed(line, name, number, notes)) for number, line in lines if line.strip())
        first = list(islice(records, SAMPLE_ROWS))
        lists = _lists([record for _, record in first], "", known)
    else:
        lists = _outermost(_parsed(_whole(pieces, name), name, 1, notes), "", known)
    found: dict[str, list[list[Fields]]] = defaultdict(list)
    try:
        for path, rows in lists:
            found[path].append(rows)
    except RecursionError:  # newer Pythons can parse deeper than they can call
        raise WordRnnError(f"{name}: the JSON is too deep.") from None

    def groups(path: str) -> Iterator[Iterable[tuple[int, Fields]]]:
        if not has_lines:
            numbers = count(1)
            yield from ([(next(numbers), row) for row in rows] for rows in found[path])
            return
        of_lines = ((number, _lists([record], "", known)) for number, record in chain(first, records))
        numbered = (zip(repeat(number), rows) for number, lists in of_lines for at, rows in lists if at == path)
        yield from numbered if path else [chain.from_iterable(numbered)]

    for path, of_path in found.items():
        rows = list(chain.from_iterable(of_path))
        if sample := rows[:SAMPLE_ROWS] + rows[SAMPLE_ROWS :: len(rows) // SAMPLE_ROWS + 1]:
            weight = (len(rows) - 0.5) / len(sample)  # so that a text's parts win over the whole of it beside them
            unit = "line" if has_lines else "record"
            yield Table(name, sample, groups(path), True, unit, path.replace("*.", ""), weight)


def _outermost(value: Any, path: str, known: Collection[str]) -> Iterator[tuple[str, list[Fields]]]:
    """Outside any list, an object may stand in for one: it holds its records by key, or a table by column."""
    if not isinstance(value, dict):
        yield from _lists(value if isinstance(value, list) else [value], path, known)
        return
    value = {key: _unnumbered(cell) for key, cell in value.items()}
    columns = {key: cell for key, cell in value.items() if isinstance(cell, list) and not _holds_records(cell)}
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # as pandas can write
        names = list(map(str, value["columns"]))
        records = [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in value["data"]]
    elif (all(map(str.isdigit, value)) and not columns) or (len(value) > 1 and _is_keyed(value, known)):
        records = [record for key, cell in value.items() for record in columns.get(key, [cell])]
        while _have_keys_of_their_own(records):  # as poets have, each with the titles of their poems
            records = [inner for record in records for inner in record.values()]
    else:
        for key, cell in value.items():
            if isinstance(cell, dict | list) and key not in columns:
                yield from _outermost(cell, f"{path}{key}.", known)
        records = [dict(zip(columns, cells, strict=True)) for cells in zip_longest(*columns.values())]
        yield f"{path}*.", [{key: cell for key, cell in value.items() if not isinstance(cell, dict | list)}]
    yield from _lists(records, path, known)


def _lists(records: list[Any], path: str, known: Collection[str]) -> Iterator[tuple[str, list[Fields]]]:
    """These records as rows, and then each list of records within them, unless it is one text and not asked for."""
    rows = [_row(record, known) for record in records]
    yield path, rows
    for row in rows:
        for key, cell in row.items():
            if _holds_records(cell) and (f"{key}.".lower() in known or not as_text(cell)):
                are_replies = re.search("repl|child", key) and len(row.keys() & _row(cell[0], known)) > len(row) / 2
                yield from _lists(cell, path if are_replies else f"{path}{key}.", known)


def _row(record: Any, known: Collection[str]) -> Fields:
    """{"user": {"name": "Ann"}} as {"user.name": "Ann"}, and ["Hi", 5] as {"1": "Hi", "2": 5}."""
    if isinstance(record, list) and any(isinstance(cell, int | float) for cell in record):
        return {str(place): cell for place, cell in enumerate(record, 1)}
    if not isinstance(record, dict):
        return {"*" if _holds_records(record) else "text": record}
    row: Fields = {}
    for key, cell in record.items():
        if not isinstance(cell, dict) or not cell:
            row[key] = cell
        elif _ID_OR_TITLE.search(last := next(reversed(cell))) and (type(cell[last]) is dict or _is_keyed(cell, known)):
            row[key] = [_row(inner, known) for inner in cell.values()]
        else:
            row |= {f"{key}.{name}": inner for name, inner in _row(cell, known).items()}
    return row


def _is_keyed(value: Fields, known: Collection[str]) -> bool:
    """Whether its keys only tell like things apart, as the titles of poems do, and name no fields."""
    has_many = len(value) > 20
    kinds = Counter(type(cell) for cell in value.values() if has_many or _PHRASE.search(str(cell)))
    lengths = [len(cell) for key, cell in value.items() if isinstance(cell, str) and key.islower()]
    has_one_text = len(lengths) > 1 and max(lengths) > 0.8 * sum(lengths)
    has_fields = has_one_text or any(key.lower() in known or key == "test" for key in value)
    return max(kinds.values(), default=0) > 0.75 * len(value) and (has_many or not has_fields)


def _have_keys_of_their_own(records: list[Any]) -> bool:
    """The names of fields would recur."""
    keys = list(chain.from_iterable(records)) if all(isinstance(record, dict) for record in records) else []
    return len(records) > 1 and len(set(keys)) > 0.75 * len(keys)


def _unnumbered(value: Any) -> Any:
    """{"1": "a", "2": "b"} as ["a", "b"]."""
    is_numbered = isinstance(value, dict) and all(map(str.isdigit, value))
    return list(map(_unnumbered, value.values())) if is_numbered else value


def _holds_records(cell: Any) -> bool:
    return isinstance(cell, list) and any(isinstance(inner, dict | list) for inner in cell)


def _whole(pieces: Iterator[str], name: str) -> str:
    text = "".join(peek(pieces, MAX_JSON_CHARACTERS + 1)[0])
    if len(text) > MAX_JSON_CHARACTERS:
        limit = f"{MAX_JSON_CHARACTERS:,} characters, which is the limit"
        raise WordRnnError(f"{name} is one JSON document of over {limit}. Save it as JSON Lines, a record a line.")
    return ASSIGNMENT.sub("", text).rstrip("; \n") or "[]"


def _parsed(text: str, name: str, first_line: int, notes: Notes) -> Any:
    follow_branches = partial(as_it_was_left, notes=notes) if LAST_TURN in text else None
    try:
        return json.loads(text, strict=False, object_hook=follow_branches)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1:,}: not valid JSON at column {error.colno}"
        raise WordRnnError(f"{name}, {place} ({error.msg.removesuffix(' at')}). Mend it.") from None
    except (ValueError, RecursionError):
        raise WordRnnError(f"{name}, line {first_line:,}: the JSON is too deep, or has too long a number.") from None
