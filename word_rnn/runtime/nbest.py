"""Reads n-best lists and their references from TSV."""

import math
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from word_rnn.errors import WordRnnError
from word_rnn.messages import one_line
from word_rnn.text.decoding import read_line_batches


class Candidate(NamedTuple):
    first_pass: float  # a log score: higher is better
    text: str


def read_nbest(path: str, encoding: str | None) -> dict[str, list[Candidate]]:
    """By id, in order of first appearance. An id's lines need not be adjacent."""
    lists: dict[str, list[Candidate]] = {}
    for place, (name, score, text) in _rows(path, encoding, ("id", "score", "text")):
        try:
            first_pass = float(score.replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            first_pass = math.nan
        if not math.isfinite(first_pass):
            raise WordRnnError(
                f"{place}: the score '{one_line(score)}' is not a number like -12.5. No header is expected."
            )
        lists.setdefault(name, []).append(Candidate(first_pass, text))
    if not lists:
        raise WordRnnError(f"{path} is empty. Each line should be: id, tab, score, tab, text.")
    return lists


def read_references(path: str, encoding: str | None) -> dict[str, str]:
    references: dict[str, str] = {}
    for place, (name, text) in _rows(path, encoding, ("id", "text")):
        if references.setdefault(name, text) != text:
            raise WordRnnError(f"{place}: '{one_line(name)}' already has another reference.")
    return references


def _rows(path: str, encoding: str | None, columns: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(chain.from_iterable(read_line_batches(path, encoding)), 1):
        if not line.strip():
            continue
        fields, place = [_unquoted(field.strip(), line) for field in line.split("\t")], f"{path}, line {number}"
        if len(fields) < len(columns) or not fields[0] or any(fields[len(columns) :]):
            raise WordRnnError(
                f"{place}: expected {', '.join(columns)} with a tab between, not '{one_line(line[:60])}'."
            )
        yield place, fields[: len(columns)]


def _unquoted(field: str, line: str) -> str:
    """Quotes are the text's own, unless the id has them too or inner ones are doubled, as R and spreadsheets write."""
    if re.fullmatch(r'"([^"]|"")*"', field) and (line.startswith('"') or '""' in field):
        return field[1:-1].replace('""', '"')
    return field
