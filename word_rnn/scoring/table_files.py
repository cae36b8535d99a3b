"""Scores the table in a file, or all the tables in a folder, such as BLiMP's."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from word_rnn.messages import WordRnnError, held_notes
from word_rnn.scoring.lines import Scorer
from word_rnn.scoring.tables import Columns, RowScore, score_table
from word_rnn.sources.formats.records import is_table, read_table
from word_rnn.sources.names import STANDARD_INPUT, Source


class TableScores(Iterator[RowScore]):
    """A score for each row. Before the first, it has checked that each table has the columns, and knows them all."""

    def __init__(self, scorer: Scorer, source: Source, encoding: str | None, asked: Columns) -> None:
        self.is_of_a_folder = source != STANDARD_INPUT and Path(source).expanduser().is_dir()
        if self.is_of_a_folder:
            files = _tables_in(Path(source).expanduser())
            self.columns = list(dict.fromkeys(name for file in files for name in _columns_of(file, encoding, asked)))
            rows = _of_each_file(scorer, files, encoding, asked)
        else:  # which may be a pipe, so it is opened only once
            table = read_table(source, encoding, asked.text)
            self.columns = table.columns
            rows = score_table(scorer, table, asked)
        self._rows = scorer.unknown_words.warning_after(rows)

    def __next__(self) -> RowScore:
        return next(self._rows)


def _tables_in(folder: Path) -> list[Path]:
    if files := sorted(path for path in folder.glob("[!.]*") if path.is_file() and is_table(path)):
        return files
    raise WordRnnError(f"{folder} has no CSV, TSV, JSON or JSON Lines file. Name the folder that holds the tables.")


def _columns_of(file: Path, encoding: str | None, asked: Columns) -> list[str]:
    with held_notes():  # they come again when it is scored
        table = read_table(file, encoding, asked.text)
    for name in filter(None, asked):
        table.require(name)
    return table.columns


def _of_each_file(scorer: Scorer, files: list[Path], encoding: str | None, asked: Columns) -> Iterator[RowScore]:
    for file in files:
        for score in score_table(scorer, read_table(file, encoding, asked.text), asked):
            yield replace(score, file=file.name)
