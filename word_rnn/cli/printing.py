"""Results on stdout. Whatever a corpus holds stays text: it cannot steer a terminal or break a table."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import astuple, fields
from typing import Any

from word_rnn.messages import one_line, printable

# A spreadsheet runs a cell that starts with one of these signs. Text that only looks like that is left as it is.
_FORMULA_START = re.compile(r"\s*[=+\-@]")
_SIGNS_OR_NUMBER = re.compile(r"[\s=+\-@]+|\s*[+-]([\d.,]+([eE][+-]?\d+)?%?|inf)\s*")
_DASH_BEFORE_SPEECH = re.compile(r"\s*-[-\s]*(?![-\s\d@$(]|\w+\s*\()")
_CALL_CELL_OR_OPERATOR = re.compile(r"\w\(|[A-Za-z]\$?\d|[|=+*^&]")


def print_text(text: str) -> None:
    """Exact in a file or a pipe."""
    sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    sys.stdout.flush()


def print_json(value: Any) -> None:
    valid = json.loads(json.dumps(value), parse_constant=lambda _: None)  # JSON has no NaN and no Infinity
    text = json.dumps(valid, ensure_ascii=False)
    print(re.sub("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda match: f"\\u{ord(match[0]):04x}", text))


def print_rows(rows: Iterable[Iterable[Any]]) -> None:
    """TSV that pandas and R read as it is: a field with a double quote is quoted."""
    csv.writer(sys.stdout, delimiter="\t", lineterminator="\n").writerows(map(_table_cell, row) for row in rows)


def print_bare_row(*cells: str) -> None:
    """TSV as recognisers write it: nothing is quoted. A spreadsheet would take quotes off, and run what they hold."""
    print(*(f"'{cell}" if _is_formula(cell.strip('"')) else cell for cell in map(one_line, cells)), sep="\t")


def print_results(kind: type, results: list[Any], as_json: bool) -> None:
    """Instances of a dataclass, as a table with a column for each field."""
    if as_json:
        print_json([vars(result) for result in results])
    else:
        print_rows([[field.name for field in fields(kind)], *map(astuple, results)])


def print_fields(values: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(values)
    else:
        width = max(map(len, values)) + 2
        for name, value in values.items():
            print(f"{name:<{width}}{_cell(value)}")


def _table_cell(value: Any) -> str:
    cell = _cell(value)
    return f"'{cell}" if _is_formula(cell) else cell


def _is_formula(cell: str) -> bool:
    if not _FORMULA_START.match(cell) or _SIGNS_OR_NUMBER.fullmatch(cell):
        return False
    is_speech = _DASH_BEFORE_SPEECH.match(cell) and not _CALL_CELL_OR_OPERATOR.search(cell)
    return not is_speech


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, float):
        return f"{value:.4f}" if abs(value) >= 0.01 or value == 0 else f"{value:.3e}"
    return one_line(str(value))
