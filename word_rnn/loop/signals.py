"""Turns signals into requests that the loop reads between steps."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import FrameType

# Windows lacks all but the first two.
_REQUESTS = {"SIGINT": "stop", "SIGTERM": "stop", "SIGHUP": "stop", "SIGUSR1": "save", "SIGUSR2": "finish_epoch"}
_REPLIES = {
    "stop": "Finishing this step and saving. A second Ctrl-C or SIGTERM exits at once.",
    "save": "Saving after this step.",
    "finish_epoch": "Stopping at the end of this epoch.",
}


@dataclass
class Requests:
    stop: bool = False
    save: bool = False
    finish_epoch: bool = False


@contextmanager
def listening(requests: Requests) -> Iterator[None]:
    names = {getattr(signal, name): name for name in _REQUESTS if hasattr(signal, name)}

    def handle(number: int, _frame: FrameType | None) -> None:
        request = _REQUESTS[names[number]]
        if request == "stop" and requests.stop and names[number] != "SIGHUP":
            os._exit(128 + number)  # saves are atomic, so the last checkpoint is whole
        setattr(requests, request, True)
        with suppress(OSError):
            os.write(2, f"\n{_REPLIES[request]}\n".encode())  # print is not safe inside a handler

    replaced = {}
    if threading.current_thread() is threading.main_thread():  # only it may set handlers
        for number, name in names.items():
            if not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):  # as under nohup
                replaced[number] = signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in replaced.items():
            signal.signal(number, handler or signal.SIG_DFL)
