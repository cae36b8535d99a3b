"""word-rnn train"""

from typing import Any

import word_rnn
from word_rnn.cli.parsing import Parser, the_one_path
from word_rnn.training.settings import TrainSettings


def declare_train(parser: Parser) -> None:
    parser.add_example("word-rnn train book.txt --base english", "start from English")
    parser.add_example("word-rnn train book.txt", "from this text alone")
    parser.add_example("word-rnn train poems/ --max_minutes 5", "the best model in that time")
    parser.add_example("word-rnn train posts.csv --column text", "a column of a table")
    parser.add_example("word-rnn train --resume", "go on after Ctrl-C")
    parser.add_positional("path", "a text file or a folder; the same as --data_dir", nargs="*")
    parser.add_settings(TrainSettings)
    parser.main_flags = ("--base", "--column", "--num_epochs", "--max_minutes", "--save_dir", "--init_from", "--resume")


def run_train(path: list[str], **options: Any) -> None:
    word_rnn.train(**options, **the_one_path(path, options))
