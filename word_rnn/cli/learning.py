"""The commands that read a text to learn: train and text."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import word_rnn
from word_rnn.cli.parsing import Parser
from word_rnn.cli.printing import print_text
from word_rnn.data.choosing import Choices, choose_reading
from word_rnn.data.labels import LabelNames, describe_labels, require_useful
from word_rnn.data.settings import TextSettings
from word_rnn.files import replacing
from word_rnn.messages import WordRnnError, note
from word_rnn.options import checked_values
from word_rnn.sources.as_learnt import read_by_label
from word_rnn.sources.lines import peek
from word_rnn.sources.notes import Notes, describe, list_files
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.termination import starting_up
from word_rnn.train_settings import TrainSettings


def declare_train(parser: Parser) -> None:
    parser.add_example("word-rnn train book.txt --base english", "start from English")
    parser.add_example("word-rnn train poems/ posts.csv", "from these texts alone")
    parser.add_example("word-rnn train --resume", "go on after Ctrl-C")
    parser.add_positional("path", "text files, folders or zips; the same as --data_dir", nargs="*")
    parser.add_settings(TrainSettings)
    parser.main_flags = (
        "--base",
        "--column",
        "--label_by",
        "--num_epochs",
        "--max_minutes",
        "--save_dir",
        "--init_from",
        "--resume",
    )


def run_train(path: list[str], **options: Any) -> None:
    with starting_up():
        train = word_rnn.train  # which imports it
    train(**_with_paths(path, options))


def declare_text(parser: Parser) -> None:
    parser.add_example("word-rnn text book.epub | less", "see what train will learn")
    parser.add_example("word-rnn text chat.zip --output chat.txt", "edit it, and train on that")
    parser.add_positional("path", "files, folders or zips; the same as --data_dir", nargs="*")
    parser.add_argument("--output", metavar="FILE", help="write the text to this new file, as UTF-8")
    parser.add_settings(TextSettings)
    parser.main_flags = (
        "--column",
        "--label_by",
        "--layout",
        "--raw",
        "--output",
        "--input_encoding",
    )


def run_text(path: list[str], output: str | None, **options: Any) -> None:
    settings = TextSettings(**checked_values(TextSettings, _with_paths(path, options)))
    destination = _new_file(Path(output).expanduser()) if output else nullcontext(print_text)
    with choose_reading(settings, exclude=[Path("save"), Path("logs")]) as choices, destination as write:
        _write_as_learnt(choices, settings.input_encoding, write)


@contextmanager
def _new_file(path: Path) -> Iterator[Callable[[str], object]]:
    if os.path.lexists(path):
        raise WordRnnError(f"{path} already exists. Choose another --output, or delete it first.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        yield file.write
    note(f"Wrote {path}.")


def _write_as_learnt(choices: Choices, encoding: str | None, write: Callable[[str], object]) -> None:
    sources = choices.sources
    notes_of = {file: Notes() for file in sources.files}
    for line in choices.decisions + ([f"Files: {sources.describe()}"] if len(notes_of) > 1 else []):
        note(line)
    lines = Counter[str]()
    head, pieces = peek(_counting_lines(choices, encoding, notes_of, lines), 1_000_000)
    start = "".join(head)
    # Items of several lines need a mark between them, and this one is read as such.
    needs_markers = choices.rules.has_items and LINE_BREAK in start
    try:
        for piece in pieces:
            marked = piece.replace("\n", "\n<|endoftext|>\n") if needs_markers else piece
            write(choices.tokenizer.normalize(marked.replace(LINE_BREAK, "\n")))
    finally:  # even if the reader has seen enough, as `head` does
        for line in describe(notes_of):
            note(line)
    if not start.strip():
        raise WordRnnError(f"{list_files(choices.paths)} is empty: it has no words to learn.")
    if choices.rules.label_by:
        require_useful(lines, choices.rules.label_by)
        note(describe_labels(lines, choices.rules))


def _counting_lines(
    choices: Choices, encoding: str | None, notes_of: dict[Path, Notes], lines: Counter[str]
) -> Iterator[str]:
    """The pieces of all the files. It adds up the `lines` of each label."""
    parts = choices.parts_of_files()
    names = LabelNames(choices.rules)
    for file, notes in notes_of.items():
        for label, pieces in read_by_label(file, encoding, choices.rules, notes):
            for piece in pieces:
                lines[names.name_of(label or parts[file].label)] += piece.count("\n")
                yield piece


def _with_paths(paths: list[str], options: dict[str, Any]) -> dict[str, Any]:
    """Those that were given by place join those of --data_dir."""
    return options | {"data_dir": paths + options.get("data_dir", [])} if paths else options
