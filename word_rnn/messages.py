"""What a user is told: notes, warnings and errors. They go to stderr, so that results can be piped."""

import importlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from types import ModuleType

# Control characters and bidirectional overrides: a terminal would obey them instead of showing them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_held: ContextVar[list[str] | None] = ContextVar("held notes", default=None)


class WordRnnError(Exception):
    """Bad input, a bad setting or a damaged file. The message names the cause and the cure."""


class DamagedModelError(WordRnnError):
    """Part of a stored model is missing, cut or altered."""


def printable(text: str) -> str:
    """The text with its control characters spelled out, as in `\\x1b`. Tabs and line ends stay."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """Like `printable`, but tabs and line ends are spelled out too."""
    return printable(text).replace("\t", "\\t").replace("\n", "\\n")


def counted(amount: float, unit: str) -> str:
    """As in "1 epoch", "2.5 epochs" and "1,200 steps"."""
    number = f"{round(amount, 2):,.12g}"
    return f"{number} {unit}" if number == "1" else f"{number} {unit}s"


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(min(seconds, 1e12))))


def note(message: str) -> None:
    held = _held.get()
    if held is not None:
        held.append(message)
    elif sys.stderr is not None:  # given None, `print` would write to stdout
        with suppress(OSError):  # a closed terminal or pipe must not end a run
            print(printable(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    note(f"warning: {message}")


def note_unknown(words: list[str]) -> None:
    if words:
        note(f"Not in the vocabulary, so read as unknown: {', '.join(words)}")


@contextmanager
def held_notes() -> Iterator[list[str]]:
    """Within it, this thread's notes and warnings go to a list instead of stderr."""
    notes: list[str] = []
    token = _held.set(notes)
    try:
        yield notes
    finally:
        _held.reset(token)


def in_notebook() -> bool:
    """Whether this is a Jupyter kernel. If IPython has not been imported, it is not."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def import_extra(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise WordRnnError(f"This needs {module}. Run: pip install {module}") from error
