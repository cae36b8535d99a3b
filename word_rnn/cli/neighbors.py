"""word-rnn neighbors"""

from dataclasses import asdict, astuple

from word_rnn.cli.parsing import Parser, typed_text
from word_rnn.cli.printing import print_json, print_rows
from word_rnn.language_model import load

EXAMPLES = {
    "word-rnn neighbors king": "the ten words most like it",
    "word-rnn neighbors king --top 3 --json": "three, as JSON",
}


def add_arguments(parser: Parser) -> None:
    parser.add_positional("word", "a word of the vocabulary", type=typed_text)
    parser.add_model()
    parser.add_options("top", "json")


def run(word: str, save_dir: str, top: int, json: bool) -> None:
    neighbors = load(save_dir, mix="network").neighbors(word, top)
    if json:
        print_json([asdict(neighbor) for neighbor in neighbors])
    else:
        print_rows([("word", "similarity"), *map(astuple, neighbors)])
