"""word-rnn score"""

import sys
from collections.abc import Iterator
from dataclasses import astuple
from itertools import chain, islice
from json import dumps
from typing import Any

from word_rnn.cli.parsing import Parser
from word_rnn.cli.printing import print_json, print_rows
from word_rnn.language_model import load
from word_rnn.messages import WordRnnError, note, one_line
from word_rnn.scoring.lines import LineScore
from word_rnn.scoring.outcomes import counting_outcomes
from word_rnn.scoring.tables import RowScore
from word_rnn.sources.formats.records import is_table
from word_rnn.sources.names import STANDARD_INPUT

Score = LineScore | RowScore

_OF_TABLES = ("context", "order", "against")
_FIGURES = ["logprob", "tokens", "unknown", "perplexity"]
_WORD_COLUMNS = ["line", "position", "word", "logprob", "surprisal", "entropy", "unknown"]


def declare_score(parser: Parser) -> None:
    parser.add_example("word-rnn score lines.txt --per_word", "each word")
    parser.add_example("word-rnn score pairs.csv --column good --against bad", "minimal pairs")
    parser.add_example("word-rnn score words.tsv --column word --context story", "in context")
    parser.add_positional(
        "file", "a text, a table or a folder of tables; without it, standard input", nargs="?", default=STANDARD_INPUT
    )
    of_lines = ("per_word", "per_written_word", "no_line_end")
    of_tables = ("column", *_OF_TABLES)
    parser.add_model(*of_lines, *of_tables, "label", "unknown", "mix", "input_encoding", "json")
    parser.main_flags = ("--save_dir", "--per_word", "--per_written_word", *(f"--{name}" for name in of_tables))


def run_score(file: str, save_dir: str, mix: str, column: str | None, json: bool, **options: Any) -> None:
    by_word = options["per_word"] or options["per_written_word"]
    if column is None:
        for name in _OF_TABLES:
            if options.pop(name) is not None:
                raise WordRnnError(f"--{name} needs --column, the column that holds the text to score.")
        if is_table(file):
            note(f"Scoring each line of {file} whole, with any header. To score one column, add --column NAME.")
        _print_scores(load(save_dir, mix).score_file(file, **options), [], ["text", *_FIGURES], by_word, json)
        return

    rows = load(save_dir, mix).score_table(file, column, **options)
    figures = [*_FIGURES, "surprisal"]
    scores: Iterator[RowScore] = rows
    if options["against"] is not None:
        figures += ["logprob_against", "outcome", "unknown_against"]
        scores = counting_outcomes(rows)
    _print_scores(scores, rows.columns, figures, by_word, json, names_files=rows.is_of_a_folder)


def _print_scores(
    scores: Iterator[Score], kept: list[str], figures: list[str], by_word: bool, json: bool, names_files: bool = False
) -> None:
    """`kept` are the columns of the table that was read, if any; `figures` are those of the scores."""
    first = list(islice(scores, 1))  # before the header, so that a bad file prints only its error
    last = ["file"] if names_files else []
    if not json:
        print_rows([_header(kept, (_WORD_COLUMNS if by_word else figures) + last)])
    keeps_quiet = json  # about a JSON record that brings a new field, long after the header has been printed
    for number, score in enumerate(chain(first, scores), 1):
        row = score.row if isinstance(score, RowScore) else {}
        if not keeps_quiet and (lost := row.keys() - kept):
            note(f"Fields that the first records lack, such as '{one_line(min(lost))}', are kept only with --json.")
            keeps_quiet = True
        cells = [_as_it_was(row.get(name)) for name in kept]
        if json:
            print_json(_json_object(score, figures + last))
        elif score.words is None:
            print_rows([cells + [_figure(score, name) for name in figures + last]])
        else:
            file = [_figure(score, name) for name in last]
            print_rows([*cells, number, at, *astuple(word), *file] for at, word in enumerate(score.words, 1))
        sys.stdout.flush()  # a program on the other end of a pipe may be waiting for this answer


def _figure(score: Score, name: str) -> Any:
    """One that is missing is blank, which spreadsheets, pandas and R leave out of a mean."""
    value = getattr(score, name)
    return "" if value is None and name != "outcome" else value


def _header(kept: list[str], added: list[str]) -> list[str]:
    header = list(kept)
    for name in added:
        free_name = name
        while free_name in header:
            free_name = f"model_{free_name}"
        if free_name != name:
            note(f"The table has a column '{name}', so the new one is '{free_name}'.")
        header.append(free_name)
    return header


def _json_object(score: Score, figures: list[str]) -> dict[str, Any]:
    fields = {name: getattr(score, name) for name in ["text", *figures]}
    if score.words is not None:
        fields["words"] = [vars(word) for word in score.words]
    if isinstance(score, RowScore):
        fields["row"] = score.row
    return fields


def _as_it_was(cell: Any) -> str:
    """A cell of a JSON table as text, so that its numbers are not rounded as ours are."""
    if cell is None:
        return ""
    return cell if isinstance(cell, str) else dumps(cell, ensure_ascii=False)
