"""word-rnn text"""

from itertools import chain
from pathlib import Path
from typing import Any

from word_rnn.cli.parsing import Parser, the_one_path
from word_rnn.cli.printing import print_text
from word_rnn.data.preparing import choose_reading
from word_rnn.data.settings import TextSettings
from word_rnn.errors import WordRnnError
from word_rnn.messages import note
from word_rnn.options import checked_values
from word_rnn.sources.as_learnt import read_as_learnt
from word_rnn.sources.decoding import peek
from word_rnn.sources.notes import Notes, describe
from word_rnn.sources.rules import LINE_BREAK


def declare_text(parser: Parser) -> None:
    parser.add_example("word-rnn text book.epub | less", "see what train will learn")
    parser.add_example("word-rnn text chat.zip > chat.txt", "edit it, and train on that")
    parser.add_positional("path", "a file, a folder or a zip; the same as --data_dir", nargs="*")
    parser.add_settings(TextSettings)
    parser.main_flags = ("--column", "--layout", "--raw", "--lowercase", "--strip_punctuation", "--input_encoding")


def run_text(path: list[str], **options: Any) -> None:
    settings = TextSettings(**checked_values(TextSettings, options | the_one_path(path, options)))
    choices = choose_reading(settings, exclude=[Path("save"), Path("logs")])
    sources = choices.sources
    notes_of = {file: Notes() for file in sources.train + sources.valid + sources.test}
    for line in choices.decisions + ([f"Files: {sources.describe()}"] if len(notes_of) > 1 else []):
        note(line)
    texts = (read_as_learnt(file, settings.input_encoding, choices.rules, notes) for file, notes in notes_of.items())
    head, pieces = peek(chain.from_iterable(texts), 1_000_000)
    start = "".join(head)
    # Items of several lines need a mark between them, and this one is read as such.
    needs_markers = choices.rules.has_items and LINE_BREAK in start
    try:
        for piece in pieces:
            marked = piece.replace("\n", "\n<|endoftext|>\n") if needs_markers else piece
            print_text(choices.tokenizer.normalize(marked.replace(LINE_BREAK, "\n")))
    finally:  # even if the reader has seen enough, as `head` does
        for line in describe(notes_of):
            note(line)
    if not start.strip():
        raise WordRnnError(f"{choices.path.name} is empty: it has no words to learn.")
