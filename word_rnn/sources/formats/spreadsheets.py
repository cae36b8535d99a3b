"""CSV and TSV as spreadsheets and scripts save them: finds the separator and the header, and reads the rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice

from word_rnn.errors import WordRnnError
from word_rnn.sources.decoding import MAX_LINE_CHARACTERS, Notify, peek

_SEPARATORS = "\t;,|"  # in a tie the first wins, as text is full of commas
_MAX_TITLE_ROWS = 10
_SAMPLE_CHARACTERS = 30_000
_QUOTED = re.compile(r'"([^"]*(?:""[^"]*)*)"')
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")

NumberedCells = tuple[int, list[str]]  # its first line's number, and its cells


def read_spreadsheet(
    lines: Iterator[str], name: str, known_names: Collection[str], notify: Notify
) -> tuple[list[str], Iterator[tuple[int, dict[str, str]]]]:
    """The columns, and each row with its line. A row that has one of `known_names` (in lower case) is the header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    head, lines = peek(lines, _SAMPLE_CHARACTERS)
    if head and (declared := re.fullmatch(r'"?sep=(.)"?', head[0])):  # as Excel allows
        lines = chain([""], islice(lines, 1, None))
        head = head[1:]
        separator, width = _shape(head, declared.group(1), known_names)
    else:
        separator, width = _shape(head, _SEPARATORS, known_names)
    rows = (row for row in _rows(lines, separator, width, name) if any(cell.strip() for cell in row[1]))
    first = list(islice(rows, _MAX_TITLE_ROWS))
    if not first:
        raise WordRnnError(f"{name} is empty: it has no rows.")
    titles, has_header = _find_header([cells for _, cells in first], width, known_names)
    if titles:
        notify(f"has a title: its table starts at line {first[titles][0]}.")
    if has_header:
        columns = _column_names(first[titles][1])
        titles += 1
    else:
        columns = [str(number + 1) for number in range(width)]
        notify("has no header, so its columns are named by number.")
    return columns, _named(chain(first[titles:], rows), columns, name, notify)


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
    # Commas in a single column of text are not separators, even when nobody quoted them.
    filled = [line for line in head if line.strip()]
    if best[0] == "," and not any(re.search(",(?! )", line) for line in filled):
        return ",", 1
    return best


def _rows(lines: Iterator[str], separator: str, width: int, name: str) -> Iterator[NumberedCells]:
    numbered = enumerate(lines, 1)
    waiting: list[tuple[int, str]] = []  # a line that was looked at, but not yet used

    def rest() -> Iterator[tuple[int, str]]:
        while entry := waiting.pop() if waiting else next(numbered, None):
            yield entry

    for number, line in rest():
        cells = [line] if width == 1 else line.split(separator)
        if '"' not in line:
            yield number, cells
            continue
        # Scripts write TSV without quoting, so there a quotation mark may be just text.
        if (separator == "\t" or width == 1) and len(cells) == width:
            is_whole = not _is_open(cells[-1])
            if not is_whole and width > 1:
                waiting.extend(islice(numbered, 1))
                is_whole = not waiting or waiting[0][1].count(separator) >= width - 1
            if is_whole:
                yield number, list(map(_unquoted, cells))
                continue
        record = (text + "\n" for _, text in chain([(number, line)], rest()))
        try:
            yield number, next(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            raise WordRnnError(
                f"{name}, line {number:,}: a quoted cell is not closed where it should be. "
                'Put the whole cell in quotation marks, and write those inside it as "".'
            ) from None


def _is_open(cell: str) -> bool:
    return cell.startswith('"') and '"' not in cell[1:].replace('""', "")


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted.group(1).replace('""', '"') if quoted else cell


def _find_header(rows: list[list[str]], width: int, known_names: Collection[str]) -> tuple[int, bool]:
    """How many rows of title come first, and whether the next row names the columns."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    for index, cells in enumerate(rows):
        is_wide_enough = len(cells) >= width and (filled[index] >= min(2, width) or not cells[0].strip())
        # Far down a single column, a word like "name" is more likely one of its entries.
        may_follow_a_title = not _is_sentence(cells) and (width > 1 or index < 3)
        may_be_header = index == 0 or may_follow_a_title
        if is_wide_enough and may_be_header and _names_a_column(cells, known_names):
            return index, True
    if width == 1:
        are_phrases = all(" " in cells[0].strip() for cells in rows[1:])
        return 0, len(rows) > 1 and are_phrases and " " not in rows[0][0].strip()
    for index, cells in enumerate(rows):
        is_title = len(cells) < width or (filled[index] <= max(filled) / 2 and cells[0].strip())
        if not is_title:
            counts_columns = [cell for cell in cells if cell] == list(map(str, range(filled[index])))  # as pandas does
            is_data = any(_NUMBER.fullmatch(cell) for cell in cells[:1] + cells[-1:]) or _is_sentence(cells)
            return index, counts_columns or not is_data
    return 0, True


def _is_sentence(cells: list[str]) -> bool:
    """A survey's questions may head its columns, but a statement does not."""
    return any(len(cell.split()) > 4 and not cell.rstrip().endswith(("?", ":", ")")) for cell in cells)


def _names_a_column(cells: list[str], known_names: Collection[str]) -> bool:
    """Not if the row starts with a number, as data does, or was split at the wrong separator."""
    names = [cell.strip() for cell in cells]
    if any(_NUMBER.fullmatch(name) for name in names[:1]) or any(re.search("[\t;]", name) for name in names):
        return False
    return any(name.lower() in known_names for name in names)


def _column_names(cells: list[str]) -> list[str]:
    """Distinct, so that no column hides another. One without a name gets its number."""
    names: list[str] = []
    while len(cells) > 1 and not cells[-1].strip():
        cells = cells[:-1]
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or str(number)
        while name in names:
            name = f"{name}.{number}"
        names.append(name)
    return names


def _named(
    rows: Iterator[NumberedCells], columns: list[str], name: str, notify: Notify
) -> Iterator[tuple[int, dict[str, str]]]:
    has_short_rows = False
    for number, cells in rows:
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise WordRnnError(
                f"{name}, line {number:,}: {len(cells)} cells under {len(columns)} column names. "
                "Put quotation marks around a cell that holds the separator, or name every column."
            )
        if len(cells) < len(columns):
            if not has_short_rows:
                notify(f"has too few cells in line {number:,}: there, and in any such row, the last count as empty.")
            has_short_rows = True
            cells = cells + [""] * (len(columns) - len(cells))
        yield number, dict(zip(columns, cells, strict=False))
