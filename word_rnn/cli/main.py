"""`word-rnn CMD`: finds the command, and turns a user's mistake into a line or two."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from word_rnn import __version__
from word_rnn.cli.parsing import Parser
from word_rnn.errors import WordRnnError
from word_rnn.messages import note

COMMANDS = {
    "train": "train a language model on your text",
    "sample": "generate text",
    "eval": "perplexity of a file, read as one stream",
    "score": "log probability of each line, or of each word",
    "predict": "the likeliest next words, or a ranking of candidates",
    "rescore": "pick the best hypothesis of each n-best list",
    "info": "describe a model and its training",
    "neighbors": "the nearest words in the embedding",
    "export": "write a model or its vectors for other tools",
    "convert": "write a word-rnn-tensorflow save folder in our format",
}


def command_parser(command: str) -> Parser:
    module = importlib.import_module(f"word_rnn.cli.{command}")
    parser = Parser(prog=f"word-rnn {command}", usage="%(prog)s [options]", description=COMMANDS[command].capitalize())
    module.add_arguments(parser)
    parser.usage += "".join(f" {name}" for name in parser.positionals)  # type: ignore[operator]
    parser.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        command = _top_parser().parse_args(arguments[:1]).command
        options = vars(command_parser(command).parse_args(arguments[1:]))
        options.pop("run")(**options)
        sys.stdout.flush()
    except BrokenPipeError:
        with suppress(OSError):  # or Python would complain again as it flushes at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except WordRnnError as error:
        note(f"error: {error}")
        return 1
    except OSError as error:
        note(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
        return 1
    except MemoryError:
        note("error: Out of memory. Use a smaller model or batch, or close other programs.")
        return 1
    return 0


def _top_parser() -> Parser:
    parser = Parser(
        prog="word-rnn",
        description="Word-level recurrent language models.",
        epilog="commands:\n" + "\n".join(f"  {name:<11}{summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="see below; each has its own --help")
    parser.add_argument("--version", action="version", version=__version__)
    return parser
