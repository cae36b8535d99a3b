"""`word-rnn CMD`: finds the command, and turns a user's mistake into a line or two."""

import atexit
import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from word_rnn import __version__
from word_rnn.cache_folder import forget_unused
from word_rnn.cli.parsing import Parser
from word_rnn.messages import WordRnnError, note
from word_rnn.startup import collecting_garbage_seldom
from word_rnn.termination import exiting_on_sigterm, starting_up

COMMANDS = {
    "train": "train a language model on your text",
    "text": "print your text as it will be learnt",
    "sample": "generate text",
    "play": "write with a model, on a page in your browser",
    "eval": "measure how well a model predicts a file",
    "score": "say how likely each line, or each word, is",
    "predict": "list the likeliest next words, or rank your own",
    "rescore": "pick the best of a speech recogniser's guesses",
    "info": "describe a model and its training",
    "neighbors": "list the words most like a given one",
    "export": "write a model to share, or for other tools",
    "blend": "make one model from several, in any proportions",
    "convert": "write a word-rnn-tensorflow save folder in our format",
}
# A command is two functions, `declare_NAME` and `run_NAME`. They are in `NAME.py`, or in the file that is named here.
_FILES = dict.fromkeys(("eval", "predict", "neighbors", "rescore", "play"), "asking")
_FILES |= dict.fromkeys(("info", "export", "blend", "convert"), "stored") | dict.fromkeys(("train", "text"), "learning")


def main(arguments: Sequence[str] | None = None) -> int:
    _prepare_streams()
    atexit.register(gc.freeze)  # or Python searches all its objects for garbage as it exits, which is slow
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with collecting_garbage_seldom(), exiting_on_sigterm():
            with starting_up():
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
        forget_unused()
        _flush_or_drop_output()
    return 0


def command_parser(command: str) -> Parser:
    module = importlib.import_module(f"word_rnn.cli.{_FILES.get(command, command)}")
    parser = Parser(f"word-rnn {command}", f"{COMMANDS[command].capitalize()}.")
    getattr(module, f"declare_{command}")(parser)
    parser.set_defaults(run=getattr(module, f"run_{command}"))
    return parser


def _top_parser() -> Parser:
    commands = "".join(f"  {name:<11}{summary}\n" for name, summary in COMMANDS.items())
    parser = Parser("word-rnn", f"Word-level recurrent language models. The commands:\n{commands}")
    parser.add_example("word-rnn train book.txt", "learn from a file, or a folder of files")
    parser.add_example("word-rnn sample", "write like it")
    parser.add_positional("command", "one of the commands; each has its own --help", choices=COMMANDS)
    parser.add_argument("--version", action="version", version=__version__, help="print the version")
    return parser


class _ClosedStream(io.TextIOBase):
    """Stands in for a stream that was closed when the program began. Only a command that needs it fails."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _refuse(self, *_: Any) -> NoReturn:
        raise WordRnnError(f"Standard {self._name} is closed. Run the command with a terminal, a pipe or a file there.")

    write = _refuse
    buffer = property(_refuse)  # which is what input is read from


def _prepare_streams() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if stream is None:  # or the next file opened would take its descriptor, and get TensorFlow's log lines
            os.open(os.devnull, os.O_RDWR)
    sys.stdin = sys.stdin or _ClosedStream("input")
    sys.stdout = sys.stdout or _ClosedStream("output")
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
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
