"""CSV and TSV as spreadsheets and scripts save them: finds the separator and the header, and reads the rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise, tee

from word_rnn.messages import WordRnnError
from word_rnn.sources.formats.tables import SAMPLE_ROWS, Fields, Table
from word_rnn.sources.lines import MAX_LINE_CHARACTERS, peek
from word_rnn.sources.notes import Notes

_SEPARATORS = "\t;,|"  # in a tie the first wins, as text is full of commas
_MAX_TITLE_ROWS = 10
_SAMPLE_CHARACTERS = 30_000
_QUOTED = re.compile(r'"([^"]*(?:""[^"]*)*)"')
_OPEN = re.compile(r'"[^"]*(?:""[^"]*)*')
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*(?:T\d\S*|[AP]M\b.*)?")  # or a date and time


def read_spreadsheet(lines: Iterator[str], name: str, known_names: Collection[str], notes: Notes) -> Table:
    """`known_names`, in lower case, help to tell a header."""
    head, lines = peek(lines, _SAMPLE_CHARACTERS)
    if head and (declared := re.fullmatch(r'"?sep=(.)"?', head[0])):  # as Excel allows
        lines = chain([""], islice(lines, 1, None))
        separator, width = _shape(head[1:], declared.group(1), known_names)
    else:
        separator, width = _shape(head, _SEPARATORS, known_names)
    rows = _rows(_without_blank_end(lines), separator, width, name)
    if width > 1 and not any(head[1::2]):  # scripts on Windows often end each row twice
        rows = (row for row in rows if row[1] != [""])
    looked_at, rows = tee(rows)
    first = list(islice((row for row in looked_at if "".join(row[1]).strip()), SAMPLE_ROWS))
    del looked_at  # or it would hold on to every row
    if not first:
        raise WordRnnError(f"{name} is empty: it has no rows.")
    header = _find_header([cells for _, cells in first], width, known_names)
    if header is None:
        notes.say("has no header, so its columns are named by number.")
    elif header:
        notes.say(f"has a title: its table starts at line {first[header][0]}.")
    names = [""] * width if header is None else first[header][1]
    header_line = 0 if header is None else first[header][0]
    first = [row for row in first if row[0] > header_line]
    columns = _column_names(names, [cells for _, cells in first])

    def named(number: int, cells: list[str]) -> tuple[int, Fields]:
        row = dict(zip(columns, cells + [""] * len(columns), strict=False))
        for place, cell in enumerate(cells[len(columns) :], len(columns) + 1):
            if cell.strip() and place > len(names):
                cure = "Put quotation marks around a cell that holds the separator, or name every column."
                raise WordRnnError(f"{name}, line {number:,}: {len(cells)} cells under {len(names)} names. {cure}")
            if cell.strip():
                row[str(place)] = cell
        return number, row

    sample = [named(*row)[1] for row in first or [(0, [])]]
    return Table(name, sample, iter([(named(number, cells) for number, cells in rows if number > header_line)]))


def _without_blank_end(lines: Iterator[str]) -> Iterator[str]:
    held = []
    for line in lines:
        held.append(line)
        if line.strip(" "):
            yield from held
            held.clear()


def _column_names(header: list[str], rows: list[list[str]]) -> list[str]:
    """A column without a name gets its number, and a name that is taken gets it too. Empty ones at the end are none."""
    used = max(place for cells in [header, *rows] for place, cell in enumerate(cells, 1) if cell.strip())
    columns: list[str] = []
    for place, cell in enumerate(header[:used], 1):
        column = cell.strip() or str(place)
        columns.append(f"{column}.{place}" if column in columns else column)
    return columns


def _shape(head: list[str], separators: str, known_names: Collection[str]) -> tuple[str, int]:
    """The separator that gives most rows the same number of cells, and that number."""
    best_share = 0.0
    best = (separators[0], 1)
    for separator in separators:
        rows: list[list[str]] = []
        with suppress(csv.Error):  # reading the rows will name the line
            rows.extend(filter(None, csv.reader(head, delimiter=separator, skipinitialspace=True)))
        for cells in rows[:_MAX_TITLE_ROWS]:
            if len(cells) > 1 and _names_a_column(cells, known_names):
                return separator, len(cells)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        for width, count in widths.most_common(1):
            if count / len(rows) > max(best_share, 0.55):
                best_share = count / len(rows)
                best = (separator, width)
    # In a single column of text, signs are not separators, even when nobody quoted them.
    filled = [line for line in head if line.strip()]
    unspaced = sum(bool(re.search(rf"[{best[0]}](?! |(?<=\d,)\d{{3}}\b)", line)) for line in filled)
    has_one_name = bool(filled) and best[0] not in filled[0] and best[0] != "\t"
    is_text = has_one_name and (unspaced < len(filled) / 2 or _names_a_column(filled[:1], known_names))
    if is_text or (best[0] == "," and not unspaced):
        return best[0], 1
    return best


def _rows(lines: Iterator[str], separator: str, width: int, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each with the number of its first line. Empty rows count too, so that scores can be pasted beside them."""
    numbered = enumerate(pairwise(chain(lines, [separator * width])), 1)
    for number, (line, next_line) in numbered:
        cells = [line] if width == 1 else line.split(separator)
        if '"' not in line:
            yield number, cells
            continue
        # Scripts write TSV without quoting, so there a quotation mark may be just text.
        goes_on = _OPEN.fullmatch(cells[-1]) and (width == 1 or next_line.count(separator) < width - 1)
        if (separator == "\t" or width == 1) and len(cells) == width and not goes_on:
            yield number, [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]
        else:
            record = (text + "\n" for text in chain([line], (text for _, (text, _) in numbered)))
            try:
                yield number, _quoted_row(record, separator)
            except csv.Error:
                cure = 'Put the whole cell in quotation marks, and write those inside it as "".'
                raise WordRnnError(
                    f"{name}, line {number:,}: a quoted cell is not closed in its place. {cure}"
                ) from None


