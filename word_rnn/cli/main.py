"""`word-rnn CMD`: finds the command, and turns a user's mistake into a line or two."""

import errno
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from word_rnn import __version__
from word_rnn.cli.parsing import Parser
from word_rnn.errors import WordRnnError
from word_rnn.messages import note

COMMANDS = {
    "train": "train a language model on your text",
    "text": "print your text as it will be learnt",
    "sample": "generate text",
    "play": "write with a model, on a page in your browser",
    "eval": "perplexity of a file, read as one stream",
    "score": "log probability of each line, or of each word",
    "predict": "the likeliest next words, or a ranking of candidates",
    "rescore": "pick the best hypothesis of each n-best list",
    "info": "describe a model and its training",
    "neighbors": "the nearest words in the embedding",
    "export": "write a model or its vectors for other tools",
    "convert": "write a word-rnn-tensorflow save folder in our format",
}
EXAMPLES = {
    "word-rnn train book.txt": "learn from a file, or a folder of files",
    "word-rnn sample": "write like it",
    "word-rnn score lines.txt": "how likely is each line?",
}


def main(arguments: Sequence[str] | None = None) -> int:
    _prepare_streams()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        command = _top_parser().parse_args(arguments[:1]).command
        options = vars(command_parser(command).parse_args(arguments[1:]))
        options.pop("run")(**options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except WordRnnError as error:
        note(f"error: {error}")
        return 1
    except OSError as error:
        if _is_closed_pipe(error):  # the reader has seen enough, as `head` does
            return 0
        place = f"{error.filename}: " if error.filename else ""
        note(f"error: {place}{error.strerror or error}.")
        return 1
    except MemoryError:
        note("error: Out of memory. Use a smaller model or batch, or close other programs.")
        return 1
    finally:
        _flush_or_drop_output()
    return 0


def command_parser(command: str) -> Parser:
    module = importlib.import_module(f"word_rnn.cli.{command}")
    summary = f"{COMMANDS[command].capitalize()}."
    parser = Parser(f"word-rnn {command}", summary, module.EXAMPLES, getattr(module, "MAIN_FLAGS", ()))
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)
    return parser


def _top_parser() -> Parser:
    commands = "".join(f"  {name:<11}{summary}\n" for name, summary in COMMANDS.items())
    parser = Parser("word-rnn", f"Word-level recurrent language models. The commands:\n{commands}", EXAMPLES)
    parser.add_positional("command", "one of the commands; each has its own --help", choices=COMMANDS)
    parser.add_argument("--version", action="version", version=__version__, help="print the version")
    return parser


class _ClosedStream(io.RawIOBase):
    """Stands in for a stream that was closed when the program began. Only a command that needs it fails."""

    def __init__(self, name: str) -> None:
        self._message = f"Standard {name} is closed. Run the command with a terminal, a pipe or a file there."

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> NoReturn:
        raise WordRnnError(self._message)

    def write(self, content: Any) -> NoReturn:
        raise WordRnnError(self._message)


def _prepare_streams() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if stream is None:  # or the next file opened would take its descriptor, and get TensorFlow's log lines
            os.open(os.devnull, os.O_RDWR)
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_ClosedStream("input")))
    if sys.stdout is None:
        sys.stdout = io.TextIOWrapper(_ClosedStream("output"), write_through=True)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports one as EINVAL. So do other calls, and only one more write tells them apart."""
    if error.errno == errno.EINVAL and error.filename is None:
        try:
            print(flush=True)
        except OSError:
            return True
    return isinstance(error, BrokenPipeError)


def _flush_or_drop_output() -> None:
    """Or Python would complain of the same failed write again, as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
