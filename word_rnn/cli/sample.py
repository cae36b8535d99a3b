"""word-rnn sample"""

import sys
from typing import Any

from word_rnn.cli.parsing import Parser
from word_rnn.cli.printing import note_unknown, print_json, print_text
from word_rnn.messages import note
from word_rnn.options import checked_values
from word_rnn.runtime.language_model import load
from word_rnn.runtime.sample_settings import SampleSettings


def add_arguments(parser: Parser) -> None:
    parser.add_save_dir()
    parser.add_json()
    parser.add_argument("--quiet", "-q", action="store_true", help="print no notes, and nothing between samples")
    parser.add_settings(SampleSettings)


def run(save_dir: str, json: bool, quiet: bool, **options: Any) -> None:
    settings = SampleSettings(**checked_values(SampleSettings, options))
    model = load(save_dir)
    note_unknown(model.unknown_words(settings.prime))
    if sys.stdout.isatty() and settings.count == 1 and not json and settings.corpus is None:
        piece = ""
        for piece in model.stream(**options):
            print_text(piece)
        print_text("" if piece.endswith("\n") else "\n")
        return
    for number, sample in enumerate(model.samples(**options), 1):
        if json:
            print_json({name: value for name, value in vars(sample).items() if value is not None})
            continue
        if settings.count > 1 and not quiet:
            note(f"--- sample {number} ---")
        print_text(sample.text if sample.text.endswith("\n") else sample.text + "\n")
        if sample.copied is not None:
            note(f"Longest run copied from the corpus: {sample.copied} tokens.")
