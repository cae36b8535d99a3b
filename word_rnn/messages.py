"""Notes and warnings for the person who runs a command. They go to stderr, so results can be piped."""

import re
import sys

# Control characters and bidirectional overrides: a terminal would obey them instead of showing them.
_UNSAFE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE_IN_TEXT = re.compile(f"[{_UNSAFE}]")
_UNSAFE_IN_CELL = re.compile(f"[\t\n{_UNSAFE}]")


def printable(text: str) -> str:
    """The text with its control characters spelled out, as in `\\x1b`. Tabs and line ends stay."""
    return _UNSAFE_IN_TEXT.sub(_spell_out, text)


def one_line(text: str) -> str:
    """Like `printable`, but tabs and line ends are spelled out too."""
    return _UNSAFE_IN_CELL.sub(_spell_out, text)


def note(message: str) -> None:
    try:
        print(printable(message), file=sys.stderr, flush=True)
    except OSError:
        return  # a closed terminal or pipe must not end a run


def warn(message: str) -> None:
    note(f"warning: {message}")


def _spell_out(match: re.Match[str]) -> str:
    return match.group().encode("unicode_escape").decode()
