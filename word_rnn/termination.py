"""Lets SIGTERM end a command as Ctrl-C does, with its clean-up and its last words."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from word_rnn.messages import note

_received = threading.Event()


class Terminated(SystemExit):
    def __init__(self) -> None:
        super().__init__(128 + signal.SIGTERM)


@contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """By default the signal ends Python on the spot. A handler that is already set stays."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    takes_signal = is_main_thread and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if takes_signal:
        signal.signal(signal.SIGTERM, _terminate)
    try:
        yield
    finally:
        if takes_signal:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            _received.clear()


def exit_if_terminated() -> None:
    """Call this after code that may swallow any exception, as TensorFlow does while it is imported."""
    if _received.is_set():
        raise Terminated


@contextmanager
def starting_up() -> Iterator[None]:
    """For the imports before a command's work, which take long enough to be stopped."""
    try:
        yield
    except (KeyboardInterrupt, Terminated):
        note("Stopped before it began. Nothing was saved, and nothing is lost.")
        raise


def _terminate(*_: object) -> None:
    _received.set()
    raise Terminated
