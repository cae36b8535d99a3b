"""word-rnn train"""

from typing import Any

import word_rnn
from word_rnn.cli.parsing import Parser
from word_rnn.config import TrainSettings


def add_arguments(parser: Parser) -> None:
    parser.add_settings(TrainSettings)


def run(**options: Any) -> None:
    word_rnn.train(**options)
