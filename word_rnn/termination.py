"""Lets SIGTERM end a command as Ctrl-C does, with its clean-up and its last words."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """By default the signal ends Python on the spot. A handler that is already set stays."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    takes_signal = is_main_thread and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if takes_signal:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        if takes_signal:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
