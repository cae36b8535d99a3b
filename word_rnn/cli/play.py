"""word-rnn play"""

from word_rnn.cli.parsing import Parser
from word_rnn.language_model import load

EXAMPLES = {
    "word-rnn play": "then open the address that it prints",
    "word-rnn play --save_dir poems": "another model",
}


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_options("port", "mix")


def run(save_dir: str, port: int | None, mix: str) -> None:
    load(save_dir, mix).play(port)
