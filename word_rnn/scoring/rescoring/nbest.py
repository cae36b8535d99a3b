"""Reads n-best lists and their references from TSV with no header, as recognisers write them."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from word_rnn.errors import WordRnnError
from word_rnn.messages import note, one_line
from word_rnn.sources.decoding import Source, name_of, read_text, split_lines


class Transcript(NamedTuple):
    first_pass: float  # a log score: higher is better
    text: str


def read_nbest(path: Source, encoding: str | None) -> dict[str, list[Transcript]]:
    """By id, in order of first appearance. An id's lines need not be adjacent."""
    lists: dict[str, list[Transcript]] = {}
    decimal_marks: set[str] = set()
    for place, (name, score, text) in _rows(path, encoding, ("id", "score", "text")):
        first_pass = _log_score(score, place)
        decimal_marks.update(mark for mark in ".," if mark in score)
        if len(decimal_marks) > 1:
            raise WordRnnError(f"{place}: some scores have a point and others a comma. Write them all like -1234.5.")
        lists.setdefault(name, []).append(Transcript(first_pass, text))
    if not lists:
        raise WordRnnError(f"{path} is empty. Each line should be: id, tab, score, tab, text.")
    if "," in decimal_marks:
        note(f"Reading the commas in the scores of {path} as decimal points. If they mark thousands, remove them.")
    return lists


def read_references(path: Source, encoding: str | None) -> dict[str, str]:
    references: dict[str, str] = {}
    for place, (name, text) in _rows(path, encoding, ("id", "text")):
        if references.setdefault(name, text) != text:
            raise WordRnnError(f"{place}: '{one_line(name)}' already has another reference.")
    return references


def _log_score(field: str, place: str) -> float:
    """Minus infinity is the logarithm of 0, and so a score like any other."""
    try:
        score = float(field.replace("\N{MINUS SIGN}", "-").replace(",", "."))
    except ValueError:
        score = math.nan
    if math.isnan(score) or score == math.inf:
        raise WordRnnError(f"{place}: the score '{one_line(field)}' is not a number like -12.5. No header is expected.")
    return score


def _rows(path: Source, encoding: str | None, columns: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(split_lines(read_text(path, encoding), name_of(path)), 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        fields = [_unquoted(field.strip(), line) for field in line.split("\t")]
        has_other_separator = len(fields) == 1 and re.search(r"[ ,;]", fields[0])
        if len(fields) == len(columns) - 1 and not has_other_separator:
            fields.append("")  # an empty text, whose tab an editor has trimmed
        if any(fields[len(columns) :]):
            raise WordRnnError(
                f"{place} has {len(fields)} columns, but only {', '.join(columns)} are expected. "
                "Remove the extra columns, or the tabs in the text."
            )
        if len(fields) < len(columns) or not fields[0]:
            raise WordRnnError(
                f"{place}: expected {', '.join(columns)} with a tab between, not '{one_line(line[:60])}'."
            )
        yield place, fields[: len(columns)]


def _unquoted(field: str, line: str) -> str:
    """Quotes are the text's own, unless the id has them too or inner ones are doubled, as R and spreadsheets write."""
    if re.fullmatch(r'"([^"]|"")*"', field) and (line.startswith('"') or '""' in field):
        return field[1:-1].replace('""', '"')
    return field
