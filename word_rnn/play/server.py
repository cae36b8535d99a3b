"""Serves the page on loopback, and nothing but the page."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

from word_rnn.messages import WordRnnError, in_notebook, note
from word_rnn.play.answers import Answers
from word_rnn.play.playable import Playable
from word_rnn.play.visitors import is_another_user
from word_rnn.tokens.reader import Reader

HOST = "127.0.0.1"
USUAL_PORT = 7860
MAX_REQUEST_BYTES = 200_000
NOTEBOOK_HEIGHT = 720

_FILES = {f"/{file.name}".removesuffix("index.html"): file for file in (files("word_rnn.play") / "static").iterdir()}
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
# Python waits for these threads when it exits. If it left one in the middle of a matrix product, NumPy could hang.
_MODEL_THREADS = ThreadPoolExecutor()


def serve(model: Playable, reader: Reader, port: int | None) -> None:
    """In a notebook, shows the page and returns. Elsewhere, prints its address and serves until Ctrl-C."""
    server = listen(Answers(model, reader), port)
    address = f"http://{HOST}:{server.server_port}/"
    if in_notebook():
        from IPython.display import IFrame, display

        threading.Thread(target=server.serve_forever, daemon=True).start()
        display(IFrame(address, width="100%", height=NOTEBOOK_HEIGHT))
        return
    print(address, flush=True)
    note("Open that address in a browser. Ctrl-C stops the page.")
    with server:
        server.serve_forever()


def listen(answers: Answers, port: int | None) -> ThreadingHTTPServer:
    for number in (USUAL_PORT, 0) if port is None else (port,):  # given 0, the system picks a free one
        with suppress(OSError):
            return _Server((HOST, number), partial(_Handler, answers))
    raise WordRnnError(f"Port {port} is in use, or reserved. Give another --port, or none.")


class _Server(ThreadingHTTPServer):
    allow_reuse_address = os.name != "nt"  # on Windows it would let two programs share the port


class _Handler(BaseHTTPRequestHandler):
    timeout = 60

    def __init__(self, answers: Answers, *arguments: Any) -> None:
        self._answers = answers
        with suppress(ConnectionError):  # the tab was closed
            super().__init__(*arguments)

    def parse_request(self) -> bool:
        """Every request passes here first. After False, it goes no further."""
        if not super().parse_request():
            return False
        host_name = self.headers.get("Host", "").partition(":")[0]
        if host_name not in (HOST, "localhost"):  # another site's name can be made to point at this machine
            self.send_error(HTTPStatus.FORBIDDEN, f"This page is served only as {HOST}")
        elif is_another_user(self.client_address[1], self.connection.getsockname()[1]):
            self.send_error(HTTPStatus.FORBIDDEN, "This page is served only to the user who started it")
        else:
            return True
        return False

    def do_GET(self) -> None:
        if file := _FILES.get(self.path.partition("?")[0]):
            self._send(file.read_bytes(), _TYPES[file.name.rpartition(".")[2]])
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
        elif int(length) > MAX_REQUEST_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        elif self.headers.get_content_type() != "application/json":  # which a browser lets no other site send
            self.send_error(HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
        else:
            self._answer(self.rfile.read(int(length)))

    def log_message(self, format: str, *arguments: Any) -> None:
        """A line for each key press would only hide the address."""

    def _answer(self, body: bytes) -> None:
        try:
            ask = self._answers.question(self.path.removeprefix("/"), json.loads(body))
        except (LookupError, TypeError, ValueError, RecursionError):
            self.send_error(HTTPStatus.BAD_REQUEST)
        else:
            answer = _MODEL_THREADS.submit(ask).result()
            self._send(json.dumps(answer).encode(), "application/json")

    def _send(self, content: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", "default-src 'self'; img-src data:")
        self.end_headers()
        self.wfile.write(content)
