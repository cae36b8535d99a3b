"""A table as rows of named cells, whatever file it came from, and the text of a cell."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from word_rnn.messages import WordRnnError, one_line
from word_rnn.sources.lines import tidy

SAMPLE_ROWS = 200
SPEAKERS = ("from", "sender", "sender_name", "speaker")

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # half an emoji, where a post was cut short

Fields = dict[str, Any]


@dataclass
class Table:
    name: str
    sample: list[Fields]  # the first rows
    groups: Iterator[Iterable[tuple[int, Fields]]]  # all rows, numbered. JSON can have them in many lists
    is_json: bool = False
    unit: str = "line"  # what the numbers count
    path: str = ""  # of those lists, with a dot after each key
    weight: float = 1  # how many rows each one in the sample stands for

    def __post_init__(self) -> None:
        self.columns = list(dict.fromkeys(chain.from_iterable(self.sample)))

    def find(self, column: str) -> str | None:
        """As this table spells it. The start of a path can be left off."""
        end = f".{plain_path(column)}"
        matches = [name for name in self.columns if f".{self.path}{name}".casefold().endswith(end)]
        return column if column in self.columns else min(matches, key=len, default=None)

    def require(self, column: str) -> str:
        if found := self.find(column):
            return found
        raise WordRnnError(f"{self.name} has no column {column!r}. Its columns are: {listed(self.columns)}.")

    def text(self, number: int, row: Fields, column: str) -> str:
        cell: Any = row.get(column)
        text = as_text(cell)
        if text is None and not (isinstance(cell, list) and isinstance(cell[0], dict)):  # as pictures are
            raise WordRnnError(f"{self.name}, {self.unit} {number:,}: {column!r} holds no text. Mend that record.")
        return text or ""


def plain_path(column: str) -> str:
    """`$.Posts[].text` as `posts.text`."""
    return re.sub(r"\[\*?]|\.\*|^\$?\.", "", column.strip()).casefold()


def listed(columns: list[str]) -> str:
    return one_line(", ".join(columns[:40])) + (", ..." if columns[40:] else "")


def as_text(value: Any) -> str | None:
    """None for what cannot be text. A list is a text's lines, a dialogue's turns, or pieces of one message."""
    if isinstance(value, str):
        return value if value.isascii() and "\r" not in value else _LONE_SURROGATE.sub("\ufffd", tidy(value))
    if value is None or isinstance(value, int | float):
        return "" if value is None or value != value else str(value)  # pandas writes an empty cell as NaN
    if not isinstance(value, list) or not all(isinstance(part, str | dict) for part in value):
        return None
    objects = [part for part in value if isinstance(part, dict)]
    if not objects:
        return as_text("\n".join(value))
    if all("role" in part for part in objects):
        return "\n".join(f"{part['role']}: {said}" for part in objects if (said := as_text(part.get("content"))))
    pieces = [as_text(part.get("text") if isinstance(part, dict) else part) or "" for part in value]
    if len(objects) < len(value):  # words, between links or the like
        return "".join(pieces)
    are_pieces = all("type" in part and len(part) <= 3 and not part.keys() & SPEAKERS for part in objects)
    return "\n".join(filter(None, pieces)) if are_pieces else None
