"""N-best lists and their references: reads them from TSV, as recognisers write it, and counts word errors."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

import regex

from word_rnn.messages import WordRnnError, import_extra, note, one_line
from word_rnn.sources.decoding import read_text
from word_rnn.sources.lines import split_lines
from word_rnn.sources.names import Source, name_of
from word_rnn.tokens.words import UNSPACED

_WORD = regex.compile(rf"{UNSPACED}\p{{M}}*|[\S--{UNSPACED}]+", regex.V1)
_PUNCTUATION = regex.compile(r"\p{P}")
_MANY_NEEDLESS_ERRORS = 0.05  # for each word of the references


class Transcript(NamedTuple):
    first_pass: float  # a log score: higher is better
    text: str


NBest = dict[str, list[Transcript]]  # by id, in order of first appearance


def read_nbest(path: Source, encoding: str | None) -> NBest:
    """An id's lines need not be adjacent."""
    lists: NBest = {}
    decimal_marks: set[str] = set()
    places = {}
    for place, (name, score, text) in _rows(path, encoding, ("id", "score", "text")):
        lists.setdefault(name, []).append(Transcript(_log_score(score, place), text))
        places[name] = place
        decimal_marks.update(mark for mark in ".," if mark in score)
        if len(decimal_marks) > 1:
            raise WordRnnError(f"{place}: some scores have a point and others a comma. Write them all like -1234.5.")
    if not lists:
        raise WordRnnError(f"{path} is empty. Each line should be: id, tab, score, tab, text.")
    if "," in decimal_marks:
        note(f"Reading the commas in the scores of {path} as decimal points. If they mark thousands, remove them.")
    wordless = [name for name, rows in lists.items() if len(rows) == 1 and not any(map(str.isalpha, rows[0].text))]
    for name in wordless[:3]:
        cure = "It is read as an utterance. If it is a total or a heading, remove it."
        note(f"{places[name]}: '{one_line(name)}' has one row, and no word. {cure}")
    scores = [transcript.first_pass for transcripts in lists.values() for transcript in transcripts]
    if len(scores) == len(lists):
        cure = "Give all hypotheses of an utterance the same id, with no rank in it."
        note(f"Each id has only one hypothesis, so there is nothing to choose. {cure}")
    if 0 <= min(scores) < max(scores):
        cure = "If they are costs, put a minus before them; if probabilities, take their logarithms."
        note(f"No score is negative, yet they are read as log scores, where higher is better. {cure}")
    return lists


def read_references(path: Source, encoding: str | None, lists: NBest) -> dict[str, str]:
    """Refuses references that cannot judge these lists."""
    references: dict[str, str] = {}
    for place, (name, text) in _rows(path, encoding, ("id", "text")):
        if references.setdefault(name, text) != text:
            raise WordRnnError(f"{place}: '{one_line(name)}' already has another reference.")
    if missing := [name for name in lists if name not in references]:
        raise WordRnnError(f"The references lack {len(missing)} of the ids, such as '{one_line(missing[0])}'.")
    if not any(references[name] for name in lists):
        raise WordRnnError("The references are all blank, so there is no error rate. Each line is: id, tab, text.")
    if unused := [one_line(name) for name in references if name not in lists]:
        note(f"The error rates leave out {len(unused)} of the references, such as '{unused[0]}': no list has their id.")
    return references


def words_of(text: str) -> list[str]:
    """In a script without spaces, each character counts as a word."""
    return _WORD.findall(unicodedata.normalize("NFC", text))


def count_errors(reference: str, transcript: str) -> int:
    jiwer = import_extra("jiwer")
    counts = jiwer.process_words(" ".join(words_of(reference)), " ".join(words_of(transcript)))
    return int(counts.substitutions + counts.deletions + counts.insertions)


def errors_of_each(lists: NBest, references: dict[str, str]) -> list[int]:
    """Of each transcript. A style that the references have and the recogniser lacks, or the reverse, is no error."""
    styles = _other_styles([(references[name], max(transcripts).text) for name, transcripts in lists.items()])
    if styles:
        note(f"The references differ from the hypotheses in {' and '.join(styles)}, which is not counted as an error.")
    return [
        count_errors(_without(styles, references[name]), _without(styles, transcript.text))
        for name, transcripts in lists.items()
        for transcript in transcripts
    ]


def _other_styles(pairs: list[tuple[str, str]]) -> list[str]:
    """Looks for errors that go away when case or punctuation is ignored."""

    def errors(*ignored: str) -> int:
        return sum(count_errors(_without(ignored, reference), _without(ignored, text)) for reference, text in pairs)

    real_errors = errors("case", "punctuation")
    with_one_kept = {"case": errors("punctuation"), "punctuation": errors("case")}
    many = _MANY_NEEDLESS_ERRORS * sum(len(words_of(reference)) for reference, _ in pairs)
    return [style for style, count in with_one_kept.items() if count - real_errors >= many]


def _without(styles: Collection[str], text: str) -> str:
    text = text.casefold() if "case" in styles else text
    return _PUNCTUATION.sub("", text) if "punctuation" in styles else text


def _log_score(field: str, place: str) -> float:
    """Minus infinity is the logarithm of 0, and so a score like any other."""
    with suppress(ValueError):
        if (score := float(field.replace("\N{MINUS SIGN}", "-").replace(",", "."))) < math.inf:  # false of NaN too
            return score
    raise WordRnnError(f"{place}: the score '{one_line(field)}' is not a number like -12.5. No header is expected.")


def _rows(path: Source, encoding: str | None, columns: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    expected = ", ".join(columns)
    for number, line in enumerate(split_lines(read_text(path, encoding, has_rows=True), name_of(path)), 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        fields = [_unquoted(field.strip(), line) for field in line.split("\t")]
        has_other_separator = len(fields) == 1 and re.search(r"[ ,;]", fields[0])
        if len(fields) == len(columns) - 1 and not has_other_separator:
            fields.append("")  # an empty text, whose tab an editor has trimmed
        if any(fields[len(columns) :]):
            cure = "Remove the extra columns, or the tabs in the text."
            raise WordRnnError(f"{place} has {len(fields)} columns, but only {expected} are expected. {cure}")
        if len(fields) < len(columns) or not fields[0]:
            raise WordRnnError(f"{place}: expected {expected} with a tab between, not '{one_line(line[:60])}'.")
        yield place, fields[: len(columns)]


def _unquoted(field: str, line: str) -> str:
    """Quotes are the text's own, unless the id has them too or inner ones are doubled, as R and spreadsheets write."""
    if re.fullmatch(r'"([^"]|"")*"', field) and (line.startswith('"') or '""' in field):
        return field[1:-1].replace('""', '"')
    return field
