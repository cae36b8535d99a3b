"""word-rnn eval"""

from dataclasses import asdict

from word_rnn.cli.parsing import Parser
from word_rnn.cli.printing import print_fields, print_json
from word_rnn.language_model import load

EXAMPLES = {
    "word-rnn eval test.txt": "perplexity, and bits per character",
    "word-rnn eval test.txt --mix network": "of the network alone",
}


def add_arguments(parser: Parser) -> None:
    parser.add_positional("file", "a text file, or - for standard input")
    parser.add_model()
    parser.add_argument("--cache", action="store_true", help="mix in a neural cache of recent words")
    parser.add_argument(
        "--valid", metavar="FILE", help="text to fit the cache on; without it, the run's validation text"
    )
    parser.add_unknown(default="pooled")
    parser.add_mix()
    parser.add_encoding()
    parser.add_json()


def run(
    file: str,
    save_dir: str,
    cache: bool,
    valid: str | None,
    unknown: str,
    mix: str,
    input_encoding: str | None,
    json: bool,
) -> None:
    result = asdict(load(save_dir, mix).evaluate(file, cache, valid, input_encoding, unknown))
    result |= {f"cache_{name}": value for name, value in (result.pop("cache") or {}).items()}
    (print_json if json else print_fields)(result)
