"""word-rnn play"""

from word_rnn.cli.parsing import Parser
from word_rnn.language_model import load
from word_rnn.play.server import serve

EXAMPLES = {
    "word-rnn play": "then open the address that it prints",
    "word-rnn play --save_dir poems": "another model",
}


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_argument("--port", type=int, metavar="N", help="on 127.0.0.1; without it 7860, or any that is free")
    parser.add_mix()


def run(save_dir: str, port: int | None, mix: str) -> None:
    serve(load(save_dir, mix=mix), port)