def _quoted_row(lines: Iterator[str], separator: str) -> list[str]:
    usual_limit = csv.field_size_limit(MAX_LINE_CHARACTERS)  # it holds for the whole process, so it is put back
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    finally:
        csv.field_size_limit(usual_limit)


def _find_header(rows: list[list[str]], width: int, known_names: Collection[str]) -> int | None:
    """Its place. The rows above it are a title."""
    top = rows[:_MAX_TITLE_ROWS]
    if width == 1:  # further down a list of words, "name" is more likely one of its entries
        may_name = top[: 1 if top[0][0].isalpha() else 3]
        named = [index for index, cells in enumerate(may_name) if _names_a_column(cells, known_names)]
        words = [index for index, cells in enumerate(top) if " " not in cells[0].strip()]
        is_word_above_phrases = words == [0] and len(top) > 1
        return min(named, default=0 if is_word_above_phrases else None)
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in top]
    for index, cells in enumerate(top):
        is_named = filled[index] > 1 and _names_a_column(cells, known_names)
        if len(cells) >= width and (is_named or filled[index] > max(filled) / 2 or not cells[0].strip()):
            return index if _is_header(cells, [row for row in rows[index + 1 :] if row != cells], known_names) else None
    return None


def _is_header(cells: list[str], below: list[list[str]], known_names: Collection[str]) -> bool:
    """It differs from the rows below it."""
    columns = [(cell, column) for cell, column in zip(cells, zip(*below, strict=False), strict=False) if cell]
    heads_numbers = any(not _NUMBER.fullmatch(cell) and all(map(_NUMBER.fullmatch, column)) for cell, column in columns)
    if heads_numbers or [cell for cell, _ in columns] == list(map(str, range(len(columns) or 1))):  # as pandas counts
        return True
    recurs = any(cell in column or (cell[-1] in ".?!" and column[0].endswith(cell[-1])) for cell, column in columns)
    if _names_a_column(cells, known_names):
        return not (recurs and " " in "".join(cells))
    # A survey's questions may head its columns, but a statement does not.
    has_statement = any(len(cell.split()) > 4 and not cell.rstrip().endswith(("?", ":", ")")) for cell in cells)
    return not (recurs or has_statement or _NUMBER.fullmatch(cells[0]) or _NUMBER.fullmatch(cells[-1]))


def _names_a_column(cells: list[str], known_names: Collection[str]) -> bool:
    """Not if the row starts with a number, as data does, or was split at the wrong separator."""
    names = [cell.strip() for cell in cells]
    is_data = _NUMBER.fullmatch(names[0]) or re.search("[\t;]", "".join(names))
    return not is_data and any(name.lower() in known_names for name in names)
