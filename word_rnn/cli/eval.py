"""word-rnn eval"""

from dataclasses import asdict
from typing import Any

from word_rnn.cli.parsing import Parser
from word_rnn.cli.printing import print_fields, print_json
from word_rnn.language_model import load
from word_rnn.scoring.unknown import POOLED

EXAMPLES = {
    "word-rnn eval test.txt": "perplexity, and bits per character",
    "word-rnn eval test.txt --mix network": "of the network alone",
}
MAIN_FLAGS = ("--save_dir", "--base", "--cache", "--valid", "--unknown", "--mix", "--json")


def add_arguments(parser: Parser) -> None:
    parser.add_positional("file", "a text file, or - for standard input")
    parser.add_model()
    parser.add_options("cache", "valid", "unknown", "mix", "input_encoding", "json")


def run(save_dir: str, mix: str, unknown: str | None, json: bool, **options: Any) -> None:
    result = asdict(load(save_dir, mix).evaluate(unknown=unknown or POOLED, **options))
    result |= {f"cache_{name}": value for name, value in (result.pop("cache") or {}).items()}
    (print_json if json else print_fields)(result)
