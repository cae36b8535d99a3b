"""word-rnn score"""

import sys
from dataclasses import astuple
from itertools import count

from word_rnn.cli.parsing import Parser
from word_rnn.cli.printing import print_json, print_rows
from word_rnn.runtime.language_model import load
from word_rnn.text.decoding import STANDARD_INPUT, read_line_batches

_LINE_COLUMNS = ("text", "logprob", "tokens", "unknown", "perplexity")
_WORD_COLUMNS = ("line", "position", "word", "logprob", "surprisal", "entropy", "unknown")


def add_arguments(parser: Parser) -> None:
    parser.add_positional("file", "a text file; without it, standard input", nargs="?", default=STANDARD_INPUT)
    parser.add_save_dir()
    parser.add_argument(
        "--per_word", action="store_true", help="a row for each word, with surprisal and entropy in bits"
    )
    parser.add_encoding()
    parser.add_json()


def run(file: str, save_dir: str, per_word: bool, input_encoding: str | None, json: bool) -> None:
    model, batches, numbers = load(save_dir), read_line_batches(file, input_encoding), count(1)
    lines = next(batches, [])  # before the header, so that a bad file prints only its error
    if not json:
        print_rows([_WORD_COLUMNS if per_word else _LINE_COLUMNS])
    while lines:
        for score, number in zip(model.score(lines, per_word), numbers, strict=False):
            row, words = {name: getattr(score, name) for name in _LINE_COLUMNS}, score.words or []
            if json:
                print_json(row | {"words": [vars(word) for word in words]} if per_word else row)
            elif per_word:
                print_rows((number, position, *astuple(word)) for position, word in enumerate(words, 1))
            else:
                print_rows([row.values()])
        sys.stdout.flush()
        lines = next(batches, [])
